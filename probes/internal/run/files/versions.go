//go:build linux

package files

import (
	"os"

	"github.com/racewindow/racewindow/probes"
)

// A version is a file that was renamed into the place of one of the set. It counts as it is when
// its writer has done with it, and not as it was at the rename: that may have come too soon.

const mostVersions = 10_000 // of one file

// versions holds the latest version of each file open, so that it can be read when it has gone.
type versions map[*probes.FileState]*os.File

// follow takes in a change that has just been made to a file.
func (v versions) follow(name string, file *probes.FileState, kind probes.ChangeKind) {
	v.settle(file, kind != probes.Truncated)
	if kind != probes.RenamedOver || !isRegular(name) {
		return
	}
	if opened, err := os.Open(name); err == nil { // else it is no version that a trial could match
		v[file] = opened
	}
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
