//go:build linux

package files

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// longestTick is that of the coarse clock by which the kernel dates files.
const longestTick = 10 * time.Millisecond

// search finds the files of the whole trial that a life changes. It reads none of them.
type search struct {
	base     string
	readOnly []string // folders that it passes over
	before   map[string]stamp
}

// stamp differs once a file has been written to, or another has taken its place.
type stamp struct {
	inode    uint64
	size     int64
	modified unix.Timespec
}

func (s *search) eachFile(visit func(name string)) {
	// What cannot be listed cannot be checked.
	_ = filepath.WalkDir("/", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.IsDir() && (glob.IsKernels(name) || slices.Contains(s.readOnly, name)):
			return fs.SkipDir
		case entry.Type().IsRegular():
			visit(name)
		}
		return nil
	})
}

// look takes in the files that are new to it.
func (s *search) look() {
	s.eachFile(func(name string) {
		if s.before[name] == (stamp{}) {
			s.before[name], _ = stampOf(name)
		}
	})
	time.Sleep(longestTick) // so that a write to a file that is new gives it another date
}

func stampOf(name string) (s stamp, isFile bool) {
	var stat unix.Stat_t
	if unix.Stat(name, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, false
	}
	return stamp{inode: stat.Ino, size: stat.Size, modified: stat.Mtim}, true
}

func (s *search) changes() (changes wire.Changes) {
	for _, name := range s.replaced() {
		if isScratch(name, s.base, s.before[name].size) {
			changes.Scratch = append(changes.Scratch, name)
		} else {
			changes.Replaced = append(changes.Replaced, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.before)) {
		if now, _ := stampOf(name); now.size == 0 && s.before[name].size > 0 {
			changes.Removed = append(changes.Removed, name)
		}
	}
	const mostMade = 100
	folders := map[string]bool{}
	s.eachFile(func(name string) {
		if s.before[name] == (stamp{}) && isRegular(name) { // a device may be mounted on it
			folders[filepath.Dir(name)] = true
			if len(changes.Made) < mostMade && !isScratch(name, s.base, 0) {
				changes.Made = append(changes.Made, name)
			}
		}
	})
	changes.Folders = slices.Sorted(maps.Keys(folders))
	return changes
}

// replaced lists the files that were there before, and are there now in another form.
func (s *search) replaced() (names []string) {
	// A file that programs share shows among those of each, and in the trial's own folder.
	byStamp := map[stamp]string{}
	for _, name := range slices.Sorted(maps.Keys(s.before)) {
		now, isFile := stampOf(name)
		if isFile && now != s.before[name] && (byStamp[now] == "" || !paths.Within(name, paths.Programs)) {
			if twin := byStamp[now]; paths.Within(twin, paths.Programs) {
				names = slices.DeleteFunc(names, func(other string) bool { return other == twin })
			}
			byStamp[now] = name
			names = append(names, name)
		}
	}
	return names
}
