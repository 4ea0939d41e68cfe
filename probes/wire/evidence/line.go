package evidence

import (
	"context"
	"regexp"

	"github.com/racewindow/racewindow/probes"
)

// Line is seen when a line that matches is added to stdout or stderr or, with
// a path, to a log.
const Line Name = "line"

type line struct{}

func (line) Name() Name          { return Line }
func (line) Validate(Spec) error { return nil }

func (line) Traits() Traits {
	return Traits{Lines: true, Writes: true, ShowsService: true, Actions: []probes.Action{probes.Wrote}}
}

// Appeared hands the log to the observer, which reads it on from there whatever
// becomes of its name.
func (line) Appeared(r Recorder, s Sighting) { r.FollowLines(s) }
func (line) Touched(Recorder, Sighting)      {}
func (line) Written(Recorder, Sighting)      {}
func (line) Vanished(Recorder, Sighting)     {}

func (line) Holds(_ context.Context, m *Matcher, scene Scene) bool {
	// With (?m), ^ and $ match at each line of the output.
	found, err := regexp.MatchString("(?m)"+m.Spec.Pattern, scene.Output())
	return found && err == nil
}
