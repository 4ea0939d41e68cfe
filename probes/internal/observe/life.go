//go:build linux

package observe

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/latch"
)

// Life is the observer as one life of one program sees it: what is recorded
// through it says whose it is. It is safe for concurrent use.
type Life struct {
	*Observer
	program string
	number  int
	watches []*watch  // the program's
	own     []*stream // its stdout and stderr, or terminal
}

// NextLife begins a program's first life, or ends the current one and begins the
// next. No process of the life before may be left.
func (o *Observer) NextLife(program string) *Life {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &Life{Observer: o, program: program}
	if last := o.lives[program]; last != nil {
		o.drain()
		o.flushLines(last.own...)
		l.number = last.number + 1
		o.hushed = false
		o.unheard = nil
	}
	o.lives[program] = l
	for _, w := range o.watches {
		if w.program == program {
			w.seen = latch.New()
			w.noteLeftover(l.number)
			l.watches = append(l.watches, w)
		}
	}
	return l
}

// Number returns how many lives the program had before this one.
func (l *Life) Number() int { return l.number }

func (l *Life) event(name probes.Name, place probes.Place, text string) probes.Event {
	return probes.Event{Name: name, Program: l.program, Life: l.number, Place: place, Text: text}
}

// Seen returns a latch that is set once the named evidence has been seen in this
// life. It returns nil if the program has no such watch.
func (l *Life) Seen(name probes.Name) *latch.Latch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.watch(l.program, name); w != nil {
		return w.seen
	}
	return nil
}

// When returns the time of this life's first event of a name, or 0.
func (l *Life) When(name probes.Name) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.events, func(e probes.Event) bool {
		return e.Name == name && e.Program == l.program && e.Life == l.number
	})
	if i < 0 {
		return 0
	}
	return l.events[i].At
}

// IsStale reports whether a file awaited under this name was there before the
// first launch, and has not been removed since.
func (l *Life) IsStale(name probes.Name) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.watch(l.program, name)
	return w != nil && w.stale != ""
}

// Leftover returns what the life before left at the path of the named evidence, if that is
// still there.
func (l *Life) Leftover(name probes.Name) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.watch(l.program, name); w != nil {
		return w.leftover
	}
	return ""
}

// Count returns how many events the trial has had so far.
func (o *Observer) Count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return len(o.events)
}

// Events returns a copy of them.
func (o *Observer) Events() []probes.Event {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return slices.Clone(o.events)
}

// Polled returns the program's evidence that no event announces, by name.
func (l *Life) Polled() map[probes.Name]*evidence.Matcher {
	polled := map[probes.Name]*evidence.Matcher{}
	for _, w := range l.watches {
		// A later life is polled only for what its restart waits for.
		if w.Traits.Polled && w.countsIn(l.number) && (l.number == 0 || w.renewed) {
			polled[w.name] = w.Matcher
		}
	}
	return polled
}

// Note records something that has just happened, and returns its time.
func (l *Life) Note(name probes.Name, text string) time.Duration {
	place := l.Mark()
	l.note(l.event(name, place, text))
	return place.At
}

// NoteAt records something whose place is known already.
func (l *Life) NoteAt(name probes.Name, text string, place probes.Place) {
	l.note(l.event(name, place, text))
}

// Blind says why the named evidence may have been missed.
func (l *Life) Blind(name probes.Name, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watch(l.program, name).blind = why
}

func (l *Life) note(e probes.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.watch(l.program, e.Name); w != nil {
		w.add(e)
	} else {
		l.events = append(l.events, e)
	}
}

// Exec offers a command line that a process has just begun to run. It returns the events
// that this was.
func (l *Life) Exec(by Actor, command string) (events []probes.Event) {
	for _, w := range l.watches {
		if !w.Traits.Commands {
			continue
		}
		if match, matches := w.MatchText([]byte(command)); matches {
			e := by.event(l.Mark(), l.IDOf(match.ID, command), l.shorten([]byte(command)))
			e.Name = w.name
			l.note(e)
			events = append(events, e)
		}
	}
	return events
}
