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
	"errors"
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// Sides says what a comparison compares. Each side is a folder that stands in
// for target.dir, a git ref of the repository that holds that, image:NAME, or a file
// that stands in for the scenario's Compose file, manifest or Dockerfile.
type Sides struct {
	Before  string
	After   string         // by default the working tree
	Sweep   bool           // sweep each side instead of timing it
	Require reports.Change // any other change makes the summary's exit code 1
}

func (s Sides) validate() error {
	changes := []reports.Change{
		reports.Fixed, reports.Regressed, reports.Narrowed,
		reports.Unchanged, reports.Clean, reports.Unproven,
	}
	switch {
	case s.Before == "":
		return errors.New("a comparison needs --before: a folder, a file, a git ref or image:NAME")
	case s.Require != "" && !slices.Contains(changes, s.Require):
		return fmt.Errorf("cannot require %q; name a change, such as fixed", s.Require)
	}
	return nil
}

// Run runs timed trials. Several scenarios, or several stoppers in one, give a suite.
func Run(ctx context.Context, o Options, all ...*scenarios.Scenario) (*reports.Summary, error) {
	return suite(ctx, o, all, func(j *job) error { return j.timed(ctx, []store.Side{{}}) })
}

// Sweep sends the stop signal at each system call and source line that can matter, one trial for each.
func Sweep(ctx context.Context, o Options, all ...*scenarios.Scenario) (*reports.Summary, error) {
	return suite(ctx, o, all, func(j *job) error { return j.sweep(ctx, []store.Side{{}}) })
}

// Compare runs two versions of the target under the same scenario.
func Compare(
	ctx context.Context, o Options, sides Sides, all ...*scenarios.Scenario,
) (*reports.Summary, error) {
	if err := sides.validate(); err != nil {
		return nil, err
	}
	both := []store.Side{{Name: "before", Source: sides.Before}, {Name: "after", Source: sides.After}}
	return suite(ctx, o, all, func(j *job) error {
		j.manifest.Require = sides.Require
		if sides.Sweep {
			return j.sweep(ctx, both)
		}
		return j.timed(ctx, both)
	})
}
