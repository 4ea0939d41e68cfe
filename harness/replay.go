package harness

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
)

// A replay makes at least and at most so many trials by default.
const (
	leastReplays = 5
	mostReplays  = 500
)

// replaysFor returns how many leave little chance of missing a case that has shown so often. One
// that does not say is taken to show every other time.
func replaysFor(rate store.Rate) int {
	if rate.Trials == 0 {
		rate = store.Rate{Trials: replaysOfACase, Reproduced: replaysOfACase / 2}
	}
	n := leastReplays
	for n < mostReplays && stats.ChanceToMiss(rate.Reproduced, rate.Trials, n) >= analysis.LuckyPass {
		n++
	}
	return n
}

// Case is a saved finding to run again.
type Case struct {
	Path      string
	On        string         // another version to run it on, as in [Sides]
	Overrides []string       // key.path=value, applied to its scenario
	Hold      *time.Duration // instead of the case's own
}

// Replay runs a case again: unless the options give a number, five times, and then until it has shown or
// the chance that it was missed is under one in a thousand. In another version it follows
// the race. Where its point no longer exists, and none around it shows the fault, the verdict is inconclusive.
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
		saved.Params.Aim.Hold, saved.Params.Aim.Pinned = *c.Hold, false
	}
	// The case may have moved, along with its project.
	if saved.Dir != "" && !paths.Exists(scenario.Target.Dir) {
		if moved, err := filepath.Abs(filepath.Join(filepath.Dir(c.Path), saved.Dir)); err == nil {
			moveTopology(scenario, moved)
			scenario.Target.Dir = moved
		}
	}
	scenario = mask.Recover(ctx, scenario, filepath.Join(filepath.Dir(c.Path), saved.File))
	untilShown := o.Trials == 0
	o.Trials = cmp.Or(o.Trials, leastReplays)
	return suite(ctx, o, []*scenarios.Scenario{scenario}, func(j *job) error {
		if untilShown {
			j.furtherReplays = replaysFor(saved.Replayed) - j.Trials
		}
		return j.replay(ctx, c, saved)
	})
}

func (j *job) replay(ctx context.Context, c Case, saved store.Case) error {
	j.manifest.Name = c.Path
	j.manifest.Rule = saved.Rule
	j.variables = saved.Variables
	j.manifest.Asked = []scenarios.Rule{saved.Rule} // a case's scenario has all its defaults
	j.manifest.Case = &store.ReplayedCase{Subject: saved.Subject, Replayed: saved.Replayed}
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
		isElsewhere: c.On != "" || s.Digest != saved.Source.Digest && saved.Source.Digest != "",
		keepsHold:   c.Hold != nil,
	}.follow(ctx)
	if err != nil {
		return err
	}
	if _, err := j.keep(ctx, s, first); err != nil {
		return err
	}
	return j.repeat(ctx, s, 1, func(ctx context.Context, index int) (*probes.Trial, error) {
		return s.aim(ctx, probes.Params{Index: index, Seed: saved.Params.Seed, Aim: first.Aim})
	})
}

// repeat makes a replay's trials from an index on, and the further ones for as long as none is violated.
func (j *job) repeat(ctx context.Context, s *liveSide, from int, run func(context.Context, int) (*probes.Trial, error)) error {
	keep := func(ctx context.Context, index int) error {
		trial, err := run(ctx, index)
		if err == nil {
			_, err = j.keep(ctx, s, trial)
		}
		return err
	}
	all := batch{size: j.Trials - from, crowding: crowding{jobs: j.Jobs}, enough: j.futile}
	if err := j.runBatch(ctx, all, func(ctx context.Context, i int) error { return keep(ctx, from+i) }); err != nil {
		return err
	}
	all.size, all.enough = j.furtherReplays, func() string {
		if seen := s.analysis.Endings(); seen.Violated > 0 || seen.Held == 0 {
			return "more would say nothing new"
		}
		j.progress.extend(1)
		return ""
	}
	if _, err := all.run(ctx, func(ctx context.Context, i int) error { return keep(ctx, j.Trials+i) }); err != nil {
		return err
	}
	return j.confirm(ctx, s)
}
