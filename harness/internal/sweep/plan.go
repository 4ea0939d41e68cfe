// Package sweep decides where a sweep acts, and which point stands for a finding.
//
// The target is profiled a few times in each phase, which lists its system calls. The
// calls that recur, and that are no mere repeats of a loop, give the points; each point
// gives one or two tries. When the tries have been made, [PickCase] finds the one that
// replays best. The package runs no trial itself: it is given functions that do.
package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// Options is what to try at each point.
type Options struct {
	Hold  time.Duration
	Again bool         // a second signal, in the shutdown
	To    probes.Scope // whom the stop goes to
	Shard store.Shard
}

// Plan is what a sweep of one side is to do.
type Plan struct {
	List  store.PointList // all points, of every shard
	Tries []Try           // this shard's, the most promising first

	// FailedLaunch is the profile in which the target did not get to run, if there was one.
	FailedLaunch *probes.Trial

	// recurs is the kinds of call that most profiles saw, in any phase so far: work that was
	// under way at the signal goes on into the shutdown.
	recurs map[probes.Call]bool
}

// NewPlan profiles the target, and plans its sweep.
func NewPlan(profiler Profiler, o Options) (Plan, error) {
	p := Plan{
		List:   store.PointList{Points: []store.ListedPoint{}, Cut: map[probes.Phase]string{}},
		recurs: map[probes.Call]bool{},
	}
	for _, phase := range o.phases() {
		profiler.Begin(phase)
		seen, err := profiler.profile(phase)
		if err != nil {
			return Plan{}, err
		}
		if seen.failed != nil {
			p.noteFailure(phase, seen.failed, profiler.explain(seen.failed))
			break
		}
		if seen.cut != "" {
			p.List.Cut[phase] = seen.cut
		}
		p.addPoints(phase, seen, o)
	}
	p.Tries = slices.DeleteFunc(p.Tries, func(t Try) bool { return !o.Shard.HasPoint(t.Point) })
	slices.SortStableFunc(p.Tries, func(a, b Try) int { return cmp.Compare(a.rank, b.rank) })
	return p, nil
}

// phases leaves out the shutdown if there is nothing to do at its points.
func (o Options) phases() []probes.Phase {
	if o.Again || o.Hold > 0 {
		return []probes.Phase{probes.Running, probes.Shutdown}
	}
	return []probes.Phase{probes.Running}
}

func (p *Plan) noteFailure(phase probes.Phase, failed *probes.Trial, problem string) {
	if phase == probes.Running {
		p.FailedLaunch = failed
		p.List.Problem = problem
	} else {
		p.List.Cut[phase] = problem
	}
}
