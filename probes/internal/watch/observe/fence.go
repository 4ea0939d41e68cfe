//go:build linux

package observe

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// A signal leaves no event in the queue. So the probe writes to one watched file
// just before it sends a signal, and to another just after. What lies between the
// two fences is on neither side of the signal: it is a tie.

// Fence records act as an event, between two fences in the queue. It returns
// the time read just before act.
func (l *Life) Fence(name probes.Name, text string, act func()) time.Duration {
	o := l.Observer
	o.fencing.Lock()
	defer o.fencing.Unlock()
	// The lock keeps Run from taking the fence before the event is whole.
	o.mu.Lock()
	o.streams.sweepLogs()
	o.drain()
	o.queue.opening.raise()
	at := o.Now()
	o.journal.fenced = append(o.journal.fenced, l.event(name, probes.Place{At: at, Seq: o.journal.seq}, text))
	o.mu.Unlock()
	act()
	o.queue.closing.raise()
	return at
}

// Stopping reports whether a stop has been sent, or is being sent.
func (o *Observer) Stopping() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.journal.stopping()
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

// stopping reports whether a stop has been sent, or is being sent.
func (j *journal) stopping() bool {
	return j.signalled || len(j.fenced) > 0 && j.fenced[0].Name == probes.Stopped
}
