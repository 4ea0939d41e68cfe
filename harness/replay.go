package harness

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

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
	saved, scenario, err := reports.ReadCase(c.Path, c.Overrides...)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(scenario.Target.Dir); err != nil && saved.Dir != "" { // the case has moved, along with its project
		if moved, err := filepath.Abs(filepath.Join(filepath.Dir(c.Path), saved.Dir)); err == nil {
			scenario.Target.Dir = moved
		}
	}
	o.Trials = cmp.Or(o.Trials, defaultReplays)
	return suite(ctx, o, []*scenarios.Scenario{scenario}, func(j *job) error {
		j.manifest.Name, j.manifest.Rule = c.Path, saved.Rule
		if err := j.open(ctx, reports.KindReplay, []reports.Side{{Source: cmp.Or(c.On, saved.Source.Source)}}); err != nil {
			return err
		}
		s := j.sides[0]
		j.stage("replays", nil, o.Trials)
		return j.inParallel(ctx, j.Jobs, o.Trials, j.futile, func(ctx context.Context, i int) error {
			trial, err := j.aim(ctx, s, probes.Shot{Index: i, Seed: saved.Shot.Seed, Aim: saved.Shot.Aim})
			if err == nil {
				_, err = j.keep(s, trial)
			}
			return err
		})
	})
}
