//go:build linux

package files

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// Stock is some paths as they were at the launch.
type Stock map[string]outline

// outline differs once a path has been written to or made anew. Of a folder only the names in it
// count, as a file that came and went changes its date.
type outline struct {
	kind     fs.FileMode
	size     int64
	modified int64
	entries  string
}

// Add takes in paths as they are now.
func (s Stock) Add(names []string) {
	var newest int64
	for _, name := range names {
		s[name] = outlineOf(name)
		newest = max(newest, s[name].modified)
	}
	if age := time.Since(time.Unix(0, newest)); age >= 0 { // so that a write to it gives it another date
		time.Sleep(2*longestTick - age)
	}
}

// Changed returns those of some paths that are not as they were.
func (s Stock) Changed(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		before, wasThere := s[name]
		return wasThere && before == outlineOf(name)
	})
}

func outlineOf(name string) outline {
	info, err := os.Lstat(name)
	if err != nil {
		return outline{}
	}
	if !info.IsDir() {
		return outline{kind: info.Mode().Type(), size: info.Size(), modified: info.ModTime().UnixNano()}
	}
	entries, _ := os.ReadDir(name) // one that cannot be listed is known by its kind alone
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return outline{kind: fs.ModeDir, entries: strings.Join(names, "/")}
}
