//go:build linux

package trace

import (
	"math/bits"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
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
	t.phases.start.CompareAndSwap(nil, &phaseStart{probes.Running, t.observer.Now()})
}

// BeginShutdown begins the shutdown or the reload, unless that has begun already. It may be called from any thread.
func (t *Tracer) BeginShutdown() {
	if t.phases.shuttingDown() {
		return
	}
	t.setBreakpoints(probes.Shutdown)
	t.phases.start.Store(&phaseStart{probes.Shutdown, t.observer.Now()})
}

// setBreakpoints comes before the phase begins, so that the time it takes is no part of that.
func (t *Tracer) setBreakpoints(phase probes.Phase) {
	if t.lines != nil && phase == t.phases.sought {
		t.lines.Begin()
		t.guests.begin(unix.Gettid() != t.thread)
	}
}

// TimeInPhase returns how long ago the phase began. It may be called from any thread, once one has.
func (t *Tracer) TimeInPhase() time.Duration { return t.phases.elapsed() }

// phases knows which phase the program is in, and has names counted from its beginning.
type phases struct {
	now    clock
	sought probes.Phase               // the one that is profiled or aimed at, if one is
	start  atomic.Pointer[phaseStart] // the one field that other threads write
	namer  *naming.Namer
	named  *phaseStart // the phase that the namer is in
	slowed []time.Duration
}

func (p *phases) elapsed() time.Duration { return p.now() - p.start.Load().at }

func (p *phases) begun() bool { return p.start.Load() != nil }

func (p *phases) shuttingDown() bool {
	start := p.start.Load()
	return start != nil && start.phase == probes.Shutdown
}

// current returns the phase, or nil before the first. If another thread has
// begun one, it tells the namer.
func (p *phases) current() *phaseStart {
	start := p.start.Load()
	if start != p.named {
		p.named = start
		p.namer.BeginPhase()
	}
	return start
}

// inSought returns the beginning of the sought phase while it lasts, and else nil.
func (p *phases) inSought() *phaseStart {
	if start := p.current(); start != nil && start.phase == p.sought {
		return start
	}
	return nil
}

// countStop adds to what the shutdown has lost by being traced; see [probes.Trial.Slowed].
func (p *phases) countStop() {
	if !p.shuttingDown() {
		return
	}
	stretch := bits.Len64(uint64(p.elapsed().Milliseconds()))
	for len(p.slowed) <= stretch {
		p.slowed = append(p.slowed, 0)
	}
	p.slowed[stretch] += stopCost
}
