package symbols

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/dwarflines"
)

// pathRule recognises some files by their paths. The pattern's group, if it has one, is the part
// of a path that is the same on every machine.
type pathRule struct {
	origin  probes.Origin
	pattern *regexp.Regexp
}

// installedRules hold wherever the program was compiled. They are compiled at first use, since
// the probe is started for every run.
var installedRules = sync.OnceValue(func() []pathRule {
	return []pathRule{
		{probes.Standard, regexp.MustCompile(`^/rustc/[^/]+/(.+)`)},
		{probes.Standard, regexp.MustCompile(`/lib/rustlib/src/rust/(.+)`)},
		{probes.Standard, regexp.MustCompile(`^/rust/deps/(.+)`)},
		{probes.Standard, regexp.MustCompile(`^/usr/(?:[^/]+-linux-[^/]+/)?include/|/sysroot/usr/include/`)},
		{probes.Standard, regexp.MustCompile(`/include/c\+\+/|/lib(?:64)?/(?:gcc|gcc-cross|clang)/`)},
		{probes.Standard, regexp.MustCompile(`(?:^|/)<[a-z -]+>$`)}, // such as <built-in>
		{probes.Dependency, regexp.MustCompile(`/registry/src/[^/]+-[0-9a-f]{16}/(.+)`)},
		{probes.Dependency, regexp.MustCompile(`/git/checkouts/([^/]+-[0-9a-f]{16}/.+)`)},
		{probes.Dependency, regexp.MustCompile(`^/usr/local/include/`)},
	}
})

// folderRules are about the names of folders, and so are not applied to those above the root.
var folderRules = sync.OnceValue(func() []pathRule {
	const toolchain = `libgcc|libstdc\+\+-v3|libsanitizer|libgomp|libatomic|libbacktrace|compiler-rt|` +
		`libcxx|libcxxabi|sysdeps|csu|(?:glibc|musl|gcc)-[0-9][^/]*`
	return []pathRule{
		{probes.Standard, regexp.MustCompile(`(?:^|/)(?:` + toolchain + `)/`)},
		{probes.Standard, regexp.MustCompile(`(?:^|/)(?:[Sr]?crt[1in]|crtstuff)\.[cS]$`)},
		{probes.Dependency, regexp.MustCompile(`(?:^|/)(?:vendor|third[_-]?party|3rdparty|_deps|subprojects)/`)},
	}
})

func applyRules(rules []pathRule, name string) (sourceFile, bool) {
	for _, rule := range rules {
		if match := rule.pattern.FindStringSubmatch(name); match != nil {
			if len(match) > 1 {
				name = match[1]
			}
			return sourceFile{name, rule.origin}, true
		}
	}
	return sourceFile{}, false
}

// nativePaths names the files of C, C++ and Rust code.
type nativePaths struct {
	root string // empty if the compiler was told to hide it
}

func (p nativePaths) file(file dwarflines.File) sourceFile {
	if file.InLibc {
		return sourceFile{file.Path, probes.Standard}
	}
	if named, found := applyRules(installedRules(), file.Path); found {
		return named
	}
	name := file.Path
	if p.root != "" {
		name = strings.TrimPrefix(name, strings.TrimSuffix(p.root, "/")+"/")
	}
	if named, found := applyRules(folderRules(), p.belowShared(name)); found {
		return sourceFile{name, named.origin}
	}
	return sourceFile{name, probes.Own}
}

// belowShared takes from a path the folders that it shares with the root.
func (p nativePaths) belowShared(name string) string {
	for folder := p.root; len(folder) > 1; folder = path.Dir(folder) {
		if rest, found := strings.CutPrefix(name, folder+"/"); found {
			return rest
		}
	}
	return name
}

// compileFolder returns the folder in which the main function was compiled, or else the one in
// which most of the program's own files were.
func compileFolder(units []*dwarflines.Unit, main uint64) string {
	votes := map[string]int{}
	best := ""
	for _, unit := range units {
		_, isInstalled := applyRules(installedRules(), unit.Path)
		if isInstalled || strings.HasPrefix(unit.Folder, "/rustc/") {
			continue
		}
		if unit.Covers(main) {
			best = unit.Folder
			break
		}
		if named, _ := applyRules(folderRules(), unit.Path); named.origin == probes.Standard {
			continue
		}
		if votes[unit.Folder]++; votes[unit.Folder] > votes[best] {
			best = unit.Folder
		}
	}
	if !path.IsAbs(best) {
		return ""
	}
	return path.Clean(best)
}
