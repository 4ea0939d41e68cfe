package plan

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes/wire"
)

// This file fits the stopper's actions to one trial. The methods that change the template are
// called only on a clone.

// Grace returns how long the program in focus has from the request to stop to KILL.
func (t Template) Grace() time.Duration { return t.Outline.Lead().Grace }

// Settle returns how long its other processes may then outlive it.
func (t Template) Settle() time.Duration { return t.Outline.Lead().Settle }

// clone returns a template whose actions can be changed.
func (t Template) clone() Template {
	t.Base.Start = clonePhase(t.Base.Start)
	t.Stop, t.Then = clonePhase(t.Stop), clonePhase(t.Then)
	return t
}

// clonePhase copies the kinds of action that a trial changes.
func clonePhase(phase wire.Phase) wire.Phase {
	phase = slices.Clone(phase)
	for i := range phase {
		a := &phase[i]
		a.Launch, a.Hook, a.Ask, a.Kill, a.Recover = copyOf(a.Launch), copyOf(a.Hook), copyOf(a.Ask), copyOf(a.Kill), copyOf(a.Recover)
		a.Settle, a.Follow = copyOf(a.Settle), copyOf(a.Follow)
	}
	return phase
}

func copyOf[T wire.Launch | wire.Hook | wire.Ask | wire.Kill | wire.Recover | wire.Settle | wire.Follow](part *T) *T {
	if part == nil {
		return nil
	}
	return new(*part)
}

// The kinds of action, for finding one.
func isAny(wire.Action) bool      { return true }
func isLaunch(a wire.Action) bool { return a.Launch != nil }
func isAsk(a wire.Action) bool    { return a.Ask != nil || a.Reload != nil }

// find returns the place of a program's first action of a kind, or -1.
func find(phase wire.Phase, program string, isOfKind func(wire.Action) bool) int {
	return slices.IndexFunc(phase, func(a wire.Action) bool { return a.Program == program && isOfKind(a) })
}

// lead names the program in focus, which a sweep aims at.
func (t Template) lead() string { return t.Outline.Lead().Name }

// leadLaunch returns the first launch of that program.
func (t Template) leadLaunch() *wire.Launch {
	return t.Base.Start[find(t.Base.Start, t.lead(), isLaunch)].Launch
}

// insert puts an action into a program's stop, before its first of a kind. One that chaos takes away has none.
func (t *Template) insert(program string, action wire.Action, before func(wire.Action) bool) {
	if place := find(t.Stop, program, before); place >= 0 {
		action.Program = program
		t.Stop = slices.Insert(t.Stop, place, action)
	}
}

// stopAfter has the whole stop, hooks and all, begin after a wait. The stop must not change after that.
func (t *Template) stopAfter(wait wire.Wait) {
	t.Base.Loaded = []wire.Phase{{{Program: t.lead(), Wait: &wait}}, t.Stop}
}

// stopAtPoint is like that for a signal that comes at the aim's point. Points lie where the signal
// can come, which is after the program's hooks, and after those that stop before it.
func (t *Template) stopAtPoint(wait wire.Point) {
	lead := t.lead()
	actsFirst := find(t.Stop, lead, isAny) == find(t.Stop, lead, isAsk) && t.Deploy == nil
	t.insert(lead, wire.Action{Point: &wait}, isAsk)
	t.leadLaunch().Trace.AfterHook = !actsFirst || !t.Outline.IsLone()

	// The wait must not let the others get ahead: their whole stop, or at least their signals.
	before := isAsk
	if actsFirst {
		before = isAny
	}
	for _, name := range t.Outline.Stopped() {
		if name != lead && !t.Outline.Precedes(name, lead) && t.Deploy == nil {
			t.insert(name, wire.Action{Await: &wire.Await{Programs: []string{lead}, Until: wire.Asked}}, before)
		}
	}
	t.Base.Loaded = []wire.Phase{t.Stop}
	if !actsFirst { // the load gets going before anything else is done
		t.stopAfter(wire.Wait{Delay: t.Delay.Min})
	}
}

// repeatSignal sends each program its second signal, in its turn among the stopper's later ones.
func (t *Template) repeatSignal(after time.Duration) {
	comesLater := func(a wire.Action) bool { return a.Kill != nil || a.Signal != nil && a.Signal.After > after }
	for _, action := range slices.Clone(t.Stop) {
		if ask := action.Ask; ask != nil && ask.Signal != "" {
			again := &wire.Signal{Signal: ask.AgainSignal, To: ask.AgainTo, After: after}
			t.insert(action.Program, wire.Action{Signal: again}, comesLater)
		}
	}
}

// limitGrace cuts short the waits for hooks and for the programs' ends.
func (t *Template) limitGrace(limit time.Duration) {
	for _, action := range slices.Concat(t.Stop, t.Then) {
		switch {
		case action.Follow != nil:
			action.Follow.Within = min(action.Follow.Within, limit)
		case action.Hook != nil:
			action.Hook.Limit = min(action.Hook.Limit, limit)
		case action.Ask != nil:
			action.Ask.Grace = min(action.Ask.Grace, limit)
		}
	}
}

// allowFor lengthens the waits by the time for which the tracer will pause a thread.
func (t *Template) allowFor(hold time.Duration) {
	for _, action := range slices.Concat(t.Stop, t.Then) {
		switch {
		case action.Follow != nil:
			action.Follow.Watch += hold
			action.Follow.Within += hold
		case action.Ask != nil:
			action.Ask.Grace += hold
			action.Ask.Least += hold
		case action.Kill != nil:
			action.Kill.Settle += hold
		}
	}
}

// lookAtNoHang is for a trial whose KILL is no finding.
func (t *Template) lookAtNoHang() {
	for _, action := range t.Stop {
		if action.Kill != nil {
			*action.Kill = wire.Kill{Settle: action.Kill.Settle}
		}
	}
}

// GivingUpAfter returns the template with stops that wait only so long for a program whose signal the kernel has
// thrown away. One with a hook has its whole grace, as the hook may have told it to stop.
func (t Template) GivingUpAfter(wait time.Duration) Template {
	t.Stop, t.PlainStop, t.Base.Aftermath = clonePhase(t.Stop), clonePhase(t.PlainStop), clonePhases(t.Base.Aftermath)
	actions := slices.Concat(t.Stop, t.PlainStop, slices.Concat(t.Base.Aftermath...))
	for _, action := range actions {
		hasHook := find(actions, action.Program, func(a wire.Action) bool { return a.Hook != nil }) >= 0
		if action.Ask != nil && !hasHook && !t.Finishes {
			action.Ask.IfDiscarded = wait
		}
	}
	return t
}
