//go:build linux

package trace

import (
	"cmp"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/trace/disk"
)

// This file tells the trial's disk of the calls that bear on it, and does to them what that says.

func (o Options) diskPicks() []seccomp.Pick {
	if o.Disk == nil {
		return nil
	}
	return append(disk.Picks(), seccomp.Pick{Call: "io_uring_enter"}, seccomp.Pick{Call: "exit_group"})
}

// enterDisk comes once a call is sure to be made.
func (t *Tracer) enterDisk(c *call) {
	th := c.thread
	switch {
	case t.Disk == nil || !t.launched:
		return
	case c.name == "io_uring_enter" && th.actsThroughRing():
		t.Disk.GiveUp(disk.ThroughRing)
	case c.name == "exit_group" && th.process.id == t.root && t.Disk.HoldsEnd && !t.phases.shuttingDown():
		t.listener.AtPoint()
	}
	told := disk.Call{Thread: th.id, Name: c.name, Args: c.info.args, Where: func() probes.Frame {
		stack, _ := th.stack(false) // a call is told of without its place, too
		return callerOf(stack)
	}}
	if c.disk = t.Disk.Enter(told); c.disk.Hold {
		t.listener.AtPoint()
		c.disk = t.Disk.Enter(told)
	}
	if c.disk.OnDisk {
		t.profile.markOnDisk(cmp.Or(c.step, c.unlisted), c.step == nil)
	}
	// The thread may have died.
	if c.disk.Refuse {
		_, _ = cancelCall(th.id)
	} else if c.disk.Count > 0 {
		_ = setArgument(th.id, disk.CountArgument, c.disk.Count)
	}
}

func (c *call) awaitsDisk() bool { return c.disk.Done != nil || c.disk.Refuse || c.disk.Count > 0 }

// leaveDisk is called once for each call that awaits it, also if its thread has died in it.
func (c *call) leaveDisk() {
	switch effect := c.disk; {
	case effect.Refuse:
		c.result = -int64(unix.ENOSPC)
		_ = setResult(c.thread.id, c.result)
	case effect.Count > 0: // the program may count on finding it there
		_ = setArgument(c.thread.id, disk.CountArgument, c.info.args[disk.CountArgument])
	case effect.Done != nil:
		effect.Done(c.result < 0)
	}
	c.disk = disk.Effect{}
}

// checkWidth gives up on a program whose calls have other numbers, and so pass the filter.
func (t *Tracer) checkWidth(th *thread) {
	if t.Disk == nil {
		return
	}
	if info, isAlive := callAt(th.id); isAlive && info.arch != uint32(seccomp.Native.ID) {
		t.Disk.GiveUp("the target runs a program of 32 bits")
	}
}
