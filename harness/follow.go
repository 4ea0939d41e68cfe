package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file finds a case's point in another version of its program.

const (
	mostLinesTried = 200 // lines of its function, and as many others
	longestProfile = 20 * time.Second
)

// follower looks for the point that stands for a case's.
type follower struct {
	*job
	side   *liveSide
	way    analysis.Way
	params probes.Params
	// isElsewhere is set if the user has named another version than the case's own.
	isElsewhere bool
}

// follow returns a first trial at that point.
func (f follower) follow(ctx context.Context) (*probes.Trial, error) {
	saved := *f.params.Aim
	trial, err := f.try(ctx, saved)
	switch {
	case err != nil, trial.Trace().Hit != nil && !f.isElsewhere:
		return trial, err
	case !saved.IsLine():
		return f.followCall(ctx, trial)
	case trial.Trace().Hit != nil:
		return f.choose(ctx, []*probes.Trial{trial})
	case trial.Trace().Moved == nil || len(trial.Trace().Moved.Lines) == 0:
		return trial, nil
	}
	aims := aimsIn(*trial.Trace().Moved, saved)
	if trial.Trace().Moved.Anchor.Shape == saved.Anchor.Shape { // the function has only moved
		aims = aims[:1]
	}
	inFunction, err := f.tryAll(ctx, aims)
	if err != nil {
		return nil, err
	}
	return f.choose(ctx, inFunction)
}

func (f follower) try(ctx context.Context, aim probes.Aim) (*probes.Trial, error) {
	params := f.params
	params.Aim = &aim
	return f.side.aim(ctx, params)
}

func (f follower) tryAll(ctx context.Context, aims []probes.Aim) ([]*probes.Trial, error) {
	trials := make([]*probes.Trial, len(aims))
	all := batch{size: len(aims), crowding: f.crowdingOf(f.side)}
	_, err := all.run(ctx, func(ctx context.Context, i int) (err error) {
		trials[i], err = f.try(ctx, aims[i])
		return err
	})
	return trials, err
}

// followCall looks for a call that has left its site anywhere in that site's function.
func (f follower) followCall(ctx context.Context, atSite *probes.Trial) (*probes.Trial, error) {
	aim := *f.params.Aim
	if atSite.Trace().Hit != nil || aim.Site.Line == 0 || aim.Site.Function == "" || f.side.isViolated(atSite) {
		return atSite, nil
	}
	aim.Site = probes.Location{Function: aim.Site.Function}
	if inFunction, err := f.try(ctx, aim); err != nil || inFunction.Trace().Hit != nil {
		return inFunction, err
	}
	return atSite, nil
}

// aimsIn returns one for each line of a function, the nearest first to where the saved one would be.
func aimsIn(function probes.Moved, saved probes.Aim) (aims []probes.Aim) {
	expected := saved.Site.Line - saved.Anchor.First + function.Anchor.First
	for _, line := range function.Lines {
		aim := saved
		aim.Site = line
		aim.Anchor = function.Anchor
		aims = append(aims, aim)
	}
	distance := func(aim probes.Aim) int { return max(aim.Site.Line-expected, expected-aim.Site.Line) }
	slices.SortStableFunc(aims, func(a, b probes.Aim) int { return cmp.Compare(distance(a), distance(b)) })
	return aims[:min(len(aims), mostLinesTried)]
}

// choose takes the trials in the case's function, and returns the worst, and of equals the first.
// If none broke a rule, the race may yet have moved to a helper, or a closure may have taken
// another's number. So the lines around are tried, and one is taken if it shows the case's fault.
func (f follower) choose(ctx context.Context, inFunction []*probes.Trial) (*probes.Trial, error) {
	if len(inFunction) > 1 {
		f.manifest.Case.Searched = len(inFunction)
	}
	isViolated := func(t analysis.Judged) bool { return t.Verdict == scenarios.Violated }
	isHeld := func(t analysis.Judged) bool { return t.Verdict == scenarios.Held }
	if broken := cmp.Or(f.first(inFunction, f.way.ReproducedBy), f.first(inFunction, isViolated)); broken != nil {
		return broken, nil
	}
	f.progress.say("the case's line does not show it in this version, so the lines around it are tried")
	profile, err := f.side.run(ctx, f.side.Template.Profile(
		plan.Listing{Phase: f.params.Aim.Phase, Lines: true, Limit: longestProfile}))
	if err != nil {
		return nil, err
	}
	aims := slices.DeleteFunc(sweep.Around(*inFunction[0].Aim, profile.Trace().Steps), func(aim probes.Aim) bool {
		return slices.ContainsFunc(inFunction, func(t *probes.Trial) bool { return t.Aim.Point == aim.Point })
	})
	around, err := f.tryAll(ctx, aims[:min(len(aims), mostLinesTried)])
	if err != nil {
		return nil, err
	}
	f.manifest.Case.Searched = len(inFunction) + len(around)
	return cmp.Or(f.first(around, f.way.ReproducedBy), f.first(inFunction, isHeld), inFunction[0]), nil
}

// first returns nil if no trial fits.
func (f follower) first(trials []*probes.Trial, fits func(analysis.Judged) bool) *probes.Trial {
	for _, trial := range trials {
		if fits(analysis.Judged{Trial: trial, Judgement: f.side.analysis.Judge(trial)}) {
			return trial
		}
	}
	return nil
}
