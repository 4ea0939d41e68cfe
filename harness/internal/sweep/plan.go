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

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

const (
	profilesPerPhase = 3
	outputShown      = 10 // lines, of a profile that failed
)

// Options is what to try at each point.
type Options struct {
	Hold  time.Duration
	Again bool         // a second signal, in the shutdown
	To    probes.Scope // whom the stop goes to
	Shard store.Shard
}

// Profiler profiles one side's target.
type Profiler struct {
	Model judge.Model
	// Begin is told of each phase before it is profiled.
	Begin func(probes.Phase)
	// Run runs one profile.
	Run func(probes.Phase) (*probes.Trial, error)
}

// Plan is what a sweep of one side is to do.
type Plan struct {
	List  store.PointList // all points, of every shard
	Tries []Try           // this shard's, the most promising first

	// FailedLaunch is the profile in which the target did not get to run, if there was one.
	FailedLaunch *probes.Trial
	// Warning says why the shutdown has no points, where the sweep can do without them.
	Warning string
}

// NewPlan profiles the target, and plans its sweep.
func NewPlan(profiler Profiler, o Options) (Plan, error) {
	p := Plan{List: store.PointList{Points: []store.ListedPoint{}}}
	for _, phase := range o.phases() {
		profiler.Begin(phase)
		profiles, failed, err := profiler.profile(phase)
		if err != nil {
			return Plan{}, err
		}
		if failed != nil {
			p.noteFailure(phase, failed, profiler.explain(failed), o)
			break
		}
		p.addPoints(phase, profiles, o)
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

// profile returns the steps that each profile saw, or else the one that failed.
func (p Profiler) profile(phase probes.Phase) (profiles [][]probes.Step, failed *probes.Trial, err error) {
	for range profilesPerPhase {
		trial, err := p.Run(phase)
		if err != nil {
			return nil, nil, err
		}
		// A profile of the running phase aims at nothing, and so ends as unreached.
		if trial.Ending != probes.Complete && trial.Ending != probes.Unreached {
			return nil, trial, nil
		}
		profiles = append(profiles, trial.Steps)
	}
	return profiles, nil, nil
}

func (p Profiler) explain(failed *probes.Trial) string {
	problem := p.Model.Unfitness(failed)
	for _, line := range failed.Output[max(0, len(failed.Output)-outputShown):] {
		problem += "\n" + line.Stream + ": " + line.Text
	}
	return problem
}

func (p *Plan) noteFailure(phase probes.Phase, failed *probes.Trial, problem string, o Options) {
	switch {
	case phase == probes.Running:
		p.FailedLaunch = failed
		p.List.Problem = problem
	case o.Again: // the scenario asks for a second signal, and there is no point to send it at
		p.List.Problem = problem
	default:
		p.Warning = "No step of the shutdown was held: " + problem
	}
}
