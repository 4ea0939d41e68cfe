//go:build linux

package trace

import (
	"encoding/binary"
	"time"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// The kernel throws away a signal that a program ignores, unless the program is traced.
// Then it wakes the program, for the tracer's sake. Most calls are restarted after that,
// but those in this file fail with EINTR, which untraced they would not. So the tracer
// makes them again, with what is left of their timeout.

// timeout is where an interruptible call has its timeout.
type timeout struct {
	argument int  // 0 if it has none
	inMemory bool // the argument points to a timespec; else it is in milliseconds
}

var interruptible = map[string]*timeout{
	"epoll_wait":      {argument: 3},
	"epoll_pwait":     {argument: 3},
	"epoll_pwait2":    {argument: 3, inMemory: true},
	"rt_sigtimedwait": {argument: 2, inMemory: true},
	"io_getevents":    {argument: 4, inMemory: true},
	"semtimedop":      {argument: 3, inMemory: true},
	"semop":           {},
}

// interruptiblePicks leaves out an event loop's look with no timeout, which never sleeps.
func interruptiblePicks() (picks []seccomp.Pick) {
	for name, t := range interruptible {
		pick := seccomp.Pick{Call: name}
		if t.argument != 0 && !t.inMemory {
			pick.If = &seccomp.Test{Argument: t.argument, Is: bpf.JumpNotEqual}
		}
		picks = append(picks, pick)
	}
	return picks
}

// retryIfDisturbed is called at the exit of a call. It reports whether the call was
// interrupted only for being traced, and will be made again.
func (c *call) retryIfDisturbed() bool {
	if c.timeout == nil {
		return false
	}
	th := c.thread
	if c.retried && c.timeout.argument != 0 { // a program may count on its registers
		_ = setArgument(th.id, c.timeout.argument, c.info.args[c.timeout.argument]) // it may have died
	}
	if c.result != -int64(unix.EINTR) {
		return false
	}
	status := th.process.procs.Status(th.id)
	c.retried = status.Deliverable()&^status.Discarded() == 0 && retryCall(th.id, c.info) == nil
	return c.retried
}

// shortenTimeout is called at the entry of a call that is being made again.
func (c *call) shortenTimeout(now time.Duration) {
	if c.timeout.argument == 0 {
		return
	}
	th := c.thread
	given := c.info.args[c.timeout.argument]
	waited := now - c.began
	if !c.timeout.inMemory {
		if whole := time.Duration(int32(given)) * time.Millisecond; whole > 0 {
			left := max(0, whole-waited+time.Millisecond-1).Milliseconds()
			_ = setArgument(th.id, c.timeout.argument, uint64(left)) // it may have died
		}
		return
	}
	var whole unix.Timespec
	if _, err := binary.Decode(proc.Peek(th.id, given, make([]byte, 16)), binary.NativeEndian, &whole); err != nil {
		return // it waits for ever
	}
	// The program's own may be read-only or shared. Below the stack's red zone is free room.
	const belowRedZone = 160
	room := c.info.sp - belowRedZone
	left, _ := binary.Append(nil, binary.NativeEndian, unix.NsecToTimespec(max(0, whole.Nano()-int64(waited))))
	if whole.Nano() > 0 && proc.Poke(th.id, room, left) == nil {
		_ = setArgument(th.id, c.timeout.argument, room)
	}
}

// spareSocketCall is called when a signal is about to be delivered. A call on a socket with
// a timeout is interrupted like those above, but is too common to stop at. It can only be
// restarted from here, and with its whole timeout.
func (th *thread) spareSocketCall(signal unix.Signal) {
	name, interrupted := interruptedCall(th.id)
	if !interrupted || interruptible[name] != nil || signal == unix.SIGCONT { // STOP interrupts it untraced too
		return
	}
	if th.process.procs.Status(th.id).Discarded().Has(probes.SignalOf(int(signal))) {
		restartUnlessHandled(th.id)
	}
}
