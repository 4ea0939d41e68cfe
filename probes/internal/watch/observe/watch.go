//go:build linux

package observe

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// watch is one piece of evidence in one trial. Its kind decides what a change
// to a path means, and says so through the methods of [evidence.Recorder].
type watch struct {
	*evidence.Matcher
	journal     *journal
	followLines func(evidence.Sighting)
	name        probes.Name
	program     string
	renewed     bool // see [wire.Watch]

	life       int             // the number of its program's current life or, if it is anyone's, of the newest
	muted      bool            // with that life
	leftover   string          // a match that the life before left, and that is still there
	recorded   int             // how many events it has had
	seen       *latch.Latch    // set at its first event in the program's current life
	blind      string          // why some of its events may have been missed
	stale      string          // a match that was there before the launch, and still is
	remembered map[string]bool // matches that vanish with their folder
	finished   map[string]bool // matches that their maker has closed
	openings   map[string]int  // how often each match was closed after writing, or replaced
}

func newWatch(spec wire.Watch, base string, j *journal, followLines func(evidence.Sighting)) (*watch, error) {
	matcher, err := spec.Evidence.Compile(cmp.Or(spec.Base, base))
	return &watch{
		Matcher:     matcher,
		journal:     j,
		followLines: followLines,
		name:        spec.Name,
		program:     spec.Program,
		renewed:     spec.Renewed,
		seen:        latch.New(),
		remembered:  map[string]bool{},
		finished:    map[string]bool{},
		openings:    map[string]int{},
	}, err
}

// add records an event, and reports whether there was room. There is always room
// for a watch's first, so that a flood of markers cannot hide readiness.
func (w *watch) add(e probes.Event) bool {
	j := w.journal
	e.Name = w.name
	e.Program = w.program
	e.Life = w.life
	if w.muted || !w.countsIn(e.Life) {
		return false
	}
	if j.muted > 0 && w.program == "" && w.Spec.Path != "" {
		w.blind = "it came while a program ran on after its grace, to print its threads"
		return false
	}
	if w.isFull() && w.seen.IsSet() {
		j.flooded = true
		return false
	}
	w.recorded++
	if w.isOfWork() {
		j.ofWork++
	}
	j.events = append(j.events, e)
	if w.name == probes.Sentinel && j.signalled {
		j.sentinelRead.CompareAndSwap(0, int64(j.clock.Now()))
	}
	w.seen.Set()
	return true
}

func (w *watch) beginLife(number int) {
	w.life = number
	w.muted = false
	w.seen = latch.New()
	w.noteLeftover(number)
}

func (w *watch) countsIn(life int) bool { return life > 0 || w.name != probes.Until }

// isOfWork reports whether its events only go into the account of ids. Most of those are not
// stored, so they have room of their own.
func (w *watch) isOfWork() bool { return w.name == probes.Accepted || w.name == probes.Kept }

func (w *watch) isFull() bool {
	if w.isOfWork() {
		return w.recorded >= maxEventsOfWork
	}
	return len(w.journal.events)-w.journal.ofWork >= maxEvents
}

func (w *watch) made(e probes.Event, file string) bool {
	return e.Name == w.name && e.Program == w.program && e.Text == file
}

func (w *watch) Record(s evidence.Sighting) {
	j := w.journal
	if added := w.add(w.eventOf(s)); added && s.How == evidence.Scanned {
		j.loose = append(j.loose, len(j.events)-1)
	}
}

func (w *watch) RecordRewrite(s evidence.Sighting) {
	if !w.countsWorkers() {
		return
	}
	// One touch both dates a file and closes it.
	if events := w.journal.events; len(events) > 0 {
		if last := events[len(events)-1]; last.Rewritten && w.made(last, s.Path) && last.Seq == w.journal.seq-1 {
			return
		}
	}
	e := w.eventOf(s)
	e.Rewritten = true
	w.add(e)
}

func (w *watch) eventOf(s evidence.Sighting) probes.Event {
	j := w.journal
	by, _ := j.intents.makerOf(s.Path)
	e := by.event(j.here(), j.idOf(s.ID, s.Path), s.Path)
	if w.Traits.Merges {
		e.Opening = w.openings[s.Path]
	}
	return e
}

func (w *watch) countsWorkers() bool { return w.name == probes.Start || w.name == probes.Done }

// RecordRepeat keeps, of an unbroken run, the first and the last, which tell all.
func (w *watch) RecordRepeat(s evidence.Sighting) {
	j := w.journal
	if n := len(j.events); n >= 2 {
		first := j.events[n-2]
		last := &j.events[n-1]
		if w.made(first, s.Path) && w.made(*last, s.Path) && last.Seq == j.seq-1 && first.Opening == last.Opening {
			last.Place = j.here()
			return
		}
	}
	w.Record(s)
}

func (w *watch) Rename(s evidence.Sighting) bool {
	if _, matched := w.Glob.Match(s.From); !matched || s.From == "" {
		return false
	}
	events := w.journal.events
	for i := range slices.Backward(events) {
		if w.made(events[i], s.From) {
			events[i].Text = s.Path
			events[i].ID = w.journal.idOf(s.ID, s.Path)
			return true
		}
	}
	return false
}

func (w *watch) Stale(s evidence.Sighting) { w.stale = s.Path }

func (w *watch) Remember(s evidence.Sighting) { w.remembered[s.Path] = true }

func (w *watch) FollowLines(s evidence.Sighting) { w.followLines(s) }

// sight tells the watch's kind of a path, if the path matches.
func (w *watch) sight(s evidence.Sighting, tell reaction) (matches bool) {
	if s.ID, matches = w.Glob.Match(s.Path); !matches {
		return false
	}
	if kind, watchesPaths := w.Kind.(evidence.OnPaths); watchesPaths {
		tell(kind, w, s)
	}
	return true
}

// reaction is one of the methods of [evidence.OnPaths].
type reaction func(evidence.OnPaths, evidence.Recorder, evidence.Sighting)

// watches are some of a trial's, in the order of its plan.
type watches []*watch

// find returns nil if the program has none of that name.
func (all watches) find(program string, name probes.Name) *watch {
	for _, w := range all {
		if w.program == program && w.name == name {
			return w
		}
	}
	return nil
}

func (all watches) report(t *probes.Trial) {
	t.Blind = map[probes.Name]string{}
	t.Stale = map[probes.Name]string{}
	t.Watched = map[probes.Name]string{}
	for _, w := range all {
		name := probes.Event{Name: w.name, Program: w.program}.Label()
		if w.blind != "" {
			t.Blind[name] = w.blind
		}
		if w.stale != "" {
			t.Stale[name] = w.stale
		}
		if w.Spec.Path != "" {
			t.Watched[name] = w.Glob.String()
		}
	}
}

// blind says why they may have missed something.
func (all watches) blind(why string) {
	for _, w := range all {
		w.blind = why
	}
}

// below returns the watches that can match something under dir.
func (all watches) below(dir string) (interested watches) {
	for _, w := range all {
		if literals, wild := w.Glob.Below(dir); wild || len(literals) > 0 {
			interested = append(interested, w)
		}
	}
	return interested
}

// touched notices a finished file being written again, or given a new date.
func (all watches) touched(file string) {
	for _, w := range all {
		if w.finished[file] {
			w.sight(evidence.Sighting{Path: file, How: evidence.Announced}, evidence.OnPaths.Touched)
		}
	}
}
