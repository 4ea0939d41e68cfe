// Package plan is the one place where the probe's plans are made.
//
// A [Template] is what all trials of one side share. Each of its methods
// returns the plan for one kind of trial: it says when the stop comes, what is
// traced, and which waits are cut short. Nothing else edits a plan.
package plan

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const (
	// shutdownAfter is how long the target runs, in its own time, before the signal whose
	// shutdown is swept.
	shutdownAfter = 10 * time.Millisecond
	// idleWait is how long a program with no ready has to go idle before its shutdown is swept.
	idleWait = 5 * time.Second
	// lastChance is how much of its own time a program gets, once a point is overdue.
	lastChance = 20 * time.Millisecond
	// inspectedGrace is the most that a trial which is known to hang is waited for again.
	inspectedGrace = 5 * time.Second
)

// Template is what all trials of one side share. It is a value: no exported method
// changes it, so it is safe for concurrent use.
type Template struct {
	// Base has no Loaded actions: those come of Stop.
	Base    wire.Plan
	Outline *topology.Outline
	// Stop is the stopper's actions, or those of the Deploy. They do not yet say when the stop comes.
	Stop wire.Phase
	// Deploy is nil for a plain stop. Then is what follows its actions.
	Deploy *Deploy
	Then   wire.Phase
	// PlainStop is those with no KILL before the grace is over.
	PlainStop wire.Phase
	// Delay is the range of times from ready to the stop.
	Delay Range

	// Disk, if set, takes the place of Stop in the trials that are judged.
	Disk probes.DiskFault

	Finishes bool          // the target ends by itself
	RunTime  time.Duration // after so long, if that was measured
}

// Range is all times from Min to Max.
type Range struct{ Min, Max time.Duration }

// Trial is a plan, with the params under which what it shows is stored.
type Trial struct {
	Params probes.Params
	Plan   wire.Plan
}

// With returns the trial with that interception.
func (t Trial) With(interception wire.Interception) Trial {
	t.Plan.Interception = interception
	return t
}

// Timed returns a trial whose stop comes after the params' delay.
func (t Template) Timed(params probes.Params) Trial { return t.Exactly(params, false) }

// Aimed returns a trial that acts at the point of the params' aim.
func (t Template) Aimed(params probes.Params) Trial {
	t, params.Delay = t.inPhase(params.Aim.Phase)
	return t.Exactly(params, false)
}

// Listing is what a profile lists.
type Listing struct {
	Phase probes.Phase
	Calls bool
	Lines bool
	// Callers has it say where in the source each call is made.
	Callers bool
	// EveryLine is as in a [wire.Trace].
	EveryLine bool
	// Limit, if not 0, is the longest that the phase is listed for.
	Limit time.Duration
}

// Profile returns a trial that lists the steps of a phase.
func (t Template) Profile(l Listing) Trial {
	params := probes.Params{Purpose: probes.Profile, Phase: l.Phase}
	t, params.Delay = t.inPhase(l.Phase)
	if l.Limit > 0 && l.Phase == probes.Shutdown {
		t.limitGrace(l.Limit)
	}
	t.leadLaunch().Trace.NoCalls = !l.Calls
	t.leadLaunch().Trace.Lines = l.Lines
	t.leadLaunch().Trace.Callers = l.Callers
	t.leadLaunch().Trace.EveryLine = l.EveryLine
	t.skipAftermath()
	t.lookAtNoHang()
	trial := t.Exactly(params, false)
	for _, action := range slices.Concat(trial.Plan.Loaded...) {
		if action.Point != nil { // it was made for this trial
			action.Point.Limit = l.Limit
			action.Point.ToEnd = t.SpansRun()
			action.Point.Loaded = len(t.Base.Clients) > 0
		}
	}
	return trial
}

// Control returns an untraced trial of a sweep, whose stop comes at no point.
func (t Template) Control(delay time.Duration) Trial {
	t, _ = t.inPhase(probes.Shutdown)
	return t.Exactly(probes.Params{Purpose: probes.Control, Delay: delay}, false)
}

// Inspected returns a timed trial again, with an agent in each runtime that takes one.
func (t Template) Inspected(params probes.Params) Trial {
	t = t.clone()
	for _, action := range t.Base.Start {
		if action.Launch != nil {
			action.Launch.Trace.Agents = true
		}
	}
	t.skipAftermath()
	t.limitGrace(inspectedGrace)
	params.Purpose = probes.Inspect
	return t.Exactly(params, false)
}

// Diagnosis says how a trial is to differ so that it shows what the target does.
type Diagnosis struct {
	Delay      time.Duration
	ReadyLimit time.Duration // the longest wait for ready; 0 keeps the scenario's
	GraceLimit time.Duration // likewise, for the grace
	Forks      bool          // record who wrote each start marker
	Terminal   bool          // give the target one, on which it does not buffer its lines
	First      []string      // programs that are stopped before all others, whatever their order
}

// Diagnostic returns a trial that records the target's activity, and that no
// statistic counts.
func (t Template) Diagnostic(d Diagnosis) Trial {
	return t.changedBy(d).Exactly(probes.Params{Purpose: probes.Diagnose, Delay: d.Delay}, true)
}

