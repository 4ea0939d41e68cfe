//go:build linux

package observe

import (
	"bytes"
	"path"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Actor is a traced process.
type Actor struct {
	PID  int
	Fork *probes.Place
	// Waited is set once it has waited for something, or looked for it again and again.
	Waited bool
}

// event returns an event that the process caused. The zero Actor is an unknown one.
func (a Actor) event(place probes.Place, id, text string) probes.Event {
	return probes.Event{Place: place, ID: id, Text: text, PID: a.PID, Fork: a.Fork, Waited: a.Waited}
}

// Intent is a call that a traced thread is in. inotify does not say who caused
// an event; an intent does, and it promises that the thread stays in the call
// until the event has been taken.
type Intent struct {
	Actor
	Path string // what the call makes, changes or removes
	Data []byte // what it writes

	events int // how many there were when it began
}

// Enter notes the call that a thread is about to make.
func (o *Observer) Enter(thread int, intent Intent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain() // or an earlier event could be taken for this call's
	intent.events = len(o.journal.events)
	o.journal.intents[thread] = intent
}

// Leave takes the events of the thread's call, which has ended. It returns all that
// came while the call lasted.
func (o *Observer) Leave(thread int) []probes.Event {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	since := o.journal.intents[thread].events
	delete(o.journal.intents, thread)
	return slices.Clone(o.journal.events[since:])
}

// intents are those of the calls that are under way, by thread.
type intents map[int]Intent

// makerOf falls back on the last name alone, as links give a file many paths.
func (all intents) makerOf(file string) (by Actor, found bool) {
	for _, intent := range all {
		if intent.Path == file {
			return intent.Actor, true
		}
		if intent.Path != "" && path.Base(intent.Path) == path.Base(file) {
			by = intent.Actor
			found = true
		}
	}
	return by, found
}

// writerOf finds who is writing a line, or the piece that completes it.
func (all intents) writerOf(line []byte) (by Actor) {
	for _, intent := range all {
		if bytes.Contains(intent.Data, line) {
			return intent.Actor
		}
		piece, _, ends := bytes.Cut(intent.Data, []byte("\n"))
		if ends && bytes.HasSuffix(line, piece) {
			by = intent.Actor
		}
	}
	return by
}
