//go:build linux

package trace

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// This file decides how far a thread runs before it is stopped again.

func (t *Tracer) resume(th *thread, deliver unix.Signal) {
	how := unix.PTRACE_CONT
	switch {
	case th.over != nil:
		how = unix.PTRACE_SINGLESTEP
	case t.onErrand(th.process), t.seeksCalls() && t.steps(th), t.stepsToLine():
		how = unix.PTRACE_SYSCALL
	case th.call != nil && t.awaitsExit(th):
		how = unix.PTRACE_SYSCALL
	default:
		th.call = nil // its exit will not be seen
		th.last = nil
	}
	request(how, th.id, uintptr(deliver))
}

// seeking reports whether there are still steps to list, or a point to come to.
func (t *Tracer) seeking() bool {
	return t.launched && t.Level == probes.TraceCalls && t.injection.hit == nil
}

// seeksCalls reports whether system calls are among those.
func (t *Tracer) seeksCalls() bool {
	return t.seeking() && !t.NoCalls && (t.Aim == nil || !t.Aim.IsLine())
}

// steps reports whether the thread is to stop at every call. An aim leaves its calls to the
// filter, but for the minor ones that it counts.
func (t *Tracer) steps(th *thread) bool {
	switch {
	case t.Aim == nil, t.Aim.Stepped && t.beforePhases():
		return true
	case th.process.Lineage != t.Aim.Process:
		return false
	default:
		return t.Aim.Stepped || t.Aim.Since != "" && th.process.Since() == t.Aim.Since
	}
}

// stepsToLine reports whether calls are stopped at only to keep the pace of a profile.
func (t *Tracer) stepsToLine() bool {
	return t.seeking() && t.Aim != nil && t.Aim.IsLine() && t.Aim.Stepped && t.inSoughtPhase() != nil
}

// awaitsExit reports whether the end of the thread's call must be seen. That of a call which
// is counted must, so that its restart is not counted as another.
func (t *Tracer) awaitsExit(th *thread) bool {
	c := th.call
	if c.intent || len(c.changes) > 0 || c.timeout != nil || c.aimedAt || t.mapsCode(c) {
		return true
	}
	return t.seeksCalls() && c.class != probes.LookupCall && t.counts(th.process, c)
}

// counts reports whether a call may be counted on the way to the aim's point, or be a step
// of the profile. An exec is made under another name than its process has afterwards.
func (t *Tracer) counts(p *process, c *call) bool {
	if t.Aim == nil {
		return true
	}
	if c.name != t.Aim.Name && c.name != t.countedCall() {
		return false
	}
	return p.Lineage == t.Aim.Process || strings.HasPrefix(c.name, "execve")
}

// ignores reports whether nothing needs to be read of a call.
func (t *Tracer) ignores(p *process, c *call) bool {
	switch {
	case t.Activity, t.onErrand(p), c.class == probes.ChangeCall:
		return false
	case !t.seeksCalls(), t.inSoughtPhase() == nil:
		return true
	default:
		return !t.counts(p, c) && p.Lineage != t.Aim.Process
	}
}
