// Package harness runs scenarios: timed trials, comparisons, sweeps and replays.
//
// Each function stores its run in a folder and returns the summary of what it
// stored. If the context ends, or the probe or the disk fails, it returns the
// summary of the finished trials together with the error. A broken rule is no
// error: it is in the summary's verdict. The package matchers states
// expectations on a summary.
package harness

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Runtime is where trials run.
type Runtime string

// The runtimes.
const (
	Auto   Runtime = session.Auto   // Docker if an engine answers, else Local
	Docker Runtime = session.Docker // in a container
	Local  Runtime = session.Local  // on this Linux machine, in a user namespace
)

// The defaults of a sweep.
const (
	DefaultHold   = 20 * time.Millisecond
	DefaultBudget = 5 * time.Minute
)

// Options are the settings of a run. The zero value is the command's defaults.
type Options struct {
	Runtime Runtime
	Trials  int     // instead of the scenario's
	Out     string  // the run's folder; by default a new one under .racewindow
	Seed    *uint64 // by default a random one; with Shard, 1
	Jobs    int     // trials at once, which disturbs timings; by default 1, or up to 4 in a sweep with no time limit among its rules
	Shard   reports.Shard

	Hold   *time.Duration // in a sweep; 0 holds nothing
	Budget time.Duration  // for the points of each side of a sweep

	Command  string               // stored as the way to repeat the run
	Log      func(message string) // told of slow steps, warnings and first findings
	Progress func(Progress)       // told of each finished trial
}

// Progress is how far a stage of a run is.
type Progress struct {
	Stage                 string
	Done, Total, Violated int
}

// Sides says what a comparison compares. Each side is a folder that stands in
// for target.dir, a git ref of the repository that holds that, or image:NAME.
type Sides struct {
	Before  string
	After   string         // by default the working tree
	Sweep   bool           // sweep each side instead of timing it
	Require reports.Change // any other change makes the summary's exit code 1
}

// Run runs timed trials. Several scenarios, or several stoppers in one, give a suite.
func Run(ctx context.Context, o Options, all ...*scenarios.Scenario) (*reports.Summary, error) {
	return suite(ctx, o, all, func(j *job) error { return j.timed(ctx, []reports.Side{{}}) })
}

// Sweep sends the stop signal at every system call, one trial for each.
func Sweep(ctx context.Context, o Options, all ...*scenarios.Scenario) (*reports.Summary, error) {
	return suite(ctx, o, all, func(j *job) error { return j.sweep(ctx, []reports.Side{{}}) })
}

// Compare runs two versions of the target under the same scenario.
func Compare(ctx context.Context, o Options, sides Sides, all ...*scenarios.Scenario) (*reports.Summary, error) {
	if err := sides.validate(); err != nil {
		return nil, err
	}
	both := []reports.Side{{Name: "before", Source: sides.Before}, {Name: "after", Source: sides.After}}
	return suite(ctx, o, all, func(j *job) error {
		if j.manifest.Require = sides.Require; sides.Sweep {
			return j.sweep(ctx, both)
		}
		return j.timed(ctx, both)
	})
}
