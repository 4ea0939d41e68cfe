package judge

import (
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
)

// A program that dies of the signal has run no shutdown code. If it never has any, that is
// how it stops. If it gets a handler later, then the trials came too soon to test it. One
// more trial, stopped once the program has settled, tells which.

// settlingTime is how much longer than any other trial that one waits, after the program
// has first gone idle.
const settlingTime = 250 * time.Millisecond

func (v *Survey) noteDeath(t *probes.Trial) {
	if !isWhole(t) {
		return
	}
	v.stops++
	if v.model.Stack != nil { // each program has its own way to end
		return
	}
	if canBeHandled(v.model.Signal) && t.Exit.Signal == v.model.Signal {
		v.deaths++
	}
	v.handled = v.handled || v.takesSignal(t.Target)
}

func (v *Survey) takesSignal(p *probes.Process) bool {
	return p != nil && p.Handled.Has(v.model.Signal)
}

func (v *Survey) alwaysDied() bool { return v.stops > 0 && v.deaths == v.stops }

// SettledTrial describes the trial that is stopped late, and has no load. It is wanted if every
// other died of the signal, or to tell whether it was the clients that kept one from ending.
func (v *Survey) SettledTrial() (d plan.Diagnosis, wanted bool) {
	d = plan.Diagnosis{
		Delay:      v.model.LongestDelay + settlingTime,
		ReadyLimit: diagnosisWait,
		GraceLimit: settlingTime,
	}
	if v.symptoms.blocked != nil && v.model.Stack == nil {
		d.GraceLimit = StopTook(v.symptoms.blocked)
		return d, true
	}
	return d, v.alwaysDied() && !v.violated && !v.model.Finishes
}

// DiedTooSoon reports whether every trial died of the signal, though later the target handles it.
func (v *Survey) DiedTooSoon() bool {
	late := v.settled
	if !v.alwaysDied() || late == nil {
		return false
	}
	survived := isWhole(late) && late.Exit.Signal != v.model.Signal && late.AtKill == nil
	awaitsIt := late.AtKill != nil && !v.handled
	return survived || awaitsIt || !v.handled && v.takesSignal(late.Target)
}

// NeverHandled reports whether every trial died of the signal with no handler for it.
func (v *Survey) NeverHandled() bool { return v.alwaysDied() && !v.handled }