// Pair returns two diagnostic trials that differ only in that the second has a terminal.
func (t Template) Pair(d Diagnosis) []Trial {
	onPipe := t.changedBy(d).Exactly(probes.Params{Purpose: probes.OnPipe, Delay: d.Delay}, true)
	d.Terminal = true
	return []Trial{onPipe, t.changedBy(d).Exactly(probes.Params{Purpose: probes.OnTerminal, Delay: d.Delay}, true)}
}

// Settled returns an untraced trial with no load and no hook. The delay of a lone target counts from
// when it first goes idle; several programs must still show each other that they are ready.
func (t Template) Settled(d Diagnosis) Trial {
	t = t.changedBy(d)
	t.Base.Watches = slices.DeleteFunc(slices.Clone(t.Base.Watches), func(w wire.Watch) bool {
		return w.Name != probes.Ready || w.Program == ""
	})
	t.Base.Clients = nil
	t.Base.Drain = wire.Drain{}
	t.Stop = slices.DeleteFunc(t.Stop, func(a wire.Action) bool { return a.Hook != nil })
	t.leadLaunch().Trace.Forks = false
	t.stopFirst(d.First)
	return t.Exactly(probes.Params{Purpose: probes.Settled, Delay: d.Delay}, false)
}

func (t Template) changedBy(d Diagnosis) Template {
	t = t.withoutDeploy().clone()
	lead := t.leadLaunch()
	t.Base.Programs = slices.Clone(t.Base.Programs)
	for i, p := range t.Base.Programs {
		t.Base.Programs[i].TTY = p.TTY || d.Terminal
	}
	lead.Trace.Forks = lead.Trace.Forks || d.Forks
	if d.ReadyLimit > 0 && t.Outline.IsLone() { // several that are not ready make no trial
		lead.ReadyTimeout = min(lead.ReadyTimeout, d.ReadyLimit)
	}
	if d.GraceLimit > 0 {
		t.limitGrace(d.GraceLimit)
	}
	t.skipAftermath()
	t.lookAtNoHang()
	return t
}

// Exactly returns the trial that the params describes, with nothing else changed.
// With activity, it also records what the target does.
func (t Template) Exactly(params probes.Params, activity bool) Trial {
	t = t.clone()
	t.Base.Chaos.Seed = params.Seed
	for _, action := range t.Base.Start {
		if action.Launch != nil {
			action.Launch.Trace.Activity = activity
		}
	}
	trace := &t.leadLaunch().Trace
	trace.Profile = params.Phase
	trace.Aim = params.Aim
	if aim := params.Aim; aim != nil && aim.Phase == probes.Running && aim.Hold == 0 {
		trace.Signal = t.Signal()
	}
	trace.Changes = params.Aim != nil && t.Base.Files != nil

	atEnd := params.AtEnd || params.Aim != nil && params.Aim.Point == probes.OwnEnd
	t.meetDisk(params, atEnd)

	if params.Aim != nil || params.Phase != "" {
		t.Base.Drain.Listed, t.Base.Drain.Swept = min(t.Base.Drain.Listed, listedAtPoints), true
	}
	if params.Order != nil {
		t.putFirst(*params.Order)
	}
	if t.Deploy != nil {
		t.deploy(params)
	} else if params.Again != nil {
		t.repeatSignal(*params.Again)
	}
	if params.Aim != nil {
		t.allowFor(wire.LongestPause(*params.Aim))
	}
	switch {
	case atEnd, params.FullAt > 0:
		t.stopAfter(wire.Wait{Delay: t.delayOfHold(params)})
	case params.Aim != nil && params.Aim.Phase == probes.Running:
		t.stopAtPoint(wire.Point{Within: params.Aim.Wait, Own: lastChance})
	case params.Phase == probes.Running:
		t.stopAtPoint(wire.Point{Own: params.Delay})
	case params.Aim != nil, params.Phase == probes.Shutdown:
		own := min(params.Delay, shutdownAfter)
		t.stopAfter(wire.Wait{Delay: params.Delay - own, Own: own})
	default:
		t.stopAfter(wire.Wait{Delay: params.Delay})
	}
	if len(t.Then) > 0 {
		t.Base.Loaded = append(t.Base.Loaded, t.Then)
	}
	return Trial{Params: params, Plan: t.Base}
}

// inPhase returns the template and the delay of a trial that acts in, or profiles, a phase.
func (t Template) inPhase(phase probes.Phase) (Template, time.Duration) {
	t = t.clone()
	target := t.leadLaunch()
	showsReady := slices.ContainsFunc(t.Base.Watches, func(w wire.Watch) bool { return w.Name == probes.Ready })
	showsReady = showsReady || !t.Outline.IsLone() || t.Deploy != nil // the others need it to be up, and so does a reload
	if phase == probes.Running {
		target.ReadyAtExec = !showsReady // so that start-up is swept too
		return t, target.Up.Asleep + t.Delay.Max
	}
	if t.Finishes && !showsReady { // half-way, it is past its start-up if it ever is
		return t, (t.Delay.Min + t.Delay.Max) / 2
	}
	if t.Finishes {
		return t, min(t.Delay.Min+shutdownAfter, (t.Delay.Min+t.Delay.Max)/2)
	}
	if !showsReady {
		// A target that never goes idle has no settled moment to be stopped at.
		target.ReadyTimeout = t.Delay.Max + idleWait
	}
	return t, min(t.Delay.Min+shutdownAfter, t.Delay.Max)
}
