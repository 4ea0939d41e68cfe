//go:build linux

package observe

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

const (
	pollInterval  = time.Millisecond
	gapResolution = 10 * time.Microsecond
)

// Poller looks for the sentinel every millisecond, with no help from events. It
// is a second witness: an event can be read late, and the poll shows if it was.
// It belongs to the thread that runs it.
type Poller struct {
	observer *Observer
	watch    *watch
	kind     evidence.Sampled
	baseline []string      // the last sample from before the stop
	lastMiss time.Duration // when that was begun
}

// Poller takes a first look, which must come before the stop. It returns nil if there
// is no sentinel of a kind that can be polled for.
func (o *Observer) Poller() *Poller {
	for _, w := range o.watches {
		if kind, sampled := w.Kind.(evidence.Sampled); sampled && w.name == probes.Sentinel {
			return &Poller{observer: o, watch: w, kind: kind, lastMiss: o.Now(), baseline: kind.Sample(w.Glob)}
		}
	}
	return nil
}

// Run polls, on absolute deadlines, until the sentinel is found or over is set.
func (p *Poller) Run(over *latch.Latch) *probes.Poll {
	o := p.observer
	poll := &probes.Poll{LastMiss: p.lastMiss, Gaps: map[int]int{}}
	for deadline := mono.Now(); ; deadline = sleepToNext(deadline) {
		first := poll.LastMiss == p.lastMiss
		last := over.IsSet()
		began := o.Now()
		if !first && !last {
			poll.Gaps[roundedGap(began-poll.LastMiss)]++
		}
		sample := p.kind.Sample(p.watch.Glob)
		ended := o.Now()

		read := time.Duration(o.journal.sentinelRead.Load())
		switch {
		case !o.Stopping():
			p.baseline = sample
		case p.kind.ShowsBetween(p.baseline, sample):
			poll.FirstHit = ended
			return poll
		case read != 0 && read < began: // it came and went between two looks
			return poll
		}
		poll.LastMiss = began
		if last {
			return poll
		}
	}
}

// roundedGap returns a gap in microseconds, rounded up to the resolution.
func roundedGap(gap time.Duration) int {
	return int((gap + gapResolution - 1).Truncate(gapResolution).Microseconds())
}

// sleepToNext sleeps until the next deadline that has not passed, and returns it.
func sleepToNext(deadline time.Duration) time.Duration {
	for now := mono.Now(); deadline <= now; {
		deadline += pollInterval
	}
	mono.SleepUntil(deadline)
	return deadline
}
