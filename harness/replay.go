package harness

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

const defaultReplays = 5

// Case is a saved finding to run again.
type Case struct {
	Path      string
	On        string         // another version to run it on, as in [Sides]
	Overrides []string       // key.path=value, applied to its scenario
	Hold      *time.Duration // instead of the case's own
}

// Replay runs a case again, five times unless the options say otherwise. It follows its
// line as long as the function is still there. Where its point no longer exists, the verdict is inconclusive.
func Replay(ctx context.Context, o Options, c Case) (*reports.Summary, error) {
	if o.Shard.Count > 0 {
		return nil, errors.New("a replay cannot be sharded")
	}
	saved, scenario, err := store.ReadCase(c.Path, c.Overrides...)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Hold == nil:
	case saved.Params.Aim == nil:
		return nil, errors.New("this case is an order of programs, and has no point at which to hold a thread")
	case *c.Hold < 0:
		return nil, errors.New("the hold cannot be negative")
	default:
		saved.Params.Aim.Hold = *c.Hold
	}
	// The case may have moved, along with its project.
	if saved.Dir != "" && !paths.Exists(scenario.Target.Dir) {
		if moved, err := filepath.Abs(filepath.Join(filepath.Dir(c.Path), saved.Dir)); err == nil {
			moveTopology(scenario, moved)
			scenario.Target.Dir = moved
		}
	}
	scenario = mask.Recover(ctx, scenario, filepath.Join(filepath.Dir(c.Path), saved.File))
	o.Trials = cmp.Or(o.Trials, defaultReplays)
	return suite(ctx, o, []*scenarios.Scenario{scenario}, func(j *job) error {
		return j.replay(ctx, c, saved)
	})
}

func (j *job) replay(ctx context.Context, c Case, saved store.Case) error {
	j.manifest.Name = c.Path
	j.manifest.Rule = saved.Rule
	j.variables = saved.Variables
	j.manifest.Asked = []scenarios.Rule{saved.Rule} // a case's scenario has all its defaults
	j.manifest.Case = &store.ReplayedCase{Subject: saved.Subject}
	if saved.Params.Aim != nil {
		j.manifest.Case.Point = saved.Params.Aim.Point
	}
	version := store.Side{Source: cmp.Or(c.On, saved.Source.Source)}
	if err := j.open(ctx, store.Replay, []store.Side{version}); err != nil {
		return err
	}
	j.watchReplays()
	s := j.sides[0]
	j.progress.begin("replays", "", j.Trials)
	if saved.Params.Aim == nil {
		return j.replayTimed(ctx, s, saved.Params)
	}
	if saved.Format == 1 {
		s.Template = s.Template.NamingBy(j.secrets.Naming(saved.Params.Aim.String()))
	}
	first, err := follower{
		job:         j,
		side:        s,
		way:         analysis.Way{Rule: saved.Rule, Subject: saved.Subject},
		params:      probes.Params{Seed: saved.Params.Seed, Aim: saved.Params.Aim},
		isElsewhere: c.On != "",
	}.follow(ctx)
	if err != nil {
		return err
	}
	if _, err := j.keep(ctx, s, first); err != nil {
		return err
	}
	aim := *first.Aim
	rest := batch{size: j.Trials - 1, crowding: crowding{jobs: j.Jobs}, enough: j.futile}
	err = j.runBatch(ctx, rest, func(ctx context.Context, i int) error {
		trial, err := s.aim(ctx, probes.Params{Index: i + 1, Seed: saved.Params.Seed, Aim: &aim})
		if err == nil {
			_, err = j.keep(ctx, s, trial)
		}
		return err
	})
	if err != nil {
		return err
	}
	return j.confirm(ctx, s)
}
