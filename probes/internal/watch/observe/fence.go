//go:build linux

package observe

import (
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// A signal leaves no event in the queue. So the probe writes to one watched file
// just before it sends a signal, and to another just after. What lies between the
// two fences is on neither side of the signal: it is a tie.

// fences is the observer's part in that. Its last three fields are guarded by the
// observer's lock.
type fences struct {
	oneAtATime sync.Mutex // held from before the first fence until after the second

	fenced       []probes.Event // acts whose closing fence has not been taken from the queue
	signalled    bool           // the opening fence of a stop has been taken
	sentinelSeen bool           // since then
}

// Fence records act as an event, between two fences in the queue. It returns
// the time read just before act.
func (l *Life) Fence(name probes.Name, text string, act func()) time.Duration {
	o := l.Observer
	o.oneAtATime.Lock()
	defer o.oneAtATime.Unlock()
	// Holding the lock keeps Run from taking the fence before the event is whole.
	o.mu.Lock()
	o.sweepLogs()
	o.drain()
	o.queue.opening.raise()
	at := o.Now()
	o.fenced = append(o.fenced, l.event(name, probes.Place{At: at, Seq: o.seq}, text))
	o.mu.Unlock()
	act()
	o.queue.closing.raise()
	return at
}

func (o *Observer) openFence() {
	o.fenced[0].Seq = o.seq
	if o.fenced[0].Name == probes.Stopped {
		o.signalled = true
	}
}

func (o *Observer) closeFence() {
	e := o.fenced[0]
	o.fenced = o.fenced[1:]
	e.Spread = o.seq - e.Seq
	o.events = append(o.events, e)
}

// stopping reports whether a stop has been sent, or is being sent.
func (o *Observer) stopping() bool {
	return o.signalled || len(o.fenced) > 0 && o.fenced[0].Name == probes.Stopped
}

// Stopping reports whether a stop has been sent, or is being sent.
func (o *Observer) Stopping() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stopping()
}
