//go:build linux

package program

import (
	"context"
	"errors"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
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

// AwaitReady takes the hooks that follow its launch, waits until the life is ready, and then starts
// what goes on beside it from there. It returns a [*Halt] if that moment never comes. It calls
// started if the life has [wire.Started] before it is ready.
func (l *Life) AwaitReady(ctx context.Context, started func()) error {
	polled := l.events.Polled()
	poll := func(name probes.Name) {
		p := &poller{events: l.events, name: name, matcher: polled[name]}
		l.threads.start(func() { p.run(l.program.scene(), l.threads.over) })
	}
	s := &startup{l.spec, l.program, l.events, l.processes, l.Hooks, l.Waits, l.becomeReady, started}
	err := s.postStart(ctx)
	if err == nil {
		if polled[probes.Ready] != nil {
			poll(probes.Ready)
		}
		err = s.waitForReadiness(ctx)
	}
	if errors.Is(err, errGone) {
		return l.ExitedEarly()
	} else if err != nil {
		l.record.AtSignal = l.processes.describeFirst()
		return err
	}
	l.readyAt = l.events.When(probes.Ready)
	l.beginRunningAtReady()
	for name := range polled {
		if name != probes.Ready {
			poll(name)
		}
	}
	if chaos := l.program.setting.Plan.Chaos; chaos.PauseMax > 0 && l.Number() == 0 {
		l.threads.start(func() { l.Chaos.pauseAtRandom(chaos, l.threads.over) })
	}
	return nil
}

func sleepALittle(clock *observe.Life) { clock.SleepUntil(clock.Now() + lookInterval) }

// ReadyAt returns when it got ready, on the trial's clock.
func (l *Life) ReadyAt() time.Duration { return l.readyAt }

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
	if l.processes.tracer != nil {
		l.processes.tracer.BeginRunning()
	}
}
