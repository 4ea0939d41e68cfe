//go:build linux

package program

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// serviceLook is the time between looks at whether a program behaves like a service.
const serviceLook = 10 * time.Millisecond

// Finish leaves the life alone. It returns the [*Halt] that says whether it ended by itself.
func (l *Life) Finish(ctx context.Context, wait wire.Finish) error {
	deadline := l.readyAt + wait.Within
	for asleep := time.Duration(0); l.Now() < deadline; {
		before := l.Now()
		switch wake, err := l.Waits.Until(ctx, min(deadline, before+serviceLook)); {
		case err != nil:
			return err
		case wake == Gone:
			l.recordExit()
			l.record.Reason = probes.RanToEnd
			l.FindOrphans(ctx, wait.Settle)
			return &Halt{Ending: probes.Finished}
		case wait.Asleep == 0 || !l.Asleep():
			continue
		}
		if asleep += l.Now() - before; asleep > wait.Asleep || len(l.ListeningPorts()) > 0 {
			break
		}
	}
	return &Halt{Ending: probes.Unreached}
}

// Complete waits for a container of a Job to end, for as long as it may still be at work. othersDone
// reports whether another has ended. It returns a [*Halt] if the time runs out.
func (l *Life) Complete(ctx context.Context, wait wire.Complete, othersDone func() bool) error {
	const look, busyShare = 100 * time.Millisecond, 20 // a part of the idle time, which it may spend on timers
	idleFrom, used := l.Now(), l.processes.cpuTime()
	for deadline := l.Now() + wait.Within; l.Now() < deadline; {
		if wake, err := l.Waits.Until(ctx, l.Now()+look); err != nil {
			return err
		} else if wake == Gone {
			l.Leave(probes.RanToEnd)
			return nil
		}
		patience := wait.Idle
		if len(l.ListeningPorts()) > 0 {
			patience = wait.IdleIfListens
		}
		if now := l.processes.cpuTime(); !othersDone() || now-used > patience/busyShare {
			idleFrom, used = l.Now(), now
		}
		if l.Now()-idleFrom >= patience {
			l.Leave(probes.NeverFinished)
			return nil
		}
	}
	return &Halt{Ending: probes.Failed, Problem: fmt.Sprintf(
		"%s had not finished after %v; give the Job less to do, or test its eviction with stop.evict", l.program.Name, wait.Within)}
}
