//go:build linux

package program

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// This file records where a program stands when its grace has run out. STOP takes the place of
// KILL, so that it does nothing more while its stacks are read. Only a JVM runs on, until it has
// printed its threads, and so does an interpreter with an agent, until that has answered.

const (
	mostLookedAt  = 50 // processes
	longestFreeze = 200 * time.Millisecond
	// A JVM has this long to begin its dump, and this long to end it.
	dumpBegins    = 500 * time.Millisecond
	dumpEnds      = 2 * time.Second
	mostDumpLines = 400
)

// suspect is one process of a program that hangs.
type suspect struct {
	id   int // as the probe numbers it
	view *stacks.Process
}

// hangReader reads one life, which chaos must not thaw meanwhile.
type hangReader struct {
	events    *observe.Life
	processes *processes
	sandbox   *isolate.Sandbox
	hang      probes.Hang
	problems  []string
}

// note adds a reason why not all could be read.
func (h *hangReader) note(problem string) {
	if !slices.Contains(h.problems, problem) {
		h.problems = append(h.problems, problem)
	}
}

func (h *hangReader) read() *probes.Hang {
	h.events.Fence(probes.Killed, "KILL", h.processes.signaller("STOP", probes.ToAll))
	all := h.processes.fromOutside()
	if len(all) > mostLookedAt {
		h.note(fmt.Sprintf("only %d of its %d processes were looked at", mostLookedAt, len(all)))
	}
	var blocked []probes.Blocked
	deadline := h.events.Now() + longestFreeze
	for _, status := range all[:min(len(all), mostLookedAt)] {
		id := status.ID("Tgid")
		s := suspect{id: id, view: stacks.Open(h.processes.outer, id, h.sandbox.Dir)}
		for _, found := range h.blockedIn(s, deadline) {
			found.Process = status.Field("Name")
			found.PID = status.InnerID("NSpid")
			blocked = append(blocked, found)
		}
	}
	h.hang.Blocked, h.hang.Omitted = stacks.Fold(blocked)
	h.hang.Problem = strings.Join(h.problems, "; ")
	return &h.hang
}

func (h *hangReader) blockedIn(s suspect, deadline time.Duration) []probes.Blocked {
	threads, unread := h.registersOf(s.id, deadline)
	native, lack := s.view.Blocked(threads)
	if lack != nil {
		h.note(lack.Error())
	}
	if h.hang.Dump == nil && h.dumpsThreads(s) {
		dump := h.threadDump(s)
		h.hang.Dump = dump[:min(len(dump), mostDumpLines)]
		if blocked := stacks.FromThreadDump(dump); len(blocked) > 0 {
			h.hang.WantsAgent = h.hang.WantsAgent || slices.ContainsFunc(blocked, func(b probes.Blocked) bool {
				return b.HeldBy == "" && strings.Contains(b.WaitsFor, ".locks.")
			})
			return blocked
		}
		h.note("the JVM printed no thread dump to its standard output")
	}
	if told := h.askAgent(s, native); len(told) > 0 {
		return told
	}
	if unread > 0 {
		h.note("some threads could not be read: they did not stop, ptrace is forbidden, or the program is a 32-bit one")
	}
	return native
}

// askAgent returns nothing if the process has none, or that does not answer.
func (h *hangReader) askAgent(s suspect, native []probes.Blocked) []probes.Blocked {
	var answer <-chan []probes.Blocked
	if h.processes.tracer != nil {
		answer = h.processes.tracer.AskHang(s.id)
	}
	if process := h.processes.outer.Describe(s.id); answer == nil || process == nil || !process.Handled.Has(runtimes.HangSignal) {
		h.hang.WantsAgent = h.hang.WantsAgent || hidesWaits(s, native)
		return nil
	}
	defer h.thaw(s, unix.Signal(runtimes.HangSignal.Number()))()
	select {
	case told := <-answer:
		return told
	case <-time.After(dumpBegins):
		h.note("it could not be asked what it waits for, as its main thread is busy, or is blocked outside its event loop")
		return nil
	}
}

