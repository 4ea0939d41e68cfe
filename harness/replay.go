package harness

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/racewindow/racewindow/internal/paths"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const defaultReplays = 5

// Case is a saved finding to run again.
type Case struct {
	Path      string
	On        string   // another version to run it on, as in [Sides]
	Overrides []string // key.path=value, applied to its scenario
}

// Replay runs a case again, five times unless the options say otherwise. Where
// its point no longer exists, the verdict is inconclusive.
func Replay(ctx context.Context, o Options, c Case) (*reports.Summary, error) {
	if o.Shard.Count > 0 {
		return nil, errors.New("a replay cannot be sharded")
	}
	saved, scenario, err := store.ReadCase(c.Path, c.Overrides...)
	if err != nil {
		return nil, err
	}
	// The case may have moved, along with its project.
	if saved.Dir != "" && !paths.Exists(scenario.Target.Dir) {
		if moved, err := filepath.Abs(filepath.Join(filepath.Dir(c.Path), saved.Dir)); err == nil {
			scenario.Target.Dir = moved
		}
	}
	o.Trials = cmp.Or(o.Trials, defaultReplays)
	return suite(ctx, o, []*scenarios.Scenario{scenario}, func(j *job) error {
		return j.replay(ctx, c, saved)
	})
}

func (j *job) replay(ctx context.Context, c Case, saved store.Case) error {
	j.manifest.Name = c.Path
	j.manifest.Rule = saved.Rule
	j.manifest.Asked = []scenarios.Rule{saved.Rule} // a case's scenario has all its defaults
	version := store.Side{Source: cmp.Or(c.On, saved.Source.Source)}
	if err := j.open(ctx, store.Replay, []store.Side{version}); err != nil {
		return err
	}
	s := j.sides[0]
	j.progress.begin("replays", "", j.Trials)
	all := batch{size: j.Trials, jobs: j.Jobs, enough: j.futile}
	err := j.runBatch(ctx, all, func(ctx context.Context, i int) error {
		trial, err := s.aim(ctx, probes.Shot{Index: i, Seed: saved.Shot.Seed, Aim: saved.Shot.Aim})
		if err == nil {
			_, err = j.keep(s, trial)
		}
		return err
	})
	if err != nil {
		return err
	}
	return j.tryOnTerminal(ctx, s)
}
