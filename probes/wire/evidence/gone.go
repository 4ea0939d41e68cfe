package evidence

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
)

// Gone is seen when a path is removed or renamed away, alone or with its folder.
const Gone Name = "gone"

type gone struct{}

func (gone) Name() Name          { return Gone }
func (gone) Validate(Spec) error { return nil }

func (gone) Traits() Traits {
	return Traits{Once: true, Removal: true, Actions: []probes.Action{probes.Removed}}
}

func (gone) Appeared(r Recorder, s Sighting) { r.Remember(s) }
func (gone) Touched(Recorder, Sighting)      {}
func (gone) Written(Recorder, Sighting)      {}
func (gone) Vanished(r Recorder, s Sighting) { r.Record(s) }

func (gone) Sample(paths glob.Glob) []string { return paths.Find() }

func (gone) ShowsBetween(earlier, later []string) bool { return hasMore(earlier, later) }
