//go:build linux

package stacks

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// Blocked returns where each thread of a stopped process stands or, in a Go program, each
// goroutine but the runtime's own, and each thread that C code has started. Each has a Count
// of 1, and no Process or PID. Equal stacks may share their memory. If goroutines or Go frames are
// missing, lack says why.
func (p *Process) Blocked(threads []Registers) (all []probes.Blocked, lack error) {
	modules := p.Modules()
	threads = slices.Clone(threads)
	for i, r := range threads {
		threads[i] = p.beforeChildHandler(r)
	}
	// Each library that is written in Go has a runtime of its own, but a plugin uses the program's.
	for _, module := range modules {
		if module.Kind() != symbols.Go {
			continue
		}
		goroutines, others, err := p.goroutines(module, threads)
		if isPlugin := len(all) > 0 && errors.Is(err, errNoList); !isPlugin {
			all, threads, lack = append(all, goroutines...), others, cmp.Or(lack, err)
		}
	}
	hasGoroutines := len(all) > 0
	for _, r := range threads {
		call, exact := p.callOf(r)
		if hasGoroutines && p.runsGo(r, exact) {
			continue // it is idle, or works for the runtime
		}
		stack, _ := p.stack(r, exact) // it lacks Go frames only for a reason that is known by now
		all = append(all, probes.Blocked{Kind: probes.Thread, Count: 1, State: call, Stack: stack})
	}
	return all, lack
}

// beforeChildHandler takes back a handler of CHLD that the kernel has set up, and that has not
// begun. To stop a program's children sends it that signal, just as it is being stopped itself.
func (p *Process) beforeChildHandler(r Registers) Registers {
	w := p.walk(r, true)
	signal, _ := r.general.Get(firstArgument)
	if signal != uint64(unix.SIGCHLD) || !w.next() || w.spot.isGo || w.spot.rule == nil {
		return r
	}
	if w.region.Bias+w.spot.rule.Entry == r.pc && w.unwind() && p.memory.holds(w.pc, signalReturn) && w.unwindSignal() {
		r.pc = w.pc
		r.general = w.registers
	}
	return r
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
