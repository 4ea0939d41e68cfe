//go:build linux

package stacks

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/seccomp"
	"github.com/racewindow/racewindow/probes/internal/symbols"
)

// Blocked returns where each thread of a stopped process stands or, in a Go program, each
// goroutine but the runtime's own, and each thread that C code has started. Each has a Count
// of 1, and no Process or PID. Equal stacks may share their memory.
func (p *Process) Blocked(threads []Registers) []probes.Blocked {
	var all []probes.Blocked
	modules := p.Modules()
	if i := slices.IndexFunc(modules, func(m Loaded) bool { return m.Kind() == symbols.Go }); i >= 0 {
		all, threads = p.goroutines(modules[i], threads)
	}
	hasGoroutines := len(all) > 0
	for _, r := range threads {
		call, exact := p.callOf(r)
		if hasGoroutines && p.runsGo(r, exact) {
			continue // it is idle, or works for the runtime
		}
		all = append(all, probes.Blocked{Kind: probes.Thread, Count: 1, State: call, Stack: p.stack(r, exact)})
	}
	return all
}

// callOf returns the system call in which a signal has stopped a thread, or "running". It also
// returns whether the thread has yet to run the instruction at its program counter.
func (p *Process) callOf(r Registers) (name string, exact bool) {
	number, inCall := p.procs.Call(r.Thread)
	exact = !inCall
	if !inCall {
		number, inCall = r.rewoundCall(&p.memory)
	}
	switch {
	case !inCall:
		return "running", exact
	case number == unix.SYS_RESTART_SYSCALL: // an earlier stop has interrupted some wait
		return "waiting", exact
	default:
		return seccomp.Native.SyscallNumbers[number], exact
	}
}

func (p *Process) runsGo(r Registers, exact bool) bool {
	for w := p.walk(r, exact); w.next(); {
		if w.spot.isGo {
			return true
		}
	}
	return false
}
