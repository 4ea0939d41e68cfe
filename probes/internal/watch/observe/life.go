//go:build linux

package observe

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Life is the observer as one life of one program sees it: what is recorded
// through it says whose it is. It is safe for concurrent use.
type Life struct {
	*Observer
	program string
	number  int
	watches []*watch  // the program's
	anyones []*watch  // those that any of several programs can satisfy
	own     []*stream // its stdout and stderr, or terminal

	// These are guarded by the observer's lock.
	excerpt  *excerpt
	panicked evidence.PanicTrace
	muted    bool     // see [Life.Mute]
	dump     []string // its lines since then
}

// NextLife begins a program's first life, or ends the current one and begins the
// next. No process of the life before may be left.
func (o *Observer) NextLife(program string) *Life {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &Life{Observer: o, program: program, excerpt: &excerpt{}}
	if last := o.lives[program]; last != nil {
		o.drain()
		o.flushLines(last.own...)
		l.number = last.number + 1
	}
	o.begin(l)
	return l
}

// Again takes the place of a life that has failed before it was ready, and of which no
// process is left. Its output stays, and its exit is forgotten.
func (l *Life) Again() *Life {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drain()
	l.flushLines(l.own...)
	for i, e := range l.events { // streams know events by their places, so none is taken out
		if e.Program == l.program && e.Life == l.number && (e.Name == probes.Exited || e.Name == probes.Ready) {
			l.events[i].Name = probes.Relaunched
		}
	}
	next := &Life{Observer: l.Observer, program: l.program, number: l.number, excerpt: l.excerpt}
	l.begin(next)
	return next
}

func (o *Observer) begin(l *Life) {
	o.lives[l.program] = l
	isFirstOfItsNumber := l.number > o.newest
	o.newest = max(o.newest, l.number)
	for _, w := range o.watches {
		switch w.program {
		case l.program:
			w.beginLife(l.number)
			l.watches = append(l.watches, w)
		case "":
			if isFirstOfItsNumber {
				w.beginLife(l.number)
			}
			l.anyones = append(l.anyones, w)
		}
	}
}

// Report adds what the life has written to its record.
func (l *Life) Report(record *probes.Life) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopped {
		l.drain()
		l.flushLines(l.own...)
	}
	record.Output, record.Omitted = l.excerpt.lines()
	record.Panic, record.PanicTrace = l.panicked.First, l.panicked.Lines
}

// Number returns how many lives the program had before this one.
func (l *Life) Number() int { return l.number }

func (l *Life) event(name probes.Name, place probes.Place, text string) probes.Event {
	return probes.Event{Name: name, Program: l.program, Life: l.number, Place: place, Text: text}
}

// awaited returns its program's watch of a name. That for the end of a restart is every life's to wait for.
func (l *Life) awaited(name probes.Name) *watch {
	for _, w := range l.Observer.watches {
		if w.name == name && (w.program == l.program || name == probes.Until) {
			return w
		}
	}
	return nil
}

// Seen returns a latch that is set once the named evidence has been seen in this
// life. It returns nil if the program has no such watch.
func (l *Life) Seen(name probes.Name) *latch.Latch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.awaited(name); w != nil {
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
	if w := l.awaited(name); w != nil {
		return w.leftover
	}
	return ""
}

// NoteOfAll records an event of the first lives that is no one program's.
func (o *Observer) NoteOfAll(name probes.Name, text string, place probes.Place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.events = append(o.events, probes.Event{Name: name, Place: place, Text: text})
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
	for _, w := range slices.Concat(l.watches, l.anyones) {
		if !w.Traits.Commands {
			continue
		}
		if match, matches := w.MatchText([]byte(command)); matches {
			e := by.event(l.Mark(), l.IDOf(match.ID, command), l.shorten([]byte(command)))
			e.Name = w.name
			l.mu.Lock()
			w.add(e)
			l.mu.Unlock()
			events = append(events, e)
		}
	}
	return events
}
