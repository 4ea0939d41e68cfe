//go:build linux

package trace

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// aiming is how far the tracer has come with its aim. It belongs to the tracer's thread.
type aiming struct {
	reached *thread      // the thread that came to the point
	rewind  func() error // set between a cancelled call's entry and its exit
	hit     *probes.Hit  // set once the tracer has acted there

	paused      *thread // the thread that is kept at the point now
	pausedFrom  time.Duration
	pausedUntil time.Duration
	pauses      []probes.Span
}

func (t *Tracer) aimsAt(c *call, edge probes.Edge) bool {
	if t.Aim == nil || t.aim.reached != nil || c.point == nil {
		return false
	}
	return t.Aim.Edge == edge && t.Aim.Phase == c.point.Phase && t.Aim.Call == c.point.Call
}

// signals reports whether a signal is sent at the point, or the thread only paused.
func (t *Tracer) signals() bool { return t.Aim.Phase == probes.Running || t.Aim.Again }

// actAtEntry acts just before a call. A signal that is merely pending at the
// entry would interrupt the call, and so hide a lost wake-up: the handler has to
// run first. So the call is cancelled, and made again after the signal.
func (t *Tracer) actAtEntry(th *thread) {
	if !t.signals() {
		t.act(th)
		return
	}
	if rewind, err := cancelCall(th.id); err == nil { // else the thread has died
		t.aim.reached = th
		t.aim.rewind = rewind
	}
}

// actRewound acts at the exit of the cancelled call, with the thread put back before it.
func (t *Tracer) actRewound(th *thread) {
	err := t.aim.rewind()
	t.aim.rewind = nil
	if err == nil {
		t.act(th)
	}
}

// act pauses the thread, has the signal sent, and keeps it paused for the aim's hold.
func (t *Tracer) act(th *thread) {
	t.aim.reached = th
	t.aim.hit = &probes.Hit{PID: th.process.PID}
	if th.last != nil && (!t.Aim.Far || t.Aim.Edge == probes.Exit) { // else the last was not seen
		t.aim.hit.Last = th.last.outcome(t.Dir)
	}
	t.aim.paused = th
	t.aim.pausedFrom = t.observer.Now()
	t.listener.AtPoint()
	t.aim.pausedUntil = t.observer.Now() + t.Aim.Hold
}

// releaseIfDue reports whether a thread is still paused.
func (t *Tracer) releaseIfDue() bool {
	if t.aim.paused != nil && t.observer.Now() >= t.aim.pausedUntil {
		t.release()
	}
	return t.aim.paused != nil
}

func (t *Tracer) release() {
	th := t.aim.paused
	if th == nil {
		return
	}
	t.aim.paused = nil
	t.aim.pauses = append(t.aim.pauses, probes.Span{From: t.aim.pausedFrom, To: t.observer.Now()})
	t.resume(th, 0)
}
