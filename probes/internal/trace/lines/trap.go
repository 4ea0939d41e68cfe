//go:build linux

package lines

import (
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// Trap is a breakpoint that a thread has come to.
type Trap struct {
	Line *symbols.Line // nil for that of [Breakpoints.SetAtHandler]

	process *process
	module  module
	address uint64 // in the module
}

// At returns the breakpoint at an address of a process, if one can be there.
func (b *Breakpoints) At(pid int, address uint64) (trap Trap, ours bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.processes[pid]
	if p == nil || !b.begun {
		return Trap{}, false
	}
	if trap, ours = p.trapAt(address); !ours { // a child has not been looked at
		b.look(p)
		trap, ours = p.trapAt(address)
	}
	return trap, ours
}

func (p *process) trapAt(address uint64) (trap Trap, ours bool) {
	for _, m := range p.modules {
		trap = Trap{process: p, module: m, address: address - m.Bias}
		if i, found := m.table.At(trap.address); found {
			trap.Line = &m.table.Lines[i]
			return trap, true
		}
		if address == p.handler && m.Kind() == symbols.Go {
			return trap, true
		}
	}
	return Trap{}, false
}

// Lift takes a breakpoint out, so that its instruction can run.
func (b *Breakpoints) Lift(trap Trap) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.erase(trap.process, trap.module, []uint64{trap.address})
}

// Restore puts it back.
func (b *Breakpoints) Restore(trap Trap) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := trap.process; p.refused || b.processes[p.id] != p { // it may run another program by now
		return nil
	}
	return b.write(trap.process, trap.module, []uint64{trap.address})
}

// takesSignals is where a Go program hands a signal to its own code. A goroutine runs it.
const takesSignals = "os/signal.process"

// SetAtHandler sets a breakpoint that shows a Go program taking a signal, and so that its
// goroutines can run. It reports false for a program that takes none so.
func (b *Breakpoints) SetAtHandler(at Trap) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	address, found := at.module.Symbol(takesSignals)
	if !found || at.module.Kind() != symbols.Go {
		return false
	}
	at.process.handler = address + at.module.Bias
	return b.write(at.process, at.module, []uint64{address}) == nil
}
