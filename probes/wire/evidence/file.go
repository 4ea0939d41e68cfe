package evidence

import (
	"context"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
)

// File is seen when a path appears: made, linked, or renamed into place.
const File Name = "file"

type file struct{}

func (file) Name() Name          { return File }
func (file) Validate(Spec) error { return nil }

func (file) Traits() Traits {
	return Traits{
		Once:         true,
		ShowsService: true,
		Actions:      []probes.Action{probes.Created, probes.MadeDir},
	}
}

func (file) Appeared(r Recorder, s Sighting) {
	if s.How == Existing {
		r.Stale(s)
		return
	}
	// A marker that is made as "1.tmp" and renamed to "1" is one marker.
	if !r.Rename(s) {
		r.Record(s)
	}
}

// Touched says so of a marker that is used again, as it cannot appear again.
func (file) Touched(r Recorder, s Sighting) { r.RecordRewrite(s) }

func (file) Written(Recorder, Sighting)  {}
func (file) Vanished(Recorder, Sighting) {}

func (file) Sample(paths glob.Glob) []string { return paths.Find() }

func (file) ShowsBetween(earlier, later []string) bool { return hasMore(later, earlier) }

func (file) Holds(_ context.Context, m *Matcher, _ Scene) bool { return len(m.Glob.Find()) > 0 }

// hasMore reports whether one sample has an entry that the other lacks.
func hasMore(sample, than []string) bool {
	return slices.ContainsFunc(sample, func(entry string) bool { return !slices.Contains(than, entry) })
}
