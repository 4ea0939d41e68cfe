//go:build linux

package trace

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// aimer acts at the aim's point.
type aimer struct {
	struck *thread
	rewind func() error // set between a cancelled call's entry and its exit
	hit    *probes.Hit

	held      *thread
	heldFrom  time.Duration
	heldUntil time.Duration
	spans     []probes.Span
}

func (t *Tracer) aimsAt(c *call, edge probes.Edge) bool {
	return t.Aim != nil && t.struck == nil && c.point != nil && t.Aim.Edge == edge &&
		c.point.Phase == t.Aim.Phase && c.point.Call == t.Aim.Call
}

func (t *Tracer) signals() bool { return t.Aim.Phase == probes.Running || t.Aim.Again }

// strikeAtEntry acts just before a call. A signal that is merely pending at
// the entry would interrupt the call, and so hide a lost wake-up: the handler
// has to run first. So the call is cancelled, and made again after the signal.
func (t *Tracer) strikeAtEntry(th *thread) {
	if !t.signals() {
		t.strike(th)
		return
	}
	if rewind, err := cancelCall(th.id); err == nil { // else the thread has died
		t.struck, t.rewind = th, rewind
	}
}

func (t *Tracer) strikeRewound(th *thread) {
	err := t.rewind()
	t.rewind = nil
	if err == nil {
		t.strike(th)
	}
}

func (t *Tracer) strike(th *thread) {
	t.struck, t.hit = th, &probes.Hit{PID: th.process.PID}
	if th.last != nil {
		t.hit.Last = th.last.outcome(t.Dir)
	}
	t.held, t.heldFrom = th, t.observer.Now()
	t.Fire()
	t.heldUntil = t.observer.Now() + t.Aim.Hold
}

// releaseIfDue reports whether a thread is still being held.
func (t *Tracer) releaseIfDue() bool {
	if t.held != nil && t.observer.Now() >= t.heldUntil {
		t.release()
	}
	return t.held != nil
}

func (t *Tracer) release() {
	if th := t.held; th != nil {
		t.held = nil
		t.spans = append(t.spans, probes.Span{From: t.heldFrom, To: t.observer.Now()})
		t.resume(th, 0)
	}
}
