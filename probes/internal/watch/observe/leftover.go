//go:build linux

package observe

import (
	"os"

	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// A path can appear only once. So where a restart waits for one that the life before has left
// in place, it waits for the next life to write it anew.

func (w *watch) noteLeftover(life int) {
	if life == 0 || !w.renewed || !w.Traits.Once || w.Traits.Removal {
		return
	}
	w.leftover = ""
	if found := w.Glob.Find(); len(found) > 0 {
		w.leftover = found[0]
	}
}

// renew takes in a file that was written to, or given a new date.
func (all watches) renew(file string) {
	for _, w := range all {
		if w.leftover == "" || w.seen.IsSet() {
			continue
		}
		if id, matches := w.Glob.Match(file); matches {
			w.Record(evidence.Sighting{Path: file, ID: id, How: evidence.Announced})
		}
	}
}

// renewIfEmpty takes in a file that was opened for writing. If it has content, it may only have
// been read, as an old pid file is.
func (all watches) renewIfEmpty(file string) {
	for _, w := range all {
		if w.leftover != file {
			continue
		}
		if info, err := os.Stat(file); err == nil && info.Size() == 0 {
			all.renew(file)
		}
	}
}
