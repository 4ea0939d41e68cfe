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
	mostTried      = 200 // lines of its function, and as many other points
	mostLongHolds  = 40  // of those others
	longestProfile = 20 * time.Second
)

// follower looks for the point that stands for a case's.
type follower struct {
	*job
	side   *liveSide
	way    analysis.Way
	params probes.Params
	// isElsewhere is set if this is another version than the case's own.
	isElsewhere bool
	keepsHold   bool // the user has given one
}

// follow returns a first trial at that point.
func (f follower) follow(ctx context.Context) (*probes.Trial, error) {
	saved := *f.params.Aim
	trial, err := f.try(ctx, saved)
	switch {
	case err != nil, trial.Trace().Hit != nil && !f.isElsewhere:
		return trial, err
	case !saved.IsLine():
		if trial, err = f.followCall(ctx, trial); err != nil || !f.isElsewhere {
			return trial, err
		}
		return f.choose(ctx, []*probes.Trial{trial})
	case trial.Trace().Moved == nil || len(trial.Trace().Moved.Lines) == 0:
		if !f.isElsewhere {
			return trial, nil
		}
		return f.choose(ctx, []*probes.Trial{trial}) // a function that is gone may have a new name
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
	slices.SortStableFunc(aims, func(a, b probes.Aim) int {
		return cmp.Compare(linesApart(a.Site, expected), linesApart(b.Site, expected))
	})
	return aims[:min(len(aims), mostTried)]
}

func linesApart(site probes.Location, line int) int { return max(site.Line-line, line-site.Line) }

// choose takes the trials at the case's call or in its function, and returns the worst, and of equals the
// first. If none broke a rule, the race may yet have moved, or need a longer stall. So the points around
// are tried, and one is taken if it shows the case's fault.
func (f follower) choose(ctx context.Context, atPlace []*probes.Trial) (*probes.Trial, error) {
	if len(atPlace) > 1 {
		f.manifest.Case.Searched = len(atPlace)
	}
	isViolated := func(t analysis.Judged) bool { return t.Verdict == scenarios.Violated }
	isHeld := func(t analysis.Judged) bool { return t.Verdict == scenarios.Held }
	if broken := cmp.Or(f.first(atPlace, f.way.ReproducedBy), f.first(atPlace, isViolated)); broken != nil {
		return broken, nil
	}
	f.progress.say("the case's point does not show it in this version, so the points around it are tried")
	aims, err := f.around(ctx, atPlace)
	if err != nil {
		return nil, err
	}
	f.manifest.Case.Searched = len(atPlace)
	var inFunction []*probes.Trial // a runtime tells the lines of a changed function only as they run
	for some := range slices.Chunk(aims, mostSweepJobs) {
		trials, err := f.tryAll(ctx, some)
		f.manifest.Case.Searched += len(some)
		if err != nil {
			return nil, err
		} else if shown := f.first(trials, f.way.ReproducedBy); shown != nil {
			return shown, nil
		}
		inFunction = append(inFunction, slices.DeleteFunc(trials, func(t *probes.Trial) bool {
			return !t.Aim.IsLine() || t.Aim.Site.Function != f.params.Aim.Site.Function || t.Aim.Site.File != f.params.Aim.Site.File
		})...)
	}
	slices.SortStableFunc(inFunction, func(a, b *probes.Trial) int {
		return cmp.Compare(linesApart(a.Aim.Site, f.params.Aim.Site.Line), linesApart(b.Aim.Site, f.params.Aim.Site.Line))
	})
	return cmp.Or(f.first(atPlace, isHeld), f.first(inFunction, isViolated), f.first(inFunction, isHeld), atPlace[0]), nil
}

// around returns what a sweep would try near the case's place: points, the long hold, and for a pair other partners.
func (f follower) around(ctx context.Context, atPlace []*probes.Trial) ([]probes.Aim, error) {
	saved := *atPlace[0].Aim
	w, err := f.sweepOf(f.side, nil)
	if err != nil {
		return nil, err
	}
	profiles := sweep.Profiles{Model: f.side.Model, Trials: map[probes.Phase][]*probes.Trial{}}
	for _, phase := range w.options.Phases() {
		if phase == saved.Phase || saved.IsPair() || saved.Disk != "" {
			listing := plan.Listing{Phase: phase, Calls: !saved.IsLine(), Lines: saved.IsLine() || saved.IsPair(), Limit: longestProfile}
			profile, err := f.side.run(ctx, f.side.Template.Profile(listing))
			if err != nil {
				return nil, err
			}
			profiles.Trials[phase] = []*probes.Trial{profile}
		}
	}
	w.options.All, w.options.Holds = true, []time.Duration{cmp.Or(saved.Hold, DefaultHold)}
	planned := sweep.NewPlan(profiles, w.options)
	near := planned.Around(saved)
	near = near[:min(len(near), mostTried)]
	var aims []probes.Aim
	var inPlace []probes.Point
	var outlasting time.Duration
	for _, trial := range atPlace {
		outlasting = max(outlasting, outlastingHold(trial))
		if trial.Trace().Hit != nil {
			aims, inPlace = append(aims, *trial.Aim), append(inPlace, trial.Aim.Point)
		}
	}
	near = slices.DeleteFunc(near, func(aim probes.Aim) bool { return slices.Contains(inPlace, aim.Point) })
	if pairs := slices.Concat(planned.Pairs...); saved.IsPair() && len(inPlace) == 0 {
		near = slices.Concat(pairs[:min(len(pairs), mostTried)], near)
	} else if saved.IsPair() {
		near = append(planned.Pins(inPlace), near...)
	}
	if f.keepsHold || saved.Hold == 0 || saved.Hold >= max(sweep.LongHold, outlasting) {
		return near, nil
	}
	longer := slices.Concat(aims, near[:min(len(near), mostLongHolds)])
	for i := range longer {
		longer[i].Hold, longer[i].Pinned = sweep.LongHold, false
		if i < len(aims) {
			longer[i].Hold = max(sweep.LongHold, outlasting)
		}
	}
	return slices.Concat(longer[:len(aims)], near, longer[len(aims):]), nil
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
