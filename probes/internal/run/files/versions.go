//go:build linux

package files

import (
	"os"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// A version is a file that was renamed into the place of one of the set. It counts as it is when
// its writer has done with it, and not as it was at the rename: that may have come too soon.
// A store that overwrites parts of its file has no rename, and commits a version by each sync.

const mostVersions = 10_000 // of one file

// versions holds the latest version of each file open, so that it can be read when it has gone.
type versions map[*probes.FileState]*os.File

// followVersions takes in a change that has just been made to a file.
func (s *Set) followVersions(name string, file *probes.FileState, kind probes.ChangeKind) {
	now, _ := stampOf(name)
	switch {
	case kind == probes.Synced:
		if file.Launch.Size > 0 && !s.renewed[name] && guessFormat(name, headOf(name)) == "" {
			commit(name, file, now.size)
		}
		return
	case kind == probes.Truncated:
		s.renewed[name] = s.renewed[name] || now.size < file.Launch.Size
	case kind != probes.Opened:
		s.renewed[name] = true
	}
	s.versions.settle(file, kind != probes.Truncated)
	if kind != probes.RenamedOver || !isRegular(name) {
		return
	}
	if opened, err := os.Open(name); err == nil { // else it is no version that a trial could match
		s.versions[file] = opened
	}
}

// commit takes in a sync. One that follows no change does not count.
func commit(name string, file *probes.FileState, size int64) {
	if size <= mostCompared && len(file.Versions) < mostVersions {
		sum := read(name, 0).Sum
		if sum == file.Launch.Sum || slices.Contains(file.Versions, sum) {
			return
		}
		file.Versions = append(file.Versions, sum)
	}
	file.Commits++
}

// settle lets go of a file's latest version, and records it if that is still whole.
func (v versions) settle(file *probes.FileState, isWhole bool) {
	opened := v[file]
	if opened == nil {
		return
	}
	delete(v, file)
	defer opened.Close()
	if isWhole && len(file.Versions) < mostVersions {
		file.Versions = append(file.Versions, readOpen(opened, 0).Sum)
	}
}
