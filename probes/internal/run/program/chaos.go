//go:build linux

package program

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// pauseSpacing is the longest run between two pauses, in longest pauses.
const pauseSpacing = 4

// Chaos is what disturbs a life. It is safe for concurrent use.
type Chaos struct {
	program   string
	events    *observe.Life
	processes *processes

	mu    sync.Mutex // locked for the length of a pause
	spans []probes.Span
	over  bool // no more may come
}

// pauseAtRandom freezes and thaws the program at the plan's seeded moments. It has a
// thread of its own.
func (c *Chaos) pauseAtRandom(chaos wire.Chaos, lifeOver *latch.Latch) {
	random := rand.New(rand.NewPCG(uint64(chaos.Seed), 0))
	upTo := func(most time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(most) + 1))
	}
	for {
		select {
		case <-c.processes.exited.Done():
			return
		case <-lifeOver.Done():
			return
		case <-time.After(upTo(pauseSpacing * chaos.PauseMax)):
			c.pause(chaos.PauseMin + upTo(chaos.PauseMax-chaos.PauseMin))
		}
	}
}

func (c *Chaos) pause(length time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over {
		return
	}
	from := c.events.Now()
	c.processes.signaller("STOP", probes.ToAll)()
	c.events.SleepUntil(c.events.Now() + length)
	c.processes.signaller("CONT", probes.ToAll)()
	c.spans = append(c.spans, probes.Span{From: from, To: c.events.Now()})
}

// PausedSince returns how long chaos has paused the life since a time on the trial's
// clock, which is not the program's to answer for. It waits out a pause that is under way.
func (c *Chaos) PausedSince(since time.Duration) (total time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range c.spans {
		total += max(0, span.To-max(span.From, since))
	}
	return total
}

// InjectFault freezes all its processes, or kills them.
func (c *Chaos) InjectFault(reason probes.EndReason) {
	signal := probes.Signal("STOP")
	if reason == probes.KilledByChaos {
		signal = "KILL"
	}
	c.mu.Lock() // or the end of a pause would thaw it
	defer c.mu.Unlock()
	c.over = true
	c.events.Fence(probes.Name(reason).Of(c.program), string(signal), c.processes.signaller(signal, probes.ToAll))
}
