//go:build linux

package trace

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// This file takes a thread through the entry and the exit of a system call.

// The kernel's private errnos for a call that it may restart.
const (
	firstRestart = 512
	lastRestart  = 516
)

// pollWait is how long a thread that has begun to listen is kept for the poll to see that.
const pollWait = 10 * time.Millisecond

func (t *Tracer) atCall(th *thread) {
	info, ok := callAt(th.id)
	switch {
	case !ok:
	case info.op == unix.PTRACE_SYSCALL_INFO_EXIT:
		if th.call != nil {
			t.leave(th.call, int64(info.value))
		}
	case th.call != nil: // a seccomp stop can follow an entry stop
	case info.arch == uint32(seccomp.Native.ID):
		t.enter(th, info)
	}
}

func (t *Tracer) enter(th *thread, info syscallInfo) {
	name := seccomp.Native.SyscallNumbers[int(info.value)]
	if th.restarts(name, info) { // a restart is not a new step
		th.call = th.interrupted
		th.interrupted = nil
		if th.call.retried {
			th.call.shortenTimeout(t.observer.Now())
		}
		t.tellIntent(th.call)
		return
	}
	c := newCall(th, name, info, t.observer.Now())
	th.call = c
	if g := th.process.guest; g != nil && !g.enter(c) || th.diversion != nil {
		return
	}
	if t.keepsChildren() {
		keepTraced(c)
	}
	t.traps.guard(c)
	if name == "exit_group" {
		t.injection.atProcessExit(th)
	}
	if name == "io_uring_enter" && t.Profile != "" && !t.profile.usesRing {
		t.profile.usesRing = th.actsThroughRing()
	}
	if t.Files != nil && t.launched {
		c.changes = changesOf(c, t.Files)
	}
	if !t.Activity && th.process.waits == nil && c.class != probes.ChangeCall && t.search.ignores(c) {
		t.enterDisk(c)
		return
	}
	c.readSubject()
	if t.search.seeksCalls() && name != "rt_sigreturn" && name != "restart_syscall" {
		t.search.nameCall(c)
		if cancelled := t.injection.atEntry(c); cancelled {
			return
		}
	}
	t.enterDisk(c)
	t.tellIntent(c)
}

// tellIntent tells the observer of the call that the thread is entering, if the
// events of that call must be taken before the thread goes on.
func (t *Tracer) tellIntent(c *call) {
	// Until ready, every change is taken at once, so that steps count from exactly there.
	c.beforeReady = t.search.active && !t.phases.begun() && c.class == probes.ChangeCall
	mayMark := t.attributes(c.action)
	mayCarry := t.Activity && c.action == probes.Wrote
	c.intent = c.beforeReady || mayMark || mayCarry || c.folder && t.Folders
	if !c.intent {
		return
	}
	intent := observe.Intent{Actor: c.thread.process.Actor, Path: c.resolve()}
	if mayMark && c.action == probes.Wrote {
		const mostRead = 8192
		intent.Data = c.written(mostRead)
	}
	t.observer.Enter(c.thread.id, intent)
}

func (t *Tracer) leave(c *call, result int64) {
	th := c.thread
	c.result = result
	th.call = nil
	c.leaveDisk()
	if c.isOurs {
		th.process.guest.leave(c)
	}
	if c.isOurs || th.diversion != nil || t.injection.rewindIfCancelled(th) {
		return
	}
	if c.intent {
		events := t.observer.Leave(th.id)
		th.process.noteMarkers(events)
		if t.Activity && c.action == probes.Wrote {
			t.activity.noteCarrier(c, events)
		}
		t.checkReady(c)
	}
	if t.traps.mapsCode(c) {
		t.lines.Mapped(th.process.id)
	}
	th.process.detectWait(c, t.observer.Now)
	if c.retryIfDisturbed() || -result >= firstRestart && -result <= lastRestart {
		th.interrupted = c
		return
	}
	if c.step != nil {
		c.step.Returned = true
		c.step.Brief = c.step.IsSharedWait() && c.name == "futex" && t.observer.Now()-c.began <= longRuntimeWait
	}
	if t.Activity {
		t.activity.noteCall(c, th.id == t.root)
	}
	tellChanges(c, t.Files)
	ofTheRuntime := c.name == "rt_sigreturn" || c.noise && th.process.Threaded
	if !ofTheRuntime {
		th.last = c
	}
	t.injection.atExit(c)
}

// checkReady sees whether the call made the program ready. If so, its exit is the
// first point.
func (t *Tracer) checkReady(c *call) {
	ready := t.observer.Seen(probes.Ready)
	if ready == nil {
		return
	}
	if t.Listens && c.beforeReady && c.name == "listen" { // the poll finds out whether it is that port
		select {
		case <-ready.Done():
		case <-time.After(pollWait):
		}
	}
	if !ready.IsSet() {
		return
	}
	t.listener.Ready()
	if !c.beforeReady || c.counted || !t.search.seeksCalls() {
		return
	}
	t.search.nameCall(c)
	if c.step != nil {
		c.step.ExitOnly = true
	}
}
