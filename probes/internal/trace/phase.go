//go:build linux

package trace

import (
	"math/bits"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// stopCost is about what one stop costs the thread that is stopped.
const stopCost = 30 * time.Microsecond

// phaseStart is the beginning of a phase, from which its steps are counted.
type phaseStart struct {
	phase probes.Phase
	at    time.Duration
}

// BeginRunning begins the running phase, unless a phase has begun already. It
// may be called from any thread.
func (t *Tracer) BeginRunning() {
	t.setBreakpoints(probes.Running)
	t.phase.CompareAndSwap(nil, &phaseStart{probes.Running, t.observer.Now()})
}

// BeginShutdown begins the shutdown. It may be called from any thread.
func (t *Tracer) BeginShutdown() {
	t.setBreakpoints(probes.Shutdown)
	t.phase.Store(&phaseStart{probes.Shutdown, t.observer.Now()})
}

// setBreakpoints comes before the phase begins, so that the time it takes is no part of that.
func (t *Tracer) setBreakpoints(phase probes.Phase) {
	if t.lines != nil && phase == t.soughtPhase() {
		t.lines.Begin()
	}
}

// soughtPhase returns the phase that is profiled or aimed at, if one is.
func (o Options) soughtPhase() probes.Phase {
	if o.Aim != nil {
		return o.Aim.Phase
	}
	return o.Profile
}

// inSoughtPhase returns the beginning of that phase while it lasts, and else nil.
func (t *Tracer) inSoughtPhase() *phaseStart {
	if start := t.currentPhase(); start != nil && start.phase == t.soughtPhase() {
		return start
	}
	return nil
}

// TimeInPhase returns how long ago the phase began. It may be called from any thread, once one has.
func (t *Tracer) TimeInPhase() time.Duration { return t.observer.Now() - t.phase.Load().at }

func (t *Tracer) beforePhases() bool { return t.phase.Load() == nil }

func (t *Tracer) shuttingDown() bool {
	start := t.phase.Load()
	return start != nil && start.phase == probes.Shutdown
}

// countStop adds to what the shutdown has lost by being traced; see [probes.Trial.Slowed].
func (t *Tracer) countStop() {
	if !t.shuttingDown() || t.root == 0 {
		return
	}
	stretch := bits.Len64(uint64(t.TimeInPhase().Milliseconds()))
	for len(t.phases.slowed) <= stretch {
		t.phases.slowed = append(t.phases.slowed, 0)
	}
	t.phases.slowed[stretch] += stopCost
}

// currentPhase returns the phase, or nil before the first. If another thread has
// begun one, it tells the namer.
func (t *Tracer) currentPhase() *phaseStart {
	start := t.phase.Load()
	if start != t.named {
		t.named = start
		t.namer.BeginPhase()
	}
	return start
}
