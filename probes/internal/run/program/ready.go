//go:build linux

package program

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	// lookInterval is the time between looks for idleness, orphans and ports.
	lookInterval = 500 * time.Microsecond
	// staleWait is how long a program has to remove a ready file that was there already.
	staleWait = 2 * time.Second
)

// Halt ends a trial before its actions are all taken. It is no fault of the plan or
// of the probe, and the trial is recorded.
type Halt struct {
	Ending  probes.Ending
	Problem string
}

func (h *Halt) Error() string { return "the trial ended as " + string(h.Ending) }

// AwaitReady waits until the life is ready, and then starts what goes on beside it
// from there. It returns a [*Halt] if that moment never comes.
func (l *Life) AwaitReady(ctx context.Context) error {
	polled := l.events.Polled()
	if ready := polled[probes.Ready]; ready != nil {
		l.beside(func() { l.poll(probes.Ready, ready) })
	}
	if err := l.waitForReadiness(ctx); err != nil {
		return err
	}
	l.readyAt = l.events.When(probes.Ready)
	l.beginRunningAtReady()
	for name, matcher := range polled {
		if name != probes.Ready {
			l.beside(func() { l.poll(name, matcher) })
		}
	}
	if l.setting.Plan.Chaos.PauseMax > 0 && l.Number() == 0 {
		l.beside(l.pauseAtRandom)
	}
	return nil
}

// ReadyAt returns when it got ready, on the trial's clock.
func (l *Life) ReadyAt() time.Duration { return l.readyAt }

func (l *Life) waitForReadiness(ctx context.Context) error {
	if l.spec.ReadyAtExec {
		return nil
	}
	seen := l.events.Seen(probes.Ready)
	if seen == nil {
		return l.waitAsDeclared(ctx)
	}
	timeout := time.After(l.spec.ReadyTimeout)
	stale := time.After(staleWait)
	for !seen.IsSet() {
		select {
		case <-seen.Done():
		case <-l.processes.exited.Done():
			if !seen.IsSet() {
				return l.ExitedEarly()
			}
		case <-stale:
			if l.Number() == 0 && l.events.IsStale(probes.Ready) {
				return &Halt{Ending: probes.NeverReady}
			}
		case <-timeout:
			return l.neverReady()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (l *Life) waitForIdleness(ctx context.Context) error {
	deadline := l.Now() + l.spec.ReadyTimeout
	for before := ""; ; l.sleepALittle() {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case l.processes.exited.IsSet():
			return l.ExitedEarly()
		case l.Now() > deadline:
			return l.neverReady()
		}
		now := l.processes.sleepers()
		if now != "" && now == before {
			l.becomeReady("idle")
			return nil
		}
		before = now
	}
}

func (l *Life) sleepALittle() { l.events.SleepUntil(l.Now() + lookInterval) }

func (l *Life) neverReady() error {
	l.record.AtSignal = l.processes.describeFirst()
	return &Halt{Ending: probes.NeverReady}
}

// ExitedEarly records the end of a life that nobody has asked to stop, and returns
// the [*Halt] for that.
func (l *Life) ExitedEarly() error {
	l.recordExit()
	l.record.Reason = probes.QuitUnasked
	return &Halt{Ending: probes.ExitedEarly}
}

// becomeReady records a readiness that no evidence shows. The launcher may call it.
func (l *Life) becomeReady(why string) {
	l.events.Note(probes.Ready, why)
	l.beginRunningAtReady()
}

// beginRunningAtReady may be called by the launcher too.
func (l *Life) beginRunningAtReady() {
	if !l.spec.Trace.AfterHook {
		l.BeginRunning()
	}
}

// BeginRunning has the tracer count the steps of the running phase from now, unless
// it does so already.
func (l *Life) BeginRunning() {
	if l.tracer != nil {
		l.tracer.BeginRunning()
	}
}
