//go:build linux

package program

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file has what is known of a life after a restart. Package actions waits for it to recover.

// Conclude records how the wait for it to show some evidence came out.
func (l *Life) Conclude(outcome probes.RecoveryOutcome, awaited probes.Name) *probes.Recovery {
	recovery := &probes.Recovery{Outcome: outcome, Decided: l.Now()}
	if outcome != probes.Recovered {
		recovery.Leftover = l.events.Leftover(awaited)
		recovery.LeftoverFolder = paths.IsFolder(recovery.Leftover)
	}
	l.record.Recovery = recovery
	return recovery
}

// Until returns a latch that is set once a restart's evidence has been seen, or nil if it has none.
func (l *Life) Until() *latch.Latch { return l.events.Seen(probes.Until) }
