//go:build linux

package trace

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// The kernel's private errnos for a call that it may restart.
const (
	firstRestart = 512
	lastRestart  = 516
)

// pollWait is how long a thread that has begun to listen is kept for the poll to see that.
const pollWait = 10 * time.Millisecond

// call is one system call of one thread.
type call struct {
	shape
	info    syscallInfo
	name    string
	detail  string // its subject, as the program gave it
	target  string // the absolute path, where that is needed
	result  int64
	changes []change
	intent  bool // the observer was told of it, and must be told of its end

	began   time.Duration
	timeout *timeout // set if an ignored signal can interrupt it
	remade  bool     // one did

	peer    string // set once a call on a socket has been read
	message []byte

	beforeReady bool         // a change made before the phases began
	counted     bool         // it was offered to the namer, within a phase
	aimedAt     bool         // one of its edges is the aim's point
	step        *probes.Step // set if it is in the profile
}

func (t *Tracer) atCall(th *thread) {
	info, ok := callAt(th.id)
	switch {
	case !ok:
	case info.op == unix.PTRACE_SYSCALL_INFO_EXIT:
		if th.call != nil {
			t.leave(th, int64(info.value))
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
		if th.call.remade {
			t.shortenTimeout(th, th.call)
		}
		t.tellIntent(th)
		return
	}
	th.call = t.newCall(name, info)
	t.guardBreakpoints(th, th.call)
	th.call.changes = t.changesOf(th, th.call)
	if t.ignores(th.process, th.call) {
		return
	}
	t.readSubject(th, th.call)
	if t.seeksCalls() && name != "rt_sigreturn" && name != "restart_syscall" {
		t.nameStep(th, th.call)
		if t.aimsAt(th.call, probes.Entry) {
			t.actAtEntry(th)
			if t.injection.rewind != nil {
				return // the call will not be made now
			}
		}
	}
	t.tellIntent(th)
}

// restarts reports whether the thread is making its interrupted call again.
func (th *thread) restarts(name string, info syscallInfo) bool {
	c := th.interrupted
	if c == nil {
		return false
	}
	return name == "restart_syscall" || name == c.name && info.sp == c.info.sp
}

// tellIntent tells the observer of the call that the thread is entering, if the
// events of that call must be taken before the thread goes on.
func (t *Tracer) tellIntent(th *thread) {
	c := th.call
	// Until ready, every change is taken at once, so that steps count from exactly there.
	c.beforeReady = t.seeking() && t.beforePhases() && c.class == probes.ChangeCall
	mayMark := t.attributes(c.action)
	mayCarry := t.Activity && c.action == probes.Wrote
	c.intent = c.beforeReady || mayMark || mayCarry || c.folder && t.Folders
	if !c.intent {
		return
	}
	intent := observe.Intent{Actor: th.process.Actor, Path: t.resolve(th, c)}
	if mayMark && c.action == probes.Wrote {
		const mostRead = 8192
		intent.Data = written(th.id, c, mostRead)
	}
	t.observer.Enter(th.id, intent)
}

func (t *Tracer) leave(th *thread, result int64) {
	c := th.call
	c.result = result
	th.call = nil
	if t.injection.rewind != nil && th == t.injection.reached {
		t.actRewound(th)
		return
	}
	if c.intent {
		events := t.observer.Leave(th.id)
		th.process.noteMarkers(events)
		if t.Activity && c.action == probes.Wrote {
			t.noteCarrier(th, c, events)
		}
		t.checkReady(th, c)
	}
	if t.mapsCode(c) {
		t.lines.Mapped(th.process.id)
	}
	t.followErrand(th, c)
	if t.remakeIfDisturbed(th, c) || -result >= firstRestart && -result <= lastRestart {
		th.interrupted = c
		return
	}
	if c.step != nil {
		c.step.Returned = true
		c.step.Brief = c.step.IsSharedWait() && c.name == "futex" && t.observer.Now()-c.began <= longRuntimeWait
	}
	t.noteCall(th, c)
	t.noteChanges(c)
	ofTheRuntime := c.name == "rt_sigreturn" || c.noise && th.process.Threaded
	if !ofTheRuntime {
		th.last = c
	}
	if t.aimsAt(c, probes.Exit) {
		t.act(th)
	}
}

// checkReady sees whether the call made the program ready. If so, its exit is the
// first point.
func (t *Tracer) checkReady(th *thread, c *call) {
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
	if !c.beforeReady || c.counted || !t.seeksCalls() {
		return
	}
	t.nameStep(th, c)
	if c.step != nil {
		c.step.ExitOnly = true
	}
}
