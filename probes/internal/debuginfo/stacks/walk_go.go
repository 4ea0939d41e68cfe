//go:build linux

package stacks

import (
	"strings"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"
)

// goRole says how the caller of a Go function is found. For all but a few that are written in
// assembly, the size of the frame tells.
type goRole int

const (
	ordinary    goRole = iota
	outermost          // it has no caller, or has moved the stack pointer to where none can be found
	injected           // a signal handler has made it seem called, from any instruction
	systemStack        // it runs the runtime's code on the thread's own stack
	stackGrowth        // it does so in a function's prologue
	cgoCall            // it runs C code there
	vdsoCall           // it runs the vDSO there
	signalEntry        // the kernel has called it, for a signal
	signalExit         // that one returns to it
	vforkPopped        // it holds its return address in a register, since the child shares its stack
)

var goRoles = map[string]goRole{
	// The table does not always mark these. A new thread begins in the first, and the second may
	// keep its return address in a register.
	"runtime.clone":  outermost,
	"racecallatomic": outermost,
	// It switches stacks, but leaves a frame that can be followed on each.
	"runtime.cgocallback": ordinary,

	"runtime.sigtramp":             signalEntry,
	"runtime.sigreturn":            signalExit,
	"runtime.sigreturn__sigaction": signalExit,

	"runtime.asyncPreempt": injected,
	"runtime.sigpanic":     injected,
	"runtime.systemstack":  systemStack,
	"runtime.morestack":    stackGrowth,
	"runtime.asmcgocall":   cgoCall,

	"runtime.nanotime1":   vdsoCall,
	"runtime.walltime":    vdsoCall,
	"runtime.vgetrandom1": vdsoCall,
	"time.now":            vdsoCall,
}

// goVfork is the one function whose frame has a negative size, which the table gives as none.
const goVfork = "syscall.rawVforkSyscall"

// goRoleOf takes whether the table says that a stack ends at the function. So one that a new
// release brings gets no caller that is a guess.
func goRoleOf(function string, endsStack bool) goRole {
	role, known := goRoles[strings.TrimSuffix(function, ".abi0")]
	if !known && endsStack {
		return outermost
	}
	return role
}

func (w *walk) unwindGo() (ok bool) {
	switch w.spot.role {
	case outermost:
		return false
	case systemStack, stackGrowth, cgoCall, vdsoCall:
		return w.leaveSystemStack()
	case signalEntry:
		return w.popGoFrame(w.sp()) && w.leaveGoHandler()
	case signalExit:
		return w.leaveGoHandler()
	case vforkPopped:
		w.exact = false
		w.pc, ok = w.registers.Get(goSpareRegister)
		return ok
	}
	return w.popGoFrame(w.sp())
}

// leaveGoHandler goes on in the code that a signal has interrupted.
func (w *walk) leaveGoHandler() (ok bool) {
	return !w.staysOnSystemStack && w.isAtSignalReturn() && w.unwindSignal()
}

// popGoFrame goes to the caller of the frame that begins at sp.
func (w *walk) popGoFrame(sp uint64) (ok bool) {
	memory := &w.process.memory
	size := w.spot.frameSize
	switch {
	case !hasLinkRegister:
		w.pc, ok = memory.Word(sp + size)
		size += wordSize
	case size == 0:
		w.pc, ok = w.registers.Get(linkRegister)
	default:
		w.pc, ok = memory.Word(sp)
	}
	w.setGoRegisters(sp + size)
	w.exact = w.spot.role == injected
	if w.exact && hasLinkRegister {
		// The handler has pushed the link register of the function that it interrupted.
		const pushed = 2 * wordSize
		w.registers.Set(linkRegister, memory.word(sp+size))
		w.registers.Set(stackPointer, sp+size+pushed)
	}
	return ok
}

// setGoRegisters leaves only those that are known in a caller: Go's functions save no others.
func (w *walk) setGoRegisters(sp uint64) {
	g, known := w.registers.Get(goroutineRegister)
	w.registers = cfi.Registers{}
	w.registers.Set(stackPointer, sp)
	if known {
		w.registers.Set(goroutineRegister, g)
	}
}

// leaveSystemStack goes on in the goroutine that the thread is running. Each way there has left
// its place somewhere else, and what the other ways left is stale.
func (w *walk) leaveSystemStack() (ok bool) {
	current, _ := w.registers.Get(goroutineRegister)
	rt, err := w.process.goRuntime(w.region.Loaded)
	if err != nil {
		w.lack = err
		return false
	}
	g, found := rt.runningOn(current)
	role := w.spot.role
	switch {
	case !found:
		return false
	case g.hasOnStack(w.sp()): // it has not switched yet, or has switched back
		return w.popGoFrame(w.sp())
	case role == vdsoCall:
		sp, _ := w.registers.Get(goSpareRegister)
		return g.hasOnStack(sp) && w.popGoFrame(sp)
	case role == cgoCall:
		return w.enter(g, g.inCall)
	case w.staysOnSystemStack:
		return false
	case role == systemStack && g.inCall.sp != 0:
		return w.enter(g, g.inCall)
	default:
		return w.enter(g, g.parked)
	}
}

// enter goes to a place that the runtime has saved for a goroutine.
func (w *walk) enter(g goroutine, at savedPlace) (ok bool) {
	w.pc = at.pc
	w.setGoRegisters(at.sp)
	if at.link != 0 {
		w.registers.Set(linkRegister, at.link)
	}
	// Mostly it follows a call. But a new goroutine is at the entry of its function, and one that
	// has lent its thread to the runtime seems to be just past the prologue of systemstack_switch.
	w.exact = true
	if r := w.process.regionAt(at.pc); r != nil && r.code != nil {
		function := r.spotAt(at.pc).function()
		isEntry := function != r.spotAt(at.pc-1).function()
		w.exact = isEntry || strings.HasPrefix(function, "runtime.systemstack_switch")
	}
	return g.hasOnStack(at.sp)
}
