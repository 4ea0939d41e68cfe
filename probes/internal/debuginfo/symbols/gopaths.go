package symbols

import (
	"cmp"
	"path"
	"runtime/debug"
	"strings"
	"unicode"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/pclntab"
)

// unreleased is the version of a module that was built from a working folder.
const unreleased = "(devel)"

// goPaths names a Go program's files the same wherever it was built. The table has their full
// paths; or under -trimpath "module/file.go", "module@version/file.go" and "runtime/proc.go".
type goPaths struct {
	root     string // of the main module, unless it was trimmed
	standard string // what comes before "runtime/proc.go"
	// folders has the root folders of modules, as the table has them.
	folders map[string]goModule
	// cached has the folders that modules have in the module cache, wherever that was.
	cached map[string]goModule
}

// goModule is how a module's files are named.
type goModule struct {
	prefix string
	origin probes.Origin
}

func (m goModule) file(rest string) sourceFile { return sourceFile{m.prefix + rest, m.origin} }

func newGoPaths(info *debug.BuildInfo, table *pclntab.Table) *goPaths {
	p := &goPaths{folders: map[string]goModule{}, cached: map[string]goModule{}}
	p.standard = strings.TrimSuffix(fileOfFunction(table, "runtime.main"), "runtime/proc.go")

	main := mainModule(info)
	root := mainFolder(info, main, table)
	if path.IsAbs(root) {
		p.root = root
	}
	for _, dependency := range info.Deps {
		if dependency.Path != main {
			p.addDependency(dependency, table)
		}
	}
	own := goModule{origin: probes.Own}
	p.folders[root] = own
	if p.root == "" && main != "" {
		p.folders[main] = own
	}
	return p
}

func (p *goPaths) addDependency(dependency *debug.Module, table *pclntab.Table) {
	// Even if it is replaced, -trimpath names it by what was required.
	name := dependency.Path + "@" + dependency.Version
	module := goModule{name + "/", probes.Dependency}
	p.folders[name] = module
	p.folders[path.Join(p.root, "vendor", dependency.Path)] = module

	source := cmp.Or(dependency.Replace, dependency)
	isFolder := source.Version == "" || source.Version == unreleased
	if !isFolder {
		p.cached[escapeCase(source.Path+"@"+source.Version)] = module
		return
	}
	p.folders[dependency.Path] = module
	if path.IsAbs(source.Path) {
		p.folders[path.Clean(source.Path)] = module
	} else if folder := moduleFolder(table, dependency.Path); folder != "" {
		p.folders[folder] = module
	} else if dependency.Replace != nil && p.root != "" {
		p.folders[path.Join(p.root, source.Path)] = module
	}
}

// escapeCase spells a module as the module cache does, for file systems that ignore case.
func escapeCase(name string) string {
	var escaped strings.Builder
	for _, letter := range name {
		if unicode.IsUpper(letter) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(letter))
	}
	return escaped.String()
}

func unescapeCase(escaped string) string {
	parts := strings.Split(escaped, "!")
	for i, part := range parts {
		if i > 0 && part != "" {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "")
}

// file names a file that the table has.
func (p *goPaths) file(recorded string) sourceFile {
	if rest, found := strings.CutPrefix(recorded, p.standard); found && p.standard != "" {
		return sourceFile{rest, probes.Standard}
	}
	if file, found := p.inCache(recorded); found {
		return file
	}
	// One module may lie in the folder of another, so the longest match counts.
	for end := len(recorded); end > 0; {
		end = strings.LastIndexByte(recorded[:end], '/')
		if end < 0 {
			break
		}
		if module, found := p.folders[recorded[:max(end, 1)]]; found {
			return module.file(recorded[end+1:])
		}
	}
	first, _, hasFolder := strings.Cut(recorded, "/")
	switch {
	case p.standard == "" && hasFolder && first != "" && !strings.ContainsAny(first, ".@"):
		return sourceFile{recorded, probes.Standard}
	case strings.Contains(recorded, "@v") || strings.Contains(recorded, "/vendor/"):
		return sourceFile{recorded, probes.Dependency}
	default:
		return sourceFile{recorded, probes.Own}
	}
}

func (p *goPaths) inCache(recorded string) (sourceFile, bool) {
	at := strings.LastIndex(recorded, "@v")
	if at < 0 || !path.IsAbs(recorded) {
		return sourceFile{}, false
	}
	version, rest, _ := strings.Cut(recorded[at:], "/")
	for folder, more := recorded[:at+len(version)], true; more; {
		if module, found := p.cached[folder]; found {
			return module.file(rest), true
		}
		_, folder, more = strings.Cut(folder, "/")
	}
	// A test binary does not list its dependencies.
	if _, name, found := strings.Cut(recorded, "/pkg/mod/"); found && !p.isInRoot(recorded) {
		return sourceFile{unescapeCase(name), probes.Dependency}, true
	}
	return sourceFile{}, false
}

// isInRoot reports whether the main module is itself in the cache, and has a file.
func (p *goPaths) isInRoot(recorded string) bool {
	return strings.Contains(p.root, "@v") && strings.HasPrefix(recorded, p.root+"/")
}

// cFile names a file that cgo has had compiled. Those that it has written itself get no name.
func (p *goPaths) cFile(recorded string) sourceFile {
	name := path.Base(recorded)
	if isGenerated(recorded) || strings.HasPrefix(name, "cgo-") || strings.HasSuffix(name, ".cgo2.c") {
		return sourceFile{origin: probes.Standard}
	}
	// The go command hides folders from the C compiler behind these.
	if rest, found := strings.CutPrefix(recorded, "/_/GOROOT/src/"); found {
		return sourceFile{rest, probes.Standard}
	}
	hidden := strings.TrimPrefix(recorded, "/_/")
	if strings.HasPrefix(hidden, "runtime/") { // as Go 1.20 records it
		return sourceFile{hidden, probes.Standard}
	}
	return p.file(hidden)
}
