//go:build linux

package trace

import (
	"math/bits"
	"strings"
	"time"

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
	t.phase.CompareAndSwap(nil, &phaseStart{probes.Running, t.observer.Now()})
}

// BeginShutdown begins the shutdown. It may be called from any thread.
func (t *Tracer) BeginShutdown() {
	t.phase.Store(&phaseStart{probes.Shutdown, t.observer.Now()})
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
	for len(t.slowed) <= stretch {
		t.slowed = append(t.slowed, 0)
	}
	t.slowed[stretch] += stopCost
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

// nameStep makes the call a point of the current phase, and a step of its profile.
func (t *Tracer) nameStep(th *thread, c *call) {
	start := t.currentPhase()
	toName := naming.Call{
		Name:    c.name,
		Subject: c.detail,
		Fixed:   c.subject == aSignal,
		Minor:   c.class == probes.MinorCall,
		Noise:   c.noise,
	}
	if !t.needsName(th.process, c) {
		t.namer.Pass(th.process.Process, toName)
		return
	}
	name, named := t.namer.Name(th.process.Process, toName)
	if !named {
		return
	}
	c.point = &probes.Point{Phase: start.phase, Call: name}
	if start.phase == t.Profile {
		c.step = t.profile.add(th, probes.Step{
			Call:   name,
			Class:  c.class,
			At:     t.observer.Now() - start.at,
			Thread: th.id,
			Alone:  len(t.threads) == 1,
		})
	}
}

// needsName reports whether a call's name is of use. A profile needs them all. An
// aim needs those of its own call, and of the one that it counts from.
func (t *Tracer) needsName(p *process, c *call) bool {
	if t.Profile != "" {
		return true
	}
	if t.Aim == nil || p.Lineage != t.Aim.Process {
		return false
	}
	return c.name == t.Aim.Name || strings.HasPrefix(t.Aim.Since, c.name)
}
