package glob

import (
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Find returns the paths that match now.
func (g Glob) Find() []string {
	dir, single := g.Folder()
	if !single {
		dir = "/"
	}
	return g.findBelow(dir, nil)
}

// IsKernels reports whether a folder is one that the kernel makes up, and so
// is never searched. Each program's root has its own.
func IsKernels(dir string) bool {
	root, name := path.Dir(dir), path.Base(dir)
	return (name == "proc" || name == "sys") && (root == "/" || path.Dir(root) == paths.Programs)
}

func (g Glob) findBelow(dir string, found []string) []string {
	names, wild := g.Below(dir)
	// With a ** in the pattern, a link is followed only where it is named, as it may loop.
	followsLinks := !slices.ContainsFunc(g.parts, part.anyDepth)
	folders := slices.Clone(names)
	if wild && !IsKernels(dir) {
		entries, _ := os.ReadDir(dir) // a missing folder holds no match
		names = nil
		for _, entry := range entries {
			names = append(names, entry.Name())
			if entry.IsDir() || followsLinks && entry.Type() == fs.ModeSymlink {
				folders = append(folders, entry.Name())
			}
		}
	}
	for _, name := range names {
		file := path.Join(dir, name)
		if _, matches := g.Match(file); !matches {
			continue
		}
		if _, err := os.Lstat(file); err == nil {
			found = append(found, file)
		}
	}
	slices.Sort(folders)
	for _, name := range slices.Compact(folders) {
		found = g.findBelow(path.Join(dir, name), found)
	}
	return found
}
