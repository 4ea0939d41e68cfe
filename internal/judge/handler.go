package judge

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// A program that dies of the signal has run no shutdown code. If it never has any, that is
// how it stops. If it gets a handler later, then the trials came too soon to test it. One
// more trial, stopped once the program has settled, tells which.

// settlingTime is how much longer than any other trial that one waits, after the program
// has first gone idle.
const settlingTime = 250 * time.Millisecond

// deaths is how one program met its signal, over the trials that ran to their end.
type deaths struct {
	stops   int
	died    int  // of the signal
	handled bool // in one of them it had a handler for it
}

func (v *Survey) noteDeaths(h *History) {
	if !isWhole(h.Trial) {
		return
	}
	v.stops++
	for _, life := range h.FirstLives() {
		d := v.deaths[life.Stop.Name]
		if life.Reason == probes.ByStopper {
			d.stops++
		}
		if life.diedOfSignal() {
			d.died++
		}
		d.handled = d.handled || life.hadHandler()
		v.deaths[life.Stop.Name] = d
	}
}

// alwaysDied lists the programs that died of the signal in every trial, and that fit.
func (v *Survey) alwaysDied(fits func(topology.Member) bool) []topology.Member {
	return slices.DeleteFunc(slices.Clone(v.Model.Outline.Members), func(m topology.Member) bool {
		d := v.deaths[m.Name]
		return d.stops == 0 || d.died < d.stops || !fits(m)
	})
}

// SettledTrial describes the trial that is stopped late, and has no load. It is wanted if a program
// died of the signal in every other, or to tell whether it was the clients that kept one from ending.
func (v *Survey) SettledTrial() (d plan.Diagnosis, wanted bool) {
	d = plan.Diagnosis{
		Delay:      v.Model.LongestDelay + settlingTime,
		ReadyLimit: diagnosisWait,
		GraceLimit: settlingTime,
	}
	if v.Clients.Blocked != nil {
		d.GraceLimit = StopTook(v.Clients.Blocked)
		return d, true
	}
	died := v.alwaysDied(func(topology.Member) bool { return true })
	return d, len(died) > 0 && !v.violated && !v.Model.Finishes
}

// DiedTooSoon lists the programs that died of the signal in every trial, though later they handle it.
func (v *Survey) DiedTooSoon() []topology.Member { return v.alwaysDied(v.handlesLater) }

func (v *Survey) handlesLater(m topology.Member) bool {
	if v.Settled == nil {
		return false
	}
	late := v.Model.Read(v.Settled).LifeOf(m.Name)
	survived := isWhole(v.Settled) && late.Reason == probes.ByStopper && !late.diedOfSignal() && late.AtKill == nil
	return survived || !v.deaths[m.Name].handled && (late.AtKill != nil || late.hadHandler())
}

// NeverHandled lists those that died of it in every trial with no handler, and get none later.
func (v *Survey) NeverHandled() []topology.Member {
	return v.alwaysDied(func(m topology.Member) bool { return !v.deaths[m.Name].handled && !v.handlesLater(m) })
}
