package harness

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
)

const (
	noTimeToProfile = "its share of the budget ran out; raise --budget"
	// So many more are made, in place of those in which the target failed with no signal.
	mostRemade = 3
)

// profiling is the profiles of one side, as they come in. It is safe for concurrent use.
type profiling struct {
	limit time.Duration // the budget's, for one profile
	grace time.Duration

	mu        sync.Mutex
	profiles  sweep.Profiles
	hangLimit time.Duration // set once a shutdown has hung
	failed    bool          // it did not get to run
	spoilt    int           // it failed at its work in so many
}

// profile lists the steps of the side's target. The phases take turns, so that each has a
// profile before any has two. Further ones are left once half of the budget is spent.
func (w *sideSweep) profile(ctx context.Context) (sweep.Profiles, error) {
	phases := w.options.Phases()
	p := &profiling{
		limit: w.budget.whole / profileShare,
		grace: w.side.Template.Grace(),
		profiles: sweep.Profiles{
			Model:  w.side.Model,
			Trials: map[probes.Phase][]*probes.Trial{},
			Cut:    map[probes.Phase]string{},
		},
	}
	launched := 0
	all := batch{size: sweep.ProfilesPerPhase * len(phases), crowding: w.crowding, enough: func() string {
		launched++
		if p.hasFailed() || launched > len(phases) && w.budget.spent() > w.budget.whole/2 {
			return "there are enough"
		}
		return ""
	}}
	w.progress.say("profiling " + cmp.Or(w.side.Name, "the target"))
	w.progress.begin("profiles", w.side.Name, all.size)
	_, err := all.run(ctx, func(ctx context.Context, i int) error { return w.profileOnce(ctx, p, phases[i%len(phases)]) })
	for remade := 0; err == nil && remade < min(p.spoilt, mostRemade) && w.budget.spent() < w.budget.whole/2; remade++ {
		w.progress.extend(1)
		err = w.profileOnce(ctx, p, probes.Running)
	}
	w.progress.settle(0)
	for _, phase := range phases {
		if len(p.profiles.Trials[phase]) == 0 {
			p.profiles.Cut[phase] = noTimeToProfile
		}
	}
	return p.profiles, unlessOverBudget(err)
}

func (w *sideSweep) profileOnce(ctx context.Context, p *profiling, phase probes.Phase) error {
	listing := plan.Listing{
		Phase: phase, Calls: w.sweeps(Calls), Lines: w.sweeps(Lines), Callers: len(w.Only) > 0, Limit: p.limitOf(phase),
		EveryLine: w.options.All || len(w.Only) > 0,
	}
	trial, err := w.side.run(ctx, w.side.Template.Profile(listing))
	if err != nil {
		return err
	}
	p.add(trial, listing.Limit)
	if crash, crashed := w.side.analysis.Judge(trial).Violation(rules.Crashes); crashed && phase == probes.Shutdown {
		p.noteFault(crash.Reason)
	} else if p.profiles.FailedAtWork(trial) {
		p.noteFault(p.profiles.Explain(trial))
	}
	w.progress.count(false)
	return nil
}

func (p *profiling) noteFault(how string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.profiles.Fault = cmp.Or(p.profiles.Fault, how)
}

func (p *profiling) hasFailed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

func (p *profiling) limitOf(phase probes.Phase) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if phase == probes.Shutdown && p.hangLimit > 0 {
		return min(p.limit, p.hangLimit)
	}
	return p.limit
}

func (p *profiling) add(trial *probes.Trial, limit time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.profiles.Trials[trial.Phase] = append(p.profiles.Trials[trial.Phase], trial)
	if p.profiles.FailedAtWork(trial) {
		p.spoilt++
	} else if trial.Phase == probes.Running && !p.profiles.Covers(trial) {
		p.failed = true
	}
	if trial.Phase != probes.Shutdown || trial.Main().AtKill == nil || limit < p.limit {
		return
	}
	p.hangLimit = sweep.LimitAfter(trial)
	if limit < p.grace { // it may have been about to go on
		p.profiles.Cut[trial.Phase] = noTimeToProfile
	} else if judge.SlowedToDeath(trial) {
		p.profiles.Cut[trial.Phase] = p.profiles.Model.Unfitness(trial)
	}
}
