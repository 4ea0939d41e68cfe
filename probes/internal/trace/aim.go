//go:build linux

package trace

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/wire"
)

// aiming is how far the tracer has come with its aim. It belongs to the tracer's thread.
type aiming struct {
	reached *thread      // the thread that came to the point
	next    string       // the call that it was about to make
	rewind  func() error // set between a cancelled call's entry and its exit
	hit     *probes.Hit  // set once the tracer has acted there
	stack   []probes.Frame

	paused      *thread // the thread that is kept at the point now
	pausedFrom  time.Duration
	pausedUntil time.Duration
	pauses      []probes.Span
	// awaitsWitness is set until a Go program whose thread is held at a line has taken the signal.
	awaitsWitness bool
	signalled     bool // a signal has come to the paused thread's process
}

func (t *Tracer) aimsAt(c *call, edge probes.Edge) bool {
	return c.aimedAt && t.injection.reached == nil && t.Aim.Edge == edge
}

// signals reports whether a signal is sent at the point, or the thread only paused.
func (t *Tracer) signals() bool { return t.Aim.Phase == probes.Running || t.Aim.Again }

// actAtEntry acts just before a call. A signal that is merely pending at the
// entry would interrupt the call, and so hide a lost wake-up: the handler has to
// run first. So the call is cancelled, and made again after the signal.
func (t *Tracer) actAtEntry(th *thread) {
	t.injection.next = t.shown(th.call)
	if t.Aim.Site != (probes.Location{}) && t.codeOf(th.process).isGo {
		th.last = nil // it may be another goroutine's
	}
	if !t.signals() {
		t.act(th)
		return
	}
	if rewind, err := cancelCall(th.id); err == nil { // else the thread has died
		t.injection.reached = th
		t.injection.rewind = rewind
	}
}

// actRewound acts at the exit of the cancelled call, with the thread put back before it.
func (t *Tracer) actRewound(th *thread) {
	err := t.injection.rewind()
	t.injection.rewind = nil
	if err == nil {
		t.act(th)
	}
}

// actAtLine acts just before a line. A thread that is held in Go code keeps its P, and keeps
// a collection from beginning or ending. With one P, or during those, no goroutine can run, and
// the hold tests nothing. So there it counts only from when the program takes the signal.
func (t *Tracer) actAtLine(th *thread, trap lines.Trap) {
	th.last = nil
	t.injection.awaitsWitness = t.signals() && t.Aim.Hold > 0 && t.lines.SetWitness(trap)
	t.act(th)
}

func (t *Tracer) witnessed() {
	if t.injection.awaitsWitness {
		t.injection.awaitsWitness = false
		t.injection.pausedUntil = t.observer.Now() + t.Aim.Hold
	}
}

// act pauses the thread, has the signal sent, and keeps it paused for the aim's hold.
func (t *Tracer) act(th *thread) {
	t.injection.reached = th
	t.injection.paused = th
	t.injection.pausedFrom = t.observer.Now()
	t.injection.hit = &probes.Hit{PID: th.process.PID, Next: t.injection.next}
	t.injection.stack = t.stackOf(th)
	if th.last != nil {
		t.injection.hit.Last = t.outcome(th.last)
	}
	t.listener.AtPoint()
	t.injection.pausedUntil = t.observer.Now() + t.Aim.Hold
}

func (t *Tracer) stackOf(th *thread) []probes.Frame {
	registers, err := stacks.RegistersOf(th.id)
	if err != nil {
		return nil // it has died
	}
	return t.codeOf(th.process).Stack(registers, t.Aim.IsLine())
}

// releaseIfDue reports whether a thread is still paused.
func (t *Tracer) releaseIfDue() bool {
	th := t.injection.paused
	if th == nil {
		return false
	}
	overdue := t.observer.Now() - t.injection.pausedUntil
	if overdue < 0 {
		return true
	}
	// A process that was sent no signal has none to take.
	frozen := t.injection.awaitsWitness && (t.injection.signalled || t.hasSignalPending(th))
	if frozen && overdue < wire.LongestWitnessWait {
		return true
	}
	t.injection.hit.Frozen = frozen
	t.injection.hit.Settled = t.Aim.Hold > 0 && t.othersAreSettled(th)
	t.release()
	return false
}

func (t *Tracer) hasSignalPending(th *thread) bool {
	process := t.procs.Describe(th.process.id)
	return process != nil && process.Pending != 0
}

func (t *Tracer) release() {
	th := t.injection.paused
	if th == nil {
		return
	}
	t.injection.paused = nil
	t.injection.awaitsWitness = false
	t.injection.pauses = append(t.injection.pauses, probes.Span{From: t.injection.pausedFrom, To: t.observer.Now()})
	t.resume(th, 0)
}
