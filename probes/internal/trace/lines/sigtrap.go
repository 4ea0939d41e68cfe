//go:build linux

package lines

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// A breakpoint raises TRAP, which the tracer takes away again. But if that thread blocks TRAP,
// or its process ignores it, the kernel first unblocks it and resets its action. So a process
// that has a use for TRAP gets no breakpoints. Go's runtime handles it in every program, and
// blocks it only where there are none.

const usesTrap = "it uses SIGTRAP, which a breakpoint would disturb"

// The handlers of a struct sigaction that are none.
const (
	defaultAction = 0
	ignoreAction  = 1
)

// faults are blocked only along with all other signals. To block TRAP so is no use of it.
var faults = []probes.Signal{"ILL", "BUS", "FPE", "SEGV"}

// BlocksAll reports whether a mask is one that blocks all that it can.
func BlocksAll(mask probes.SignalSet) bool {
	return !slices.ContainsFunc(faults, func(signal probes.Signal) bool { return !mask.Has(signal) })
}

func (p *process) isGo() bool { return len(p.modules) > 0 && p.modules[0].Kind() == symbols.Go }

func (b *Breakpoints) usesTrap(p *process) bool {
	for _, tid := range b.procs.Threads(p.id) {
		now := b.procs.Describe(tid)
		if now == nil {
			continue
		}
		singledOut := now.Blocked.Has("TRAP") && !BlocksAll(now.Blocked)
		if now.Ignored.Has("TRAP") || !p.isGo() && (now.Handled.Has("TRAP") || singledOut) {
			return true
		}
	}
	return false
}

// SetsTrapAction is told of a process that is about to give TRAP a handler.
func (b *Breakpoints) SetsTrapAction(pid int, handler uint64) {
	b.refuseIf(pid, func(p *process) bool {
		return handler == ignoreAction || handler != defaultAction && !p.isGo()
	})
}

// Blocks is told of a process that is about to block some signals, or to wait for them.
func (b *Breakpoints) Blocks(pid int, mask probes.SignalSet) {
	if mask.Has("TRAP") && !BlocksAll(mask) {
		b.refuseIf(pid, func(p *process) bool { return !p.isGo() })
	}
}

func (b *Breakpoints) refuseIf(pid int, uses func(*process) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.processes[pid]
	if p == nil || p.refused || !b.begun {
		return
	}
	if b.look(p); len(p.modules) > 0 && uses(p) {
		b.refuse(p, usesTrap)
	}
}

// refuse takes all breakpoints out of a process, those that it has inherited too.
func (b *Breakpoints) refuse(p *process, why string) {
	p.refused = true
	b.withdrawn[p.lineage] = true
	b.noLines[p.lineage] = why
	for _, m := range p.modules {
		_ = b.erase(p, m, addressesOf(m.table.Lines)) // one that stays is lifted when it is met
	}
}
