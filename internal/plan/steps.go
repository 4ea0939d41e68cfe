package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes/wire"
)

// This file fits a stopper's steps to one trial. Its methods change the
// template, and are called only on a clone.

// Grace returns how long the target has from the request to stop to KILL.
func (t Template) Grace() time.Duration { return t.Base.Steps[t.askIndex()].Ask.Grace }

// Settle returns how long its other processes may then outlive it.
func (t Template) Settle() time.Duration {
	return t.Base.Steps[slices.IndexFunc(t.Base.Steps, func(step wire.Step) bool { return step.Kill != nil })].Kill.Settle
}

// askIndex returns the place of the first request to stop. Every stopper makes one.
func (t Template) askIndex() int {
	return slices.IndexFunc(t.Base.Steps, func(step wire.Step) bool { return step.Ask != nil })
}

// stopAfter has the whole stop, hook and all, begin after a wait.
func (t *Template) stopAfter(wait wire.Wait) {
	t.Base.Steps = slices.Insert(t.Base.Steps, 0, wire.Step{Program: t.Target().Name, Wait: &wait})
}

// stopAtPoint has the signal come at the aim's point. Points lie where the
// signal can come, which is after the hook.
func (t *Template) stopAtPoint(wait wire.Point) {
	ask := t.askIndex()
	point := wire.Step{Program: t.Target().Name, Point: &wait}
	t.Base.Steps = slices.Insert(t.Base.Steps, ask, point)
	t.Base.Programs[0].Trace.AfterHook = ask > 0 || t.Outline != nil
	if t.Outline == nil {
		return
	}
	t.holdOthersForPoint(ask == 0)
	if ask > 0 { // the load gets going before the others stop
		t.stopAfter(wire.Wait{Delay: t.Delay.Min})
	}
}

// repeatSignal sends the second signal, in its turn among the stopper's later ones.
func (t *Template) repeatSignal(after time.Duration) {
	steps := t.Base.Steps
	first := steps[t.askIndex()]
	place := t.askIndex() + 1
	for place < len(steps) && steps[place].Signal != nil && steps[place].Signal.After <= after {
		place++
	}
	again := &wire.Signal{Signal: first.Ask.AgainSignal, To: cmp.Or(first.Ask.AgainTo, first.Ask.To), After: after}
	t.Base.Steps = slices.Insert(steps, place, wire.Step{Program: first.Program, Signal: again})
}

// limitGrace cuts short the waits for a hook and for the program's end.
func (t *Template) limitGrace(limit time.Duration) {
	for i, step := range t.Base.Steps {
		switch {
		case step.Hook != nil:
			hook := *step.Hook
			hook.Limit = min(hook.Limit, limit)
			t.Base.Steps[i].Hook = &hook
		case step.Ask != nil:
			ask := *step.Ask
			ask.Grace = min(ask.Grace, limit)
			t.Base.Steps[i].Ask = &ask
		}
	}
}

// allowFor lengthens the waits by the time for which the tracer will hold a thread.
func (t *Template) allowFor(hold time.Duration) {
	for i, step := range t.Base.Steps {
		switch {
		case step.Ask != nil:
			ask := *step.Ask
			ask.Grace += hold
			ask.Least += hold
			t.Base.Steps[i].Ask = &ask
		case step.Kill != nil:
			kill := *step.Kill
			kill.Settle += hold
			t.Base.Steps[i].Kill = &kill
		}
	}
}

// lookAtNoHang is for a trial whose KILL is no finding.
func (t *Template) lookAtNoHang() {
	for i, step := range t.Base.Steps {
		if step.Kill != nil {
			t.Base.Steps[i].Kill = &wire.Kill{Settle: step.Kill.Settle}
		}
	}
}
