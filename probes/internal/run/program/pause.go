//go:build linux

package program

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// pauseSpacing is the longest run between two pauses, in longest pauses.
const pauseSpacing = 4

// pauses is what chaos has done to a life. The pausing thread shares it with the sandbox's first.
type pauses struct {
	mu    sync.Mutex // held for the length of a pause
	spans []probes.Span
	over  bool // no more may come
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
			l.pause(chaos.PauseMin + upTo(chaos.PauseMax-chaos.PauseMin))
		}
	}
}

func (l *Life) pause(length time.Duration) {
	l.pauses.mu.Lock()
	defer l.pauses.mu.Unlock()
	if l.pauses.over {
		return
	}
	from := l.Now()
	l.processes.signaller("STOP", probes.ToAll)()
	l.events.SleepUntil(l.Now() + length)
	l.processes.signaller("CONT", probes.ToAll)()
	l.pauses.spans = append(l.pauses.spans, probes.Span{From: from, To: l.Now()})
}

// PausedSince returns how long chaos has paused the life since a time on the trial's
// clock, which is not the program's to answer for. It waits out a pause that is under way.
func (l *Life) PausedSince(since time.Duration) (total time.Duration) {
	l.pauses.mu.Lock()
	defer l.pauses.mu.Unlock()
	for _, span := range l.pauses.spans {
		total += max(0, span.To-max(span.From, since))
	}
	return total
}
