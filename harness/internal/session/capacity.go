package session

import (
	"context"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes/wire"
)

// An idle machine is not enough to start one more trial by: those under way may all be asleep,
// and about to wake. So launches are also kept as far apart as the machine needs for the
// computing of one trial.

// leastSpacing lets the last launch show in the machine's load.
const leastSpacing = time.Millisecond

// launches is safe for concurrent use.
type launches struct {
	mu      sync.Mutex
	last    time.Time
	spacing time.Duration
}

func (l *launches) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = time.Now()
}

// end takes in what a trial has cost. The spacing grows at once, and shrinks slowly.
func (l *launches) end(share time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spacing = max(share, l.spacing*4/5)
}

func (l *launches) untilNext() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(l.spacing, leastSpacing) - time.Since(l.last)
}

// AwaitCapacity returns when a trial can start without slowing those under way: when a core is free
// or, with wholly, all are.
func (r *runner) AwaitCapacity(ctx context.Context, wholly bool) error {
	// The caller's last trial may not have begun yet.
	for wait := leastSpacing; wait > 0; wait = r.launches.untilNext() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return r.probe.AwaitIdle(ctx, wire.Idle{Wholly: wholly})
}
