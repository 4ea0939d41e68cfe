//go:build linux

package trace

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
)

// This file says what becomes of a thread that has come to a breakpoint.

const (
	// timesListed is how many of the times that a line is reached are steps of a profile.
	timesListed = 2
	// A child may still share its parent's memory, and then takes a breakpoint away from both.
	// So it leaves one in place until it has passed it so often.
	mostPasses = 8
)

// overstep is a thread's running of the one instruction under a breakpoint, which is lifted
// meanwhile. Another thread can pass unseen just then, so that a later time counts as the next.
type overstep struct {
	trap    lines.Trap
	address uint64
	counted probes.Call // the name that this time has got, if any
}

func (o Options) hasBreakpoints() bool {
	return o.Aim != nil && o.Aim.IsLine() || o.Profile != "" && o.Lines
}

// takeTrap reports whether a TRAP is of the tracer's making, and then deals with it.
func (t *Tracer) takeTrap(th *thread) (ours bool) {
	if t.lines == nil {
		return false
	}
	code := signalCode(th.id)
	if code == breakpointCode && t.atBreakpoint(th) {
		return true
	}
	// A step over a system call ends with the code of a breakpoint.
	endsStep := th.wasStepped && (code == trapStep || code == trapBreakpoint && code != breakpointCode)
	if endsStep {
		blockTrapAgain(th.id)
	}
	return endsStep
}

func (t *Tracer) atBreakpoint(th *thread) (ours bool) {
	next, err := programCounter(th.id)
	if err != nil {
		return false // it has died
	}
	address := next - pastBreakpoint
	trap, ours := t.lines.At(th.process.id, address)
	if !ours {
		return false
	}
	blockTrapAgain(th.id)
	if jump(th.id, address) != nil || t.lines.Lift(trap) != nil {
		return true // it has died
	}
	if trap.Line == nil {
		t.witnessed()
		return true
	}
	name, again := t.passLine(th, trap)
	if t.Aim != nil && name == t.Aim.Call {
		t.actAtLine(th, trap)
	} else if again || th.process.mayShare(trap) {
		th.over = &overstep{trap: trap, address: address, counted: name}
		th.wasStepped = true
	}
	return true
}

// passLine counts the thread's coming to a line, if that matters. It reports whether the next
// time will.
func (t *Tracer) passLine(th *thread, trap lines.Trap) (name probes.Call, again bool) {
	if !t.seeking() || t.Aim != nil && th.process.Lineage != t.Aim.Process {
		return probes.Call{}, false
	}
	start := t.inSoughtPhase()
	if start == nil { // it is about to begin
		return probes.Call{}, true
	}
	name = t.namer.NameLine(th.process.Process, trap.Line.Location)
	if t.Aim != nil {
		return name, name.N < timesListed || name.Site == t.Aim.Site
	}
	if name.N <= timesListed {
		step := t.newStep(th, start, name, probes.SourceLine)
		step.Origin = trap.Line.Origin
		step.Anchor = trap.Line.Anchor
		t.profile.addLine(step)
	}
	return name, name.N < timesListed
}

func (p *process) mayShare(trap lines.Trap) bool {
	if p.passes == nil {
		return false
	}
	p.passes[trap.Line]++
	return p.passes[trap.Line] < mostPasses
}

// endOverstep puts the breakpoint back, at the thread's next stop of any kind. If a signal has
// come first, the thread will come to the line anew.
func (t *Tracer) endOverstep(th *thread) {
	over := th.over
	if over == nil {
		return
	}
	th.over = nil
	at, err := programCounter(th.id)
	trappedAgain := at == over.address+pastBreakpoint && signalCode(th.id) == breakpointCode
	if err == nil && (at == over.address || trappedAgain) && over.counted.N > 0 {
		t.namer.Uncount(over.counted)
	}
	_ = t.lines.Lower(over.trap) // it was written a moment ago, so the process has ended
}

// blockTrapAgain undoes what the kernel does to a thread that had blocked all signals.
func blockTrapAgain(tid int) {
	var mask probes.SignalSet
	exchangeMask(unix.PTRACE_GETSIGMASK, tid, &mask)
	if lines.BlocksAll(mask) {
		mask |= 1 << (unix.SIGTRAP - 1)
		exchangeMask(unix.PTRACE_SETSIGMASK, tid, &mask)
	}
}
