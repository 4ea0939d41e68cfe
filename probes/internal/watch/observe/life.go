//go:build linux

package observe

import (
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// Life records the evidence of one life of one program, and says whose it is.
// It is safe for concurrent use.
type Life struct {
	*clock
	Observer *Observer
	mu       *sync.Mutex // the observer's
	journal  *journal

	program    string
	number     int
	watches    watches   // the program's
	anyones    watches   // those that any of several programs can satisfy
	streams    []*stream // its stdout and stderr, or terminal
	transcript transcript
}

// NextLife begins a program's first life, or ends the current one and begins the
// next. No process of the life before may be left.
func (o *Observer) NextLife(program string) *Life {
	o.mu.Lock()
	defer o.mu.Unlock()
	number := 0
	if last := o.lives[program]; last != nil {
		o.drain()
		flushLines(last.streams...)
		number = last.number + 1
	}
	return o.newLife(program, number, &excerpt{})
}

// Again takes the place of a life that has failed before it was ready, and of which no
// process is left. Its output stays, and its exit is forgotten.
func (l *Life) Again() *Life {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Observer.drain()
	flushLines(l.streams...)
	for i, e := range l.journal.events { // streams know events by their places, so none is taken out
		if e.Program == l.program && e.Life == l.number && (e.Name == probes.Exited || e.Name == probes.Ready) {
			l.journal.events[i].Name = probes.Relaunched
		}
	}
	return l.Observer.newLife(l.program, l.number, l.transcript.excerpt)
}

func (o *Observer) newLife(program string, number int, output *excerpt) *Life {
	l := &Life{clock: &o.clock, Observer: o, mu: &o.mu, journal: &o.journal, program: program, number: number}
	l.transcript.excerpt = output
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
	return l
}

// Report adds what the life has written to its record.
func (l *Life) Report(record *probes.Life) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.Observer.stopped {
		l.Observer.drain()
		flushLines(l.streams...)
	}
	record.Output, record.Omitted = l.transcript.excerpt.lines()
	record.Panic, record.PanicTrace = l.transcript.panicked.First, l.transcript.panicked.Lines
	record.Uncaught = l.transcript.uncaught.Found()
}

// Number returns how many lives the program had before this one.
func (l *Life) Number() int { return l.number }

func (l *Life) event(name probes.Name, place probes.Place, text string) probes.Event {
	return probes.Event{Name: name, Program: l.program, Life: l.number, Place: place, Text: text}
}

// awaited returns its program's watch of a name. That for the end of a restart or a reload is every life's to wait for.
func (l *Life) awaited(name probes.Name) *watch {
	for _, w := range l.Observer.watches {
		if w.name == name && (w.program == l.program || name == probes.Until || name == probes.Reloaded) {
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
	i := slices.IndexFunc(l.journal.events, func(e probes.Event) bool {
		return e.Name == name && e.Program == l.program && e.Life == l.number
	})
	if i < 0 {
		return 0
	}
	return l.journal.events[i].At
}

// HasCome reports whether an event of a name has come since a time, whoever's it is.
func (l *Life) HasCome(name probes.Name, since time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.journal.events, func(e probes.Event) bool { return e.Name == name && e.At >= since })
}

// IsStale reports whether a file awaited under this name was there before the
// first launch, and has not been removed since.
func (l *Life) IsStale(name probes.Name) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.Observer.watches.find(l.program, name)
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
	l.NoteAt(name, text, place)
	return place.At
}

// NoteAt records something whose place is known already.
func (l *Life) NoteAt(name probes.Name, text string, place probes.Place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.event(name, place, text)
	if w := l.Observer.watches.find(l.program, name); w != nil {
		w.add(e)
	} else {
		l.journal.events = append(l.journal.events, e)
	}
}

// Blind says why the named evidence may have been missed.
func (l *Life) Blind(name probes.Name, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Observer.watches.find(l.program, name).blind = why
}

// Mark is [Observer.Mark], for the life's tracer.
func (l *Life) Mark() probes.Place { return l.Observer.Mark() }

// Enter is [Observer.Enter].
func (l *Life) Enter(thread int, intent Intent) { l.Observer.Enter(thread, intent) }

// Leave is [Observer.Leave].
func (l *Life) Leave(thread int) []probes.Event { return l.Observer.Leave(thread) }

// Exec offers a command line that a process has just begun to run. It returns the events
// that this was.
func (l *Life) Exec(by Actor, command string) (events []probes.Event) {
	for _, w := range slices.Concat(l.watches, l.anyones) {
		if !w.Traits.Commands {
			continue
		}
		if match, matches := w.MatchText([]byte(command)); matches {
			e := by.event(l.Mark(), l.journal.idOf(match.ID, command), l.journal.shorten([]byte(command)))
			e.Name = w.name
			l.mu.Lock()
			w.add(e)
			l.mu.Unlock()
			events = append(events, e)
		}
	}
	return events
}

// Mute ends the life's evidence, as it is kept alive after its grace only to say where it stands.
// What it prints from now on is no output of the trial's, and [Life.Dump] has it. The other programs
// are watched as before, but until stopped is called, a file that could be anyone's may be its doing.
func (l *Life) Mute() (stopped func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Observer.audit()
	flushLines(l.streams...)
	l.transcript.muted = true
	for _, w := range l.watches {
		w.muted = true
	}
	l.journal.muted++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.Observer.drain()
		l.journal.muted--
	}
}

// Dump returns the lines that the life has printed since it was muted.
func (l *Life) Dump() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Observer.drain()
	return slices.Clone(l.transcript.dump)
}
