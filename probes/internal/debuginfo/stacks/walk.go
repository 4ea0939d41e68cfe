//go:build linux

package stacks

import "github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"

// maxDepth ends the walk of a stack that is very deep, or that garbage has made a circle of.
const maxDepth = 1024

// walk goes from a frame to its callers, through Go and native code alike. It goes only by
// the tables that the compiler made, and ends where there are none: frame pointers and scans of
// the stack can give a frame that is not there.
//
//	for w := p.walk(r, false); w.next(); { use(w.spot) }
type walk struct {
	process   *Process
	pc        uint64
	registers cfi.Registers
	// exact is whether the instruction at pc is the frame's own. Else pc follows a call, and
	// may be in the next line or function.
	exact bool
	// staysOnSystemStack keeps it from going on into the goroutine for which Go's runtime works.
	staysOnSystemStack bool

	depth  int
	region *region
	spot   *spot
	lack   error // set if it has ended because the records of Go's runtime cannot be read
}

func (p *Process) walk(r Registers, exact bool) *walk {
	return &walk{process: p, pc: r.pc, registers: r.general, exact: exact}
}

// next goes to the innermost frame, and then to each caller.
func (w *walk) next() bool {
	if w.depth == maxDepth || w.depth > 0 && !w.unwind() {
		return false
	}
	w.depth++
	w.pc &= codeAddressMask
	address := w.address()
	if w.region == nil || address < w.region.Start || address >= w.region.End {
		w.region = w.process.regionAt(address)
	}
	if w.region == nil || w.region.code == nil {
		return false
	}
	w.spot = w.region.spotAt(address)
	return true
}

// address returns one within the frame's instruction.
func (w *walk) address() uint64 {
	if w.exact {
		return w.pc
	}
	return w.pc - 1
}

func (w *walk) sp() uint64 {
	sp, _ := w.registers.Get(stackPointer)
	return sp
}

func (w *walk) unwind() (ok bool) {
	if w.spot.isGo {
		return w.unwindGo() && w.pc != 0
	}
	return w.unwindNative() && w.pc != 0
}

func (w *walk) unwindNative() (ok bool) {
	rule := w.spot.rule
	memory := &w.process.memory
	// The trampolines of musl and of arm64's vDSO have no rule, or one that leaves out registers.
	if (rule == nil || rule.Signal || hasLinkRegister && w.region.Module == nil) && w.isAtSignalReturn() {
		return w.unwindSignal()
	}
	if rule == nil {
		return false
	}
	pc, sp := w.pc, w.sp()
	if w.pc, ok = rule.Unwind(&w.registers, stackPointer, memory); !ok {
		return false
	}
	w.exact = rule.Signal
	// A handler may have a stack of its own. Any other caller's frame lies further up.
	return rule.Signal || w.sp() > sp || w.sp() == sp && w.pc != pc
}

func (w *walk) isAtSignalReturn() bool {
	memory := &w.process.memory
	isInCall := w.depth == 1 && !w.exact
	return memory.holds(w.pc, signalReturn) ||
		isInCall && memory.holds(w.pc-uint64(len(signalReturn)), signalReturn)
}

// unwindSignal takes the registers that the kernel saved when it called the handler.
func (w *walk) unwindSignal() (ok bool) {
	memory := &w.process.memory
	address := w.sp() + signalContext
	for _, register := range signalRegisters {
		value, ok := memory.Word(address)
		if !ok {
			return false
		}
		w.registers.Set(register, value)
		address += wordSize
	}
	w.exact = true
	w.pc, ok = memory.Word(address)
	return ok
}
