package files

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/limited"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file finds the files that a command is made of, without running it.

const (
	deepestScript = 3           // how many scripts deep names are followed
	largestScript = limited.MiB // a larger file is not read for names
	mostFiles     = 2000
)

var (
	pathWord = regexp.MustCompile(`[\pL\pN_./@+-]+`)
	// leadingVariable is taken for the working folder, as in "$PWD/check.sh".
	leadingVariable = regexp.MustCompile(`\$(\w+|\{\w+\}|\(pwd\))"?/`)
)

// taskFiles are where programs that run tasks find them.
var taskFiles = map[string]string{
	"make": "Makefile", "just": "justfile", "npm": "package.json", "yarn": "package.json", "pnpm": "package.json",
}

// Fingerprints has a digest for each of some files, by its name in the tree.
type Fingerprints map[string][sha256.Size]byte

// Behind returns the files that a command names, and the scripts that those name in turn.
// The command runs in the folder cwd of the tree.
func (t Tree) Behind(cwd, command string) Fingerprints {
	found := Fingerprints{}
	for _, word := range namesIn(command) {
		name := filepath.Join(cwd, word)
		if !filepath.IsLocal(name) || name == filepath.Clean(cwd) {
			continue
		}
		// A program that is yet to be built is known by its source, as verify by verify.c.
		sources, _ := filepath.Glob(t.path(name) + ".*")
		if paths.Exists(t.path(name)) || !strings.Contains(word, "/") {
			sources = []string{t.path(name)}
		}
		for _, source := range sources {
			t.addAll(found, cwd, filepath.Join(filepath.Dir(name), filepath.Base(source)))
		}
	}
	return found
}

// namesIn returns the words of a command, and the paths that they may stand for.
func namesIn(command string) (names []string) {
	for _, word := range pathWord.FindAllString(leadingVariable.ReplaceAllString(command, " ./"), -1) {
		module := strings.ReplaceAll(word, ".", "/") // as python -m takes it
		names = append(names, word, module+".py")
		if tasks, runsTasks := taskFiles[word]; runsTasks {
			names = append(names, tasks)
		}
	}
	return names
}

// addAll adds a file, or all in a folder. What cannot be read is as if it were not there.
func (t Tree) addAll(found Fingerprints, cwd, name string) {
	top := t.path(name)
	_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
		below, _ := filepath.Rel(top, path)
		t.add(found, cwd, filepath.Join(name, below), 0)
		if len(found) > mostFiles {
			return fs.SkipAll
		}
		return nil
	})
}

func (t Tree) add(found Fingerprints, cwd, name string, depth int) {
	info, err := os.Stat(t.path(name))
	if _, known := found[name]; known || err != nil || !info.Mode().IsRegular() {
		return
	}
	found[name] = Sum(t.path(name))
	content, err := limited.Read(t.path(name), largestScript)
	if depth == deepestScript || err != nil || bytes.IndexByte(content, 0) >= 0 {
		return
	}
	extension := filepath.Ext(name)
	named := pathWord.FindAllString(string(content), -1)
	slices.Sort(named)
	for _, word := range slices.Compact(named) {
		for _, folder := range []string{cwd, filepath.Dir(name)} {
			// An import leaves out the extension, and "$DIR/lib.sh" the folder.
			for _, next := range []string{word, word + extension, filepath.Base(word)} {
				if next = filepath.Join(folder, next); filepath.IsLocal(next) && t.isScript(next, extension) {
					t.add(found, cwd, next, depth+1)
				}
			}
		}
	}
}

// isScript tells code from the data that a script only reads.
func (t Tree) isScript(name, callersExtension string) bool {
	info, err := os.Stat(t.path(name))
	known := []string{callersExtension, ".sh", ".py", ".js", ".mjs", ".rb", ".pl", ".awk", ".jq", ".sql"}
	return err == nil && (info.Mode()&0o111 != 0 || slices.Contains(known, filepath.Ext(name)))
}

// path returns where a name of the tree is on this machine.
func (t Tree) path(name string) string {
	if slices.ContainsFunc(t.Shared, func(shared string) bool { return paths.Within(name, shared) }) {
		return filepath.Join(t.SharedRoot, name)
	}
	return filepath.Join(t.Root, name)
}
