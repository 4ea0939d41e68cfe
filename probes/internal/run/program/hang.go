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
)

// This file records where a program stands when its grace has run out. STOP takes the place of
// KILL, so that it does nothing more while its stacks are read. Only a JVM runs on, until it has
// printed its threads.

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

func (l *Life) lookAtHang() {
	l.pauses.mu.Lock() // or chaos would send CONT
	defer l.pauses.mu.Unlock()
	l.events.Fence(probes.Killed, "KILL", l.processes.signaller("STOP", probes.ToAll))
	l.record.Hang = &probes.Hang{}
	all := l.processes.fromOutside()
	if len(all) > mostLookedAt {
		l.record.Hang.Problem = fmt.Sprintf("only %d of its %d processes were looked at", mostLookedAt, len(all))
	}
	var blocked []probes.Blocked
	deadline := l.Now() + longestFreeze
	for _, status := range all[:min(len(all), mostLookedAt)] {
		id := status.ID("Tgid")
		s := suspect{id: id, view: stacks.Open(l.processes.outer, id, l.setting.Sandbox.Dir)}
		for _, found := range l.blockedIn(s, deadline) {
			found.Process = status.Field("Name")
			found.PID = status.InnerID("NSpid")
			blocked = append(blocked, found)
		}
	}
	l.record.Hang.Blocked, l.record.Hang.Omitted = stacks.Fold(blocked)
}

func (l *Life) blockedIn(s suspect, deadline time.Duration) []probes.Blocked {
	threads, unread := l.registersOf(s.id, deadline)
	native := s.view.Blocked(threads)
	if l.record.Hang.Dump == nil && l.dumpsThreads(s) {
		dump := l.threadDump(s)
		l.record.Hang.Dump = dump[:min(len(dump), mostDumpLines)]
		if blocked := stacks.FromThreadDump(dump); len(blocked) > 0 {
			return blocked
		}
		l.record.Hang.Problem = "the JVM printed no thread dump to its standard output"
	}
	if unread > 0 {
		l.record.Hang.Problem = "some threads could not be read: they did not stop, or ptrace is forbidden"
	}
	return native
}

// registersOf waits for the threads of a process to stop. It also returns how many it could not read.
func (l *Life) registersOf(pid int, deadline time.Duration) (threads []stacks.Registers, unread int) {
	read := readStopped
	if l.tracer != nil {
		read = l.tracer.RegistersOf
	}
	// If one of them cannot be let go, the end of this thread does that.
	done := make(chan struct{})
	l.setting.Sandbox.Go(func() {
		defer close(done)
		for _, tid := range l.processes.outer.Threads(pid) {
			for ; !l.hasEnded(tid); l.sleepALittle() {
				if l.isStopped(tid) {
					if registers, ok := read(tid); ok {
						threads = append(threads, registers)
						break
					}
				}
				if l.Now() > deadline {
					unread++
					break
				}
			}
		}
	})
	<-done
	return threads, unread
}

func (l *Life) stateOf(tid int) string { return l.processes.outer.Status(tid).Field("State") }

func (l *Life) hasEnded(tid int) bool {
	state := l.stateOf(tid)
	return state == "" || state[0] == 'Z' || state[0] == 'X'
}

func (l *Life) isStopped(tid int) bool { return strings.Contains(l.stateOf(tid), "stop") }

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
func (l *Life) dumpsThreads(s suspect) bool {
	isJVM := slices.ContainsFunc(s.view.Modules(), func(m stacks.Loaded) bool { return m.Kind() == symbols.JVM })
	process := l.processes.outer.Describe(s.id)
	return isJVM && process != nil && process.Handled.Has("QUIT")
}

func (l *Life) threadDump(s suspect) (lines []string) {
	defer l.events.Mute()()
	defer unix.Kill(s.id, unix.SIGSTOP) //nolint:errcheck // it may have ended
	for _, signal := range []unix.Signal{unix.SIGQUIT, unix.SIGCONT} {
		_ = unix.Kill(s.id, signal) // it is stopped, and so has not ended
	}
	for began := l.Now(); l.Now()-began < dumpEnds && !l.hasEnded(s.id); l.sleepALittle() {
		lines = l.events.Dump()
		// Its account of the heap comes after the threads and any deadlock.
		if end := slices.Index(lines, "Heap"); end >= 0 {
			return lines[:end]
		}
		if len(lines) == 0 && l.Now()-began > dumpBegins {
			break
		}
	}
	return lines
}
