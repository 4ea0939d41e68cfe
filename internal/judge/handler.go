package judge

import (
	"cmp"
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
	// demand is the most that a stop asked of it. In doubtful ones, a handler ended it as the signal would have.
	demand   Demand
	doubtful int
	idle     int // the stops that found nothing to do
	// leftProcess is set if some stop ended with a process that had to be killed, or that outlived it.
	leftProcess bool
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
		_, wasRepeated := life.First(probes.Again) // which may find the handler gone
		if life.diedOfSignal() && (!wasRepeated || !life.hadHandler()) {
			d.died++
		}
		if life.Demand() == NoShutdown {
			d.idle++
		}
		d.handled = d.handled || life.hadHandler()
		wasCutOff := slices.ContainsFunc(life.Casualties, func(child probes.Casualty) bool { return child.CutOff })
		d.leftProcess = d.leftProcess || life.AtKill != nil || len(life.Orphans) > 0 || wasCutOff
		if life.mayHaveRuntimesHandler() {
			d.doubtful++
		} else {
			d.demand = max(d.demand, life.Demand())
		}
		v.deaths[life.Stop.Name] = d
	}
}

// LeftProcess reports whether any measured stop of a program left a process running.
func (v *Survey) LeftProcess(program string) bool { return v.deaths[program].leftProcess }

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
func (v *Survey) DiedTooSoon() []topology.Member {
	died := v.alwaysDied(v.handlesLater)
	return slices.DeleteFunc(slices.Clone(v.Model.Outline.Members), func(m topology.Member) bool {
		return !v.failsLater(m) && !slices.ContainsFunc(died, func(other topology.Member) bool { return other.Name == m.Name })
	})
}

// failsLater reports whether its own shutdown code failed in the launch that was watched, and ran in no trial.
// On a busy machine the wait that was found for it can be too short.
func (v *Survey) failsLater(m topology.Member) bool {
	d := v.deaths[m.Name]
	if v.watched == nil || !isWhole(v.watched) || v.violated || d.stops == 0 || d.idle < d.stops {
		return false
	}
	late := v.Model.Read(v.watched).LifeOf(m.Name)
	return late.Demand() == FailedStop && late.AtKill == nil && (!late.EndedWell() || len(late.Crashes()) > 0)
}

func (v *Survey) handlesLater(m topology.Member) bool {
	if v.Settled == nil {
		return false
	}
	late := v.Model.Read(v.Settled).LifeOf(m.Name)
	survived := isWhole(v.Settled) && late.Reason == probes.ByStopper && !late.diedOfSignal() && late.AtKill == nil
	return survived || !v.deaths[m.Name].handled && (late.AtKill != nil || late.hadHandler())
}

// NeverHandled lists those that died of it in every trial with no handler of their own, and get none later.
func (v *Survey) NeverHandled() []topology.Member {
	return slices.DeleteFunc(slices.Clone(v.Model.Outline.Members), func(m topology.Member) bool {
		d := v.deaths[m.Name]
		hadNone := d.died == d.stops && !d.handled || d.doubtful == d.stops && !v.RanShutdownCode(m.Name)
		return d.stops == 0 || !hadNone || v.handlesLater(m) && d.died == d.stops || v.failsLater(m)
	})
}

// Demand is how much a stop found to do.
type Demand int

// The demands, from the least.
const (
	NoShutdown Demand = iota // the signal ended it with no word, or never got to it
	CleanStop                // code of its own ran, and ended it well
	FailedStop               // it hung, failed or left a process
)

// Demand returns that of its stop.
func (l Life) Demand() Demand {
	signal, wasStopped := l.First(probes.Stopped)
	spoke := slices.ContainsFunc(l.Output, func(line probes.OutputLine) bool { return line.At > signal.At })
	_, survivors := l.Survivors()
	switch {
	case !wasStopped, l.Exit == nil, l.Stop.Signal == probes.Kill, l.NeverGotSignal():
		return NoShutdown
	case l.diedOfSignal() && !l.hadHandler(), l.mayHaveRuntimesHandler() && !spoke && survivors == 0:
		return NoShutdown
	case !l.EndedWell(), survivors > 0, len(l.FailedChildren()) > 0, len(l.Crashes()) > 0:
		return FailedStop
	}
	return CleanStop
}

// GaveUpHandler reports whether it is a PID 1 whose handler took itself off. Node's own does that, and then
// raises the signal again, which the kernel drops.
func (l Life) GaveUpHandler() bool {
	return l.AtKill != nil && l.AtKill.PID == 1 && l.hadHandler() && !l.AtKill.Handled.Has(l.Stop.Signal)
}

// NeverGotSignal reports whether it ignores the signal, or is a PID 1 that had no handler to take it.
func (l Life) NeverGotSignal() bool {
	if l.AtKill == nil || l.AtSignal == nil {
		return false
	}
	return l.SignalDropped() || l.GaveUpHandler() || l.AtSignal.Ignored.Has(l.Stop.Signal)
}

// mayHaveRuntimesHandler reports whether it had a handler, and ended as if it had none. So do Go, Node
// and a JVM when the program has asked for nothing, and so does a program that cleans up first.
func (l Life) mayHaveRuntimesHandler() bool {
	return l.Exit != nil && l.hadHandler() && (l.diedOfSignal() || PassedOn(*l.Exit) == l.Stop.Signal || l.EndedAsGoDoes())
}

// doubtsHandler reports whether only a traced trial can tell if some program has shutdown code.
func (v *Survey) doubtsHandler() bool {
	for _, d := range v.deaths {
		if d.doubtful > 0 && d.demand == NoShutdown {
			return true
		}
	}
	return false
}

// RanShutdownCode reports whether a program met its stop with code of its own, in any trial.
func (v *Survey) RanShutdownCode(program string) bool {
	d := v.deaths[program]
	activity := cmp.Or(v.Diagnostic, &probes.Trial{}).Life(program, firstLife).Trace.Activity
	wasInert := activity != nil && activity.Inert && isWhole(v.Diagnostic)
	return d.demand > NoShutdown || d.doubtful > 0 && !wasInert
}
