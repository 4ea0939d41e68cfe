package evidence

import (
	"fmt"
	"os"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
)

// Changed is seen when a file is written to, or replaced.
const Changed Name = "changed"

type changed struct{}

func (changed) Name() Name          { return Changed }
func (changed) Validate(Spec) error { return nil }

func (changed) Traits() Traits {
	return Traits{Merges: true, Writes: true, Actions: []probes.Action{probes.Wrote}}
}

// Appeared counts a file that came with its content: by a rename, or inside its folder.
func (changed) Appeared(r Recorder, s Sighting) {
	if s.Moved || s.How == Scanned && hasContent(s.Path) {
		r.Record(s)
	}
}

func hasContent(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func (changed) Touched(Recorder, Sighting)     {}
func (changed) Written(r Recorder, s Sighting) { r.RecordRepeat(s) }
func (changed) Vanished(Recorder, Sighting)    {}

// Sample leaves out empty files: one that has only been made has not been written to.
func (changed) Sample(paths glob.Glob) []string {
	var versions []string
	for _, name := range paths.Find() {
		if info, err := os.Lstat(name); err == nil && info.Size() > 0 {
			versions = append(versions, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return versions
}

func (changed) ShowsBetween(earlier, later []string) bool { return hasMore(later, earlier) }
