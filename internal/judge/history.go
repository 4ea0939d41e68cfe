package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// History is a trial read against its model: what the rules have in common.
type History struct {
	*probes.Trial
	Model Model
	// Unfit says why the trial can keep no rule. If it is set, the fields below tell only
	// of what happened before the trial went wrong, if of anything.
	Unfit string

	Signal          probes.Event
	Sentinel        *probes.Event  // the first that is not before the signal
	SentinelMissing bool           // it was due, could have been seen, and never came
	Window          *time.Duration // from the signal to the sentinel
	WindowPolled    bool           // only the poll saw the sentinel

	DatedStarts   []probes.Event // every event of a start marker, dated as the scenario says
	Starts        Count
	LateStarts    Count
	AfterSentinel Count

	known         known
	sentinelEarly bool        // it came only before the signal, and cannot come again
	undated       bool        // the writer of a start marker is not known
	markersBy     map[int]int // how many each process wrote
	signalled     bool
	standing      standing // of a trial that is unfit
}

func (m Model) read(t *probes.Trial, others known) *History {
	h := &History{Trial: t, Unfit: m.Unfitness(t), Model: m, known: others}
	if own, exit := others.ownFailure, t.Main().Exit; h.Unfit == "" && own != nil && exit != nil && *exit == *own {
		h.Unfit = "the target ended with " + own.String() + ", as it does with no signal"
		return h
	}
	if h.Unfit != "" {
		if h.standing = standingOf(t); h.standing == nothingStands {
			return h
		}
	}
	h.Signal, h.signalled = t.First(probes.Stopped)
	if sentinel := m.evidence(probes.Sentinel); sentinel != nil && h.signalled && !h.isBuffered(probes.Sentinel) {
		h.readSentinel(sentinel)
	}
	if m.Watches(probes.Start) {
		h.readStarts()
	}
	return h
}

func (h *History) isBuffered(name probes.Name) bool { return slices.Contains(h.known.buffered, name) }

func (h *History) readSentinel(sentinel *Evidence) {
	if events := h.EventsOf(probes.Sentinel); len(events) > 0 {
		h.Sentinel = &events[0]
		h.Window = new(h.SinceSignal(h.Sentinel.At).Whole)
		return
	}
	_, cameBefore := h.First(probes.Sentinel)
	h.sentinelEarly = cameBefore && (sentinel.Traits().Once || sentinel.Traits().Polled)
	switch {
	case h.sentinelEarly, h.Stale[probes.Sentinel] != "":
	case h.Poll != nil && h.Poll.FirstHit != 0:
		h.Window = new(h.SinceSignal(h.Poll.FirstHit).Whole)
		h.WindowPolled = true
	default:
		h.SentinelMissing = h.Blind[probes.Sentinel] == "" && !h.EndedEarly() && !h.KilledAsAsked()
	}
}

// KilledAsAsked is [Life.KilledAsAsked] of the main program.
func (h *History) KilledAsAsked() bool { return h.LifeOf(h.MainProgram()).KilledAsAsked() }

// KilledBeforeSentinel reports whether that is why the trial has no window.
func (h *History) KilledBeforeSentinel() bool { return h.Window == nil && h.KilledAsAsked() }

// EndedEarly reports whether what has not come in the trial might yet have.
func (h *History) EndedEarly() bool { return h.standing == beginningStands }

// EventsOf returns the events that a name stands for in a rule.
func (h *History) EventsOf(name probes.Name) []probes.Event {
	switch name {
	case probes.Start:
		return h.Starts.Sure
	case probes.Sentinel:
		beforeSignal := func(e probes.Event) bool { return !h.signalled || e.Before(h.Signal.Place) }
		return slices.DeleteFunc(h.Named(name), beforeSignal)
	default:
		return h.Named(name)
	}
}

// Follows reports whether an event counts as coming after another. That needs their order to
// be known, but for two ties with the signal. What came before it would be no sentinel. And
// its moment is racewindow's own choice, which the target cannot foresee:
// so what a poll missed at its last look before the signal came of the signal.
func (h *History) Follows(e, other probes.Event) bool {
	if other.Name != probes.Stopped || e.Before(other.Place) {
		return other.Before(e.Place)
	}
	watched := h.Model.evidence(e.Name)
	lookedFor := watched != nil && watched.Traits().Polled || h.SeenByClients(e.Name)
	polled := lookedFor && e.At > other.At
	return other.Before(e.Place) || e.Name == probes.Sentinel || polled
}

// Doubt says why the events of these names may be incomplete or misplaced, if so.
func (h *History) Doubt(names ...probes.Name) string {
	for _, name := range names {
		if doubt := h.doubtOf(name); doubt != "" {
			return doubt
		}
	}
	return ""
}

func (h *History) doubtOf(name probes.Name) string {
	switch {
	case h.Blind[name] != "":
		return whyMissed(h.Trial, name)
	case h.isBuffered(name):
		return fmt.Sprintf("the %s lines sat in the target's output buffer, "+
			"so their time is only that of the flush", name)
	case name == probes.Sentinel && h.Sentinel == nil && h.Stale[name] != "":
		return "the sentinel was there before the target started"
	case name == probes.Sentinel && h.sentinelEarly:
		return "the sentinel came before the signal"
	case name == probes.Sentinel && h.WindowPolled:
		return "only the poll saw the sentinel, so it has no place among the events"
	case name == probes.Start && h.undated:
		return "a start marker was not written by a process of the target, " +
			"so it has no fork to be dated by"
	}
	return ""
}

// whyMissed says why the probe was blind to a piece of evidence.
func whyMissed(t *probes.Trial, name probes.Name) string {
	return fmt.Sprintf("%s evidence may have been missed: %s", name, t.Blind[name])
}

// Misdated reports whether the events of these names may stand in the wrong
// place. That is worse than some being missed: it can make a violation up.
func (h *History) Misdated(names ...probes.Name) bool {
	return h.undated && slices.Contains(names, probes.Start) || slices.ContainsFunc(names, h.isBuffered)
}

// Read returns the history of a trial as that alone shows it.
func (m Model) Read(t *probes.Trial) *History { return m.read(t, known{}) }
