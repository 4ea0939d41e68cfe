//go:build linux

package program

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// pauseSpacing is the longest run between two pauses, in longest pauses.
const pauseSpacing = 4

// pauses is what chaos has done to a life.
type pauses struct {
	spans []probes.Span // the pausing thread's, until the life has ended

	// These two are shared with the box's first thread.
	asked atomic.Bool  // the life has been asked to stop
	owed  atomic.Int64 // how long it was paused since then, and has not been given back
}

// pauseAtRandom freezes and thaws the program at the plan's seeded moments. It has a
// thread of its own.
func (l *Life) pauseAtRandom() {
	chaos := l.setting.Plan.Chaos
	random := rand.New(rand.NewPCG(uint64(chaos.Seed), 0))
	upTo := func(most time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(most) + 1))
	}
	for {
		select {
		case <-l.processes.exited.Done():
			return
		case <-l.over.Done():
			return
		case <-time.After(upTo(pauseSpacing * chaos.PauseMax)):
		}
		from := l.Now()
		l.processes.signaller("STOP", probes.ToAll)()
		l.events.SleepUntil(l.Now() + chaos.PauseMin + upTo(chaos.PauseMax-chaos.PauseMin))
		l.processes.signaller("CONT", probes.ToAll)()
		to := l.Now()
		l.pauses.spans = append(l.pauses.spans, probes.Span{From: from, To: to})
		if l.pauses.asked.Load() {
			l.pauses.owed.Add(int64(to - from))
		}
	}
}

// TakeTimeOwed returns how long chaos has paused the life since it was asked to
// stop, or since the last call. That time is not the program's to answer for.
func (l *Life) TakeTimeOwed() time.Duration { return time.Duration(l.pauses.owed.Swap(0)) }