// hidesWaits reports whether a process is an interpreter whose threads do not show what its script waits for.
func hidesWaits(s suspect, native []probes.Blocked) bool {
	modules := s.view.Modules()
	has := func(fits func(probes.Frame) bool) bool {
		return slices.ContainsFunc(native, func(b probes.Blocked) bool { return slices.ContainsFunc(b.Stack, fits) })
	}
	switch {
	case len(modules) == 0:
		return false
	case modules[0].Kind() == symbols.Python:
		return has(func(f probes.Frame) bool { return strings.Contains(f.File, "/asyncio/") }) ||
			!has(func(f probes.Frame) bool { return f.Line > 0 && f.Module == "" && f.Origin != probes.Standard })
	default:
		return modules[0].Kind() == symbols.Node
	}
}

// thaw sends a stopped process a signal, and lets it run with its output unheard until freeze is called.
func (h *hangReader) thaw(s suspect, signal unix.Signal) (freeze func()) {
	unmute := h.events.Mute()
	for _, signal := range []unix.Signal{signal, unix.SIGCONT} {
		_ = unix.Kill(s.id, signal) // it is stopped, and so has not ended
	}
	return func() {
		_ = unix.Kill(s.id, unix.SIGSTOP) // it may have ended
		unmute()
	}
}

// registersOf waits for the threads of a process to stop. It also returns how many it could not read.
func (h *hangReader) registersOf(pid int, deadline time.Duration) (threads []stacks.Registers, unread int) {
	read := readStopped
	if h.processes.tracer != nil {
		read = h.processes.tracer.RegistersOf
	}
	// If one of them cannot be let go, the end of this thread does that.
	done := make(chan struct{})
	h.sandbox.Go(func() {
		defer close(done)
		for _, tid := range h.processes.outer.Threads(pid) {
			for ; !h.hasEnded(tid); sleepALittle(h.events) {
				if h.isStopped(tid) {
					if registers, ok := read(tid); ok {
						threads = append(threads, registers)
						break
					}
				}
				if h.events.Now() > deadline {
					unread++
					break
				}
			}
		}
	})
	<-done
	return threads, unread
}

func (h *hangReader) stateOf(tid int) string { return h.processes.outer.Status(tid).Field("State") }

func (h *hangReader) hasEnded(tid int) bool {
	state := h.stateOf(tid)
	return state == "" || state[0] == 'Z' || state[0] == 'X'
}

func (h *hangReader) isStopped(tid int) bool { return strings.Contains(h.stateOf(tid), "stop") }

// readStopped traces a thread that STOP has stopped, for as long as it takes to read it.
func readStopped(tid int) (registers stacks.Registers, ok bool) {
	if unix.PtraceSeize(tid) != nil {
		return stacks.Registers{}, false
	}
	registers, err := stacks.RegistersOf(tid)
	_ = unix.PtraceDetach(tid) // it stays stopped
	return registers, err == nil
}

// dumpsThreads reports whether the process is a JVM that has a handler for QUIT.
func (h *hangReader) dumpsThreads(s suspect) bool {
	isJVM := slices.ContainsFunc(s.view.Modules(), func(m stacks.Loaded) bool { return m.Kind() == symbols.JVM })
	process := h.processes.outer.Describe(s.id)
	return isJVM && process != nil && process.Handled.Has("QUIT")
}

func (h *hangReader) threadDump(s suspect) (lines []string) {
	defer h.thaw(s, unix.SIGQUIT)()
	for began := h.events.Now(); h.events.Now()-began < dumpEnds && !h.hasEnded(s.id); sleepALittle(h.events) {
		lines = h.events.Dump()
		// Its account of the heap comes after the threads and any deadlock.
		if end := slices.Index(lines, "Heap"); end >= 0 {
			return lines[:end]
		}
		if len(lines) == 0 && h.events.Now()-began > dumpBegins {
			break
		}
	}
	return lines
}
