//go:build linux

package observe

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// A signal leaves no event in the queue. So the probe writes to one watched file
// just before it sends a signal, and to another just after. What lies between the
// two fences is on neither side of the signal: it is a tie.

const (
	// patience is the longest that an act waits for the observer, and the longest drain that is no flood.
	patience = 5 * time.Millisecond
	lockLook = 20 * time.Microsecond
)

// fences is what an act shares with the observer. None of it is under the observer's lock, which
// a flood of evidence can keep for long.
type fences struct {
	acting   sync.Mutex  // locked from before a first fence until after the second
	stopping atomic.Bool // a stop has been sent, or is being sent

	mu     sync.Mutex     // keeps the observer from taking a fence before its event is whole
	raised []probes.Event // that the journal has yet to get
}

// Fence records act as an event, between two fences in the queue. It returns
// the time read just before act.
func (l *Life) Fence(name probes.Name, text string, act func()) time.Duration {
	o := l.Observer
	o.fences.acting.Lock()
	defer o.fences.acting.Unlock()
	o.CatchUp()
	o.fences.mu.Lock()
	o.queue.opening.raise()
	if name == probes.Stopped {
		o.fences.stopping.Store(true)
	}
	at := o.Now()
	o.fences.raised = append(o.fences.raised, l.event(name, probes.Place{At: at}, text))
	o.fences.mu.Unlock()
	act()
	o.queue.closing.raise()
	return at
}

// CatchUp is [Observer.Sync] for a thread that must be on time, and also reads the logs. It leaves a
// flood to Run, and then returns an earlier position. That costs ties, and no wrong order.
func (o *Observer) CatchUp() int {
	for limit := o.Now() + patience; !o.flooded.Load() && o.Now() < limit; o.SleepUntil(o.Now() + lockLook) {
		if o.mu.TryLock() {
			o.streams.sweepLogs()
			o.drain()
			o.mu.Unlock()
			break
		}
	}
	return int(o.position.Load())
}

// Stopping reports whether a stop has been sent, or is being sent.
func (o *Observer) Stopping() bool { return o.fences.stopping.Load() }

// handOver comes before the events of a read are taken, any of which may be a fence.
func (f *fences) handOver(j *journal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.raised {
		e.Seq = j.seq
		j.fenced = append(j.fenced, e)
	}
	f.raised = nil
}

func (j *journal) openFence() {
	j.fenced[0].Seq = j.seq
	if j.fenced[0].Name == probes.Stopped {
		j.signalled = true
	}
}

func (j *journal) closeFence() {
	e := j.fenced[0]
	j.fenced = j.fenced[1:]
	e.Spread = j.seq - e.Seq
	j.events = append(j.events, e)
}
