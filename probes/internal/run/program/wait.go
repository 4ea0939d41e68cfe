//go:build linux

package program

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// timerSlop is how late the runtime's timers can be.
const timerSlop = 2 * time.Millisecond

// Wake is why a wait ended.
type Wake int

// The reasons for a wait to end.
const (
	Due     Wake = iota // its time has come
	AtPoint             // the tracer keeps a thread at the aim's point, until Release
	Gone                // the life's first process has ended
)

// Waits lets a life run: for a time, for a span of its own time, or up to its tracer's point.
type Waits struct {
	events    *observe.Life
	processes *processes
	point     pointHandover

	isProfile bool
	spanCut   string        // why a profile ended before its span did
	spanTook  time.Duration // see [probes.Trace]
}

// Until lets the life run until a time on the trial's clock.
func (w *Waits) Until(ctx context.Context, at time.Duration) (Wake, error) {
	// The runtime's timers are too coarse for the last stretch.
	coarse := time.NewTimer(max(0, at-w.events.Now()-timerSlop))
	defer coarse.Stop()
	select {
	case <-w.point.reached:
		return AtPoint, nil
	case <-w.processes.exited.Done():
		return Gone, nil
	case <-ctx.Done():
		return Gone, context.Cause(ctx)
	case <-coarse.C:
	}
	w.events.SleepUntil(at)
	if w.processes.exited.IsSet() {
		return Gone, nil
	}
	return Due, nil
}

// Release lets the tracer go on from the aim's point. If it has not come there yet,
// it will not wait there.
func (w *Waits) Release() { w.point.released.Set() }

// pointHandover is how the tracer has the thread that takes its actions act at the aim's
// point, which it comes to at most once. Both threads use it.
type pointHandover struct {
	reached  chan struct{} // unbuffered, so that the point is taken up only by a wait
	released *latch.Latch
}

func newPointHandover() pointHandover {
	return pointHandover{reached: make(chan struct{}), released: latch.New()}
}

// offer blocks the tracer until the first thread has acted, or no longer wants to.
func (h pointHandover) offer() {
	select {
	case h.reached <- struct{}{}:
		h.released.Wait()
	case <-h.released.Done():
	}
}
