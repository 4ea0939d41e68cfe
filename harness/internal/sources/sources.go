// Package sources finds, on this machine, the source files that a program's lines name.
//
// A name comes from the program's own line table, so it can be anything, and what is found
// goes into a report that others read. Hence only what looks like source is taken, and a
// name that fits two files finds none: no source is better than the wrong one.
package sources

import (
	"context"
	"path/filepath"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// The most that one call of [Finder.Find] returns.
const (
	mostFiles = 200
	mostBytes = 8 << 20
)

// Finder finds the files of one side.
type Finder struct {
	Tree  string   // the side's files on this machine; "" if it has none, as an image may not
	Home  string   // target.dir in the working tree, of which Tree is a version
	Roots []string // the folders that its programs were built in, where those can be trusted
}

// Find returns those of the files that are at hand, with no Side. The files are named as in
// a probes.Location, the most important first, as there is a limit to how much it returns.
func (f Finder) Find(ctx context.Context, files []string) (found []store.Source) {
	s := f.newSearch(ctx)
	seen := map[string]bool{}
	room := mostBytes
	for _, name := range files {
		if len(found) == mostFiles || seen[name] {
			continue
		}
		seen[name] = true
		file := s.locate(name)
		text, isSource := read(file)
		if !isSource || len(text) > room {
			continue
		}
		room -= len(text)
		found = append(found, store.Source{File: name, Path: s.inRepository(file), Text: text})
	}
	return found
}

// inRepository returns a file's path from the root of the repository that Home is in, or
// "" if it lies outside that.
func (s *search) inRepository(file string) string {
	if isDependency(file) && paths.Within(file, s.moduleCache()) { // CI can keep that in the workspace
		return ""
	}
	file = move(file, s.Tree, s.Home)
	root := repositoryOf(s.Home)
	if !paths.Within(file, root) {
		return ""
	}
	path, _ := filepath.Rel(root, file) // both are absolute
	return filepath.ToSlash(path)
}

func repositoryOf(dir string) string {
	for dir != "" && !paths.Exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// move returns where a path that lies in one folder is in another. Any other stays as it is.
func move(path, from, to string) string {
	if to == "" || !paths.Within(path, from) {
		return path
	}
	return filepath.Join(to, path[len(from):])
}
