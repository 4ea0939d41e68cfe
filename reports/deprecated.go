package reports

import (
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file holds names that were released and that racewindow itself no longer
// uses. They keep working, on the same store as all else.

// Plain makes text safe to print, keeping its lines: nothing in the result can
// act as a terminal escape or as a GitHub workflow command.
//
// Deprecated: Every report is safe to print as it is.
func Plain(text string) string { return words.Plain(text) }

// HasTrial reports whether the trial, and so both of its sides, is this shard's.
//
// Deprecated: Give the shard to package harness, which splits the run.
func (s Shard) HasTrial(index int) bool { return store.Shard(s).HasTrial(index) }

// HasPoint goes by the point's name, as each machine lists the points anew.
//
// Deprecated: See [Shard.HasTrial].
func (s Shard) HasPoint(p probes.Point) bool { return store.Shard(s).HasPoint(p) }

// Chart is the points of one side of a sweep, in the order the program met them.
//
// Deprecated: Package harness stores runs, and replays cases by their path.
type Chart struct {
	Format   int          `json:"format"`
	Side     string       `json:"side,omitempty"`
	Points   []ChartPoint `json:"points"`
	Folded   int          `json:"folded"`            // calls left out as repeats of a loop
	Unstable int          `json:"unstable"`          // calls left out as not recurring between profiles
	Inert    int          `json:"inert"`             // calls left out as a child's, which no other process can see
	Problem  string       `json:"problem,omitempty"` // why points are lacking
}

// ChartPoint is a point and what is to be tried there.
//
// Deprecated: Package harness stores runs, and replays cases by their path.
type ChartPoint struct {
	probes.Point
	Next  string `json:"next,omitempty"` // the thread's next call
	Tries int    `json:"tries"`          // with and without a hold, a second signal
}

// Case is one finding, with all that it takes to run it again.
//
// Deprecated: Package harness stores runs, and replays cases by their path.
type Case struct {
	Format   int            `json:"format"`
	Rule     scenarios.Rule `json:"rule"`
	Subject  string         `json:"subject,omitempty"`
	Shot     probes.Shot    `json:"shot"`
	Source   Side           `json:"source"`
	Dir      string         `json:"dir,omitempty"` // target.dir, from the case's own folder
	Scenario string         `json:"scenario"`
}

// ReadCase reads a case file, and the scenario in it.
//
// Deprecated: See [Case].
func ReadCase(path string, overrides ...string) (Case, *scenarios.Scenario, error) {
	c, scenario, err := store.ReadCase(path, overrides...)
	return Case{
		Format:   c.Format,
		Rule:     c.Rule,
		Subject:  c.Subject,
		Shot:     c.Shot,
		Source:   Side(c.Source),
		Dir:      c.Dir,
		Scenario: c.Scenario,
	}, scenario, err
}

// Recorder writes a run's folder as the run goes, so that whatever ends the
// run, every finished trial can be read. It is safe for concurrent use.
//
// Deprecated: Package harness stores each run that it makes.
type Recorder struct{ recorder *store.Recorder }

// Vacant returns an error if storing a run in dir would overwrite anything.
//
// Deprecated: See [Recorder].
func Vacant(dir string) error { return store.Vacant(dir) }

// Record begins a run in dir, which must not hold one already.
//
// Deprecated: See [Recorder].
func Record(dir string, manifest Manifest, scenario *scenarios.Scenario) (*Recorder, error) {
	recorder, err := store.Record(dir, manifest.stored(), *scenario)
	if err != nil {
		return nil, err
	}
	return &Recorder{recorder}, nil
}

// Trial appends a trial.
func (r *Recorder) Trial(t *probes.Trial) error { return r.recorder.Trial(t) }

// Chart stores the points of one side.
func (r *Recorder) Chart(c Chart) error {
	list := store.PointList{
		Side:     c.Side,
		Points:   []store.ListedPoint{},
		Folded:   c.Folded,
		Unstable: c.Unstable,
		Inert:    c.Inert,
		Problem:  c.Problem,
	}
	for _, point := range c.Points {
		list.Points = append(list.Points, store.ListedPoint{Point: point.Point, Next: point.Next, Tries: point.Tries})
	}
	return r.recorder.Points(list)
}

// Case stores a case whose target's files are in dir.
func (r *Recorder) Case(c Case, dir string) error {
	return r.recorder.Case(store.Case{
		Rule:     c.Rule,
		Subject:  c.Subject,
		Shot:     c.Shot,
		Source:   store.Side(c.Source),
		Scenario: c.Scenario,
	}, dir)
}

// Close ends the recording, with what became known of the run on the way.
func (r *Recorder) Close(manifest Manifest) error { return r.recorder.Close(manifest.stored()) }

func (m Manifest) stored() store.Manifest {
	stored := store.Manifest{
		Kind:     store.Kind(m.Kind),
		Name:     m.Name,
		Command:  m.Command,
		Seed:     m.Seed,
		Version:  m.Version,
		Runtime:  m.Runtime,
		Kernel:   m.Kernel,
		Started:  m.Started,
		Shard:    store.Shard(m.Shard),
		Hold:     m.Hold,
		Rule:     m.Rule,
		Require:  string(m.Require),
		Warnings: m.Warnings,
		Cut:      m.Cut,
		Asked:    m.Asked,
		Unlike:   m.Unlike,
		Holds:    m.Holds,
		LongHold: m.LongHold,
		Only:     m.Only,
		Case:     (*store.ReplayedCase)(m.Case),
	}
	for _, kind := range m.Points {
		stored.Points = append(stored.Points, store.PointKind(kind))
	}
	for _, side := range m.Sides {
		stored.Sides = append(stored.Sides, store.Side(side))
	}
	return stored
}
