//go:build linux

package serve

import (
	"context"
	"runtime"
	"time"

	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	// The machine counts as idle after so many looks in a row, so far apart.
	idleLooks    = 2
	idleInterval = 500 * time.Microsecond
	busyInterval = 2 * time.Millisecond
	// leastMemory is the share of the memory that must be left for another trial to start.
	leastMemory = 0.25
)

// awaitIdle returns once a trial can start without taking a core from those under way.
func awaitIdle(ctx context.Context, machine proc.FS, wanted wire.Idle) error {
	mostBusy := runtime.NumCPU() - 1
	if wanted.Wholly {
		mostBusy = 0
	}
	for idle := 0; idle < idleLooks || machine.MemoryShare() < leastMemory; {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		mono.SleepUntil(mono.Now() + idleInterval)
		idle++
		if threads, known := machine.Runnable(); !known || threads-1 > mostBusy {
			idle = 0
			mono.SleepUntil(mono.Now() + busyInterval)
		}
	}
	return nil
}
