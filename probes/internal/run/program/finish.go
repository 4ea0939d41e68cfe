//go:build linux

package program

import (
	"context"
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
