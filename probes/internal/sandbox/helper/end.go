//go:build linux

package helper

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// End lets the helper and all in its session end by themselves for as long as patience. It
// then sends them TERM, and after the grace KILL. It returns the last signal that it sent.
func (h *Helper) End(ctx context.Context, patience, grace time.Duration) (sent probes.Signal) {
	if h.goneWithin(ctx, patience) {
		return ""
	}
	h.signalAll(unix.SIGTERM)
	if h.goneWithin(ctx, grace) {
		return "TERM"
	}
	h.signalAll(unix.SIGKILL)
	h.Wait()
	return "KILL"
}

func (h *Helper) goneWithin(ctx context.Context, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	ended, _ := h.WaitFor(ctx, limit) // a trial that is abandoned waits for nothing
	for ended && len(h.groups()) > 0 {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(time.Millisecond)
	}
	return ended
}

func (h *Helper) signalAll(signal unix.Signal) {
	for _, group := range h.groups() {
		_ = unix.Kill(-group, signal) // it may have ended just now
	}
}

// groups lists the process groups that are alive in the session that the helper leads.
func (h *Helper) groups() (groups []int) {
	for _, pid := range h.procs.PIDs() {
		status := h.procs.Status(pid)
		if status.ID("NSsid") == h.PID() && h.procs.Alive(pid) && !slices.Contains(groups, status.ID("NSpgid")) {
			groups = append(groups, status.ID("NSpgid"))
		}
	}
	return groups
}

// HasDaemons reports whether a process is alive that some helper which has ended left behind.
func (g *Group) HasDaemons() bool {
	procs := g.sandbox.Proc
	var claimed []int // sessions
	for _, h := range g.helpers {
		if !h.Ended() {
			claimed = append(claimed, h.PID())
		}
	}
	for _, spinner := range g.spinners {
		claimed = append(claimed, spinner.PID)
	}
	return slices.ContainsFunc(g.PIDs(), func(pid int) bool {
		return procs.Alive(pid) && !slices.Contains(claimed, procs.Status(pid).ID("NSsid"))
	})
}

// PIDs lists the processes of the helpers that are not beside a program, as the probe numbers them.
func (g *Group) PIDs() []int {
	if g.init == nil {
		return nil
	}
	procs := g.sandbox.Proc
	namespace := procs.Link(g.init.PID, "ns/pid")
	return slices.DeleteFunc(procs.PIDs(), func(pid int) bool {
		return pid == g.init.PID || procs.Link(pid, "ns/pid") != namespace
	})
}
