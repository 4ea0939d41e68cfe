//go:build linux

package trace

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// traps says what becomes of a thread that has come to a breakpoint, and keeps breakpoints
// from doing harm.
type traps struct {
	lines     *lines.Breakpoints // or nil
	search    *search
	injection *injection
}

// A child may still share its parent's memory, and then takes a breakpoint away from both.
// So it leaves one in place until it has passed it so often.
const mostPasses = 8

// singleStep is a thread's running of the one instruction under a breakpoint, which is lifted
// meanwhile. Another thread can pass unseen just then, so that a later time counts as the next.
type singleStep struct {
	trap    lines.Trap
	address uint64
	counted probes.Call // the name that this time has got, if any
}

// take reports whether a TRAP is of the tracer's making, and then deals with it.
func (t traps) take(th *thread) (ours bool) {
	if t.lines == nil {
		return false
	}
	code := signalCode(th.id)
	if code == breakpointCode && t.atBreakpoint(th) {
		return true
	}
	// A single-step over a system call ends with the code of a breakpoint.
	endsSingleStep := th.singleStepped && (code == trapSingleStep || code == trapBreakpoint && code != breakpointCode)
	if endsSingleStep {
		blockTrapAgain(th.id)
	}
	return endsSingleStep
}

func (t traps) atBreakpoint(th *thread) (ours bool) {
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
		t.injection.signalTaken()
		return true
	}
	name, again := t.search.passLine(th, runtimes.Point{Line: *trap.Line, Strand: th.strand(), Work: th.work})
	isPartners, isPartnersPass := t.injection.passLine(th, trap.Line, t.search.phases.shuttingDown())
	aim := t.search.aim
	switch {
	case aim != nil && name == aim.Call:
		t.injection.atLine(th, t.lines, trap)
		again = isPartners
	case isPartnersPass:
		t.injection.atPartner(th, trap.Line)
		again = t.search.active && trap.Line.Location == aim.Site
	case again || isPartners || th.process.mayShare(trap):
		th.singleStep = &singleStep{trap: trap, address: address, counted: name}
		th.singleStepped = true
		return true
	}
	if again { // both threads of a pair stop at this line
		_ = t.lines.Restore(trap) // as in endSingleStep
	}
	return true
}

func (p *process) mayShare(trap lines.Trap) bool {
	if p.passes == nil {
		return false
	}
	p.passes[trap.Line]++
	return p.passes[trap.Line] < mostPasses
}

// endSingleStep puts the breakpoint back, at the thread's next stop of any kind. If a signal has
// come first, the thread will come to the line anew.
func (t traps) endSingleStep(th *thread) {
	over := th.singleStep
	if over == nil {
		return
	}
	th.singleStep = nil
	at, err := programCounter(th.id)
	trappedAgain := at == over.address+pastBreakpoint && signalCode(th.id) == breakpointCode
	if err == nil && (at == over.address || trappedAgain) && over.counted.N > 0 {
		t.search.phases.namer.Uncount(over.counted)
	}
	_ = t.lines.Restore(over.trap) // it was written a moment ago, so the process has ended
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

// guard is called at the entry of a call.
func (t traps) guard(c *call) {
	if t.lines == nil {
		return
	}
	th := c.thread
	switch args := c.info.args; {
	case c.name == "rt_sigaction" && unix.Signal(args[0]) == unix.SIGTRAP && args[1] != 0:
		t.lines.SetsTrapAction(th.process.id, peekWord(th.id, args[1]))
	case c.name == "rt_sigprocmask" && args[0] != unix.SIG_UNBLOCK && args[1] != 0:
		t.lines.Blocks(th.process.id, probes.SignalSet(peekWord(th.id, args[1])))
	}
}

// mapsCode reports whether a call loads a library, which may have lines.
func (t traps) mapsCode(c *call) bool {
	const protection, flags = 2, 3
	args := c.info.args
	return t.lines != nil && c.name == "mmap" && args[protection]&unix.PROT_EXEC != 0 && args[flags]&unix.MAP_ANONYMOUS == 0
}
