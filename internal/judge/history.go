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
	// Unfit says why the trial can test nothing. If it is set, no field below is.
	Unfit string

	Signal          probes.Event
	Sentinel        *probes.Event  // the first that is not before the signal
	SentinelMissing bool           // it was due, could have been seen, and never came
	Window          *time.Duration // from the signal to the sentinel
	WindowPolled    bool           // only the poll saw the sentinel

	Starts        []probes.Event // dated as the scenario says
	LateStarts    []probes.Event
	AfterSentinel []probes.Event

	model         Model
	buffered      []probes.Name
	sentinelEarly bool // it came only before the signal, and cannot come again
	undated       bool // the writer of a start marker is not known
	ties          int
}

func (m Model) read(t *probes.Trial, buffered []probes.Name) *History {
	h := &History{Trial: t, Unfit: m.Unfitness(t), model: m, buffered: buffered}
	if h.Unfit != "" {
		return h
	}
	h.Signal, _ = t.First(probes.Stopped)
	if sentinel := m.evidence(probes.Sentinel); sentinel != nil && !h.isBuffered(probes.Sentinel) {
		h.readSentinel(sentinel)
	}
	if m.Watches(probes.Start) {
		h.readStarts()
	}
	return h
}

func (h *History) isBuffered(name probes.Name) bool { return slices.Contains(h.buffered, name) }

func (h *History) readSentinel(sentinel *Evidence) {
	if events := h.EventsOf(probes.Sentinel); len(events) > 0 {
		h.Sentinel = &events[0]
		h.Window = new(h.SinceSignal(h.Sentinel.At))
		return
	}
	_, cameBefore := h.First(probes.Sentinel)
	h.sentinelEarly = cameBefore && sentinel.Traits().Once
	switch {
	case h.sentinelEarly, h.Stale[probes.Sentinel] != "":
	case h.Poll != nil && h.Poll.FirstHit != 0:
		h.Window = new(h.SinceSignal(h.Poll.FirstHit))
		h.WindowPolled = true
	default:
		h.SentinelMissing = h.Blind[probes.Sentinel] == ""
	}
}

func (h *History) readStarts() {
	h.Starts = h.Markers(probes.Start)
	if h.model.DatedByFork {
		h.dateByFork()
	}
	for _, start := range h.Starts {
		if h.Signal.Before(start.Place) {
			h.LateStarts = append(h.LateStarts, start)
		}
		if h.Sentinel != nil && h.Sentinel.Before(start.Place) {
			h.AfterSentinel = append(h.AfterSentinel, start)
		}
		if tied(start, h.Signal) || h.Sentinel != nil && tied(start, *h.Sentinel) {
			h.ties++
		}
	}
}

func tied(a, b probes.Event) bool { return !a.Before(b.Place) && !b.Before(a.Place) }

// dateByFork moves each start to the fork of the process that wrote its marker. A
// process is forked once: if it writes more markers, it is a dispatcher, and they stay.
func (h *History) dateByFork() {
	markers := map[int]int{}
	for _, start := range h.Starts {
		markers[start.PID]++
	}
	h.undated = markers[0] > 0
	for i, start := range h.Starts {
		if start.Fork != nil && markers[start.PID] == 1 {
			h.Starts[i].Place = *start.Fork
		}
	}
}

// Markers returns the events that count workers. However often a file changes, it
// is one marker.
func (h *History) Markers(name probes.Name) []probes.Event {
	events := h.Named(name)
	if watched := h.model.evidence(name); watched == nil || !watched.Traits().Merges {
		return events
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(events, func(e probes.Event) bool {
		repeated := seen[e.Text]
		seen[e.Text] = true
		return repeated
	})
}

// EventsOf returns the events that a name stands for in a rule.
func (h *History) EventsOf(name probes.Name) []probes.Event {
	switch name {
	case probes.Start:
		return h.Starts
	case probes.Sentinel:
		beforeSignal := func(e probes.Event) bool { return e.Before(h.Signal.Place) }
		return slices.DeleteFunc(h.Named(name), beforeSignal)
	default:
		return h.Named(name)
	}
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

// Misdated reports whether the starts, or the events of these names, may stand in the
// wrong place. That is worse than some being missed: it can make a violation up.
func (h *History) Misdated(names ...probes.Name) bool {
	return h.undated || slices.ContainsFunc(names, h.isBuffered)
}

// Elapsed is the time between two moments, less that for which the probe itself had
// paused the target.
func (h *History) Elapsed(from, to time.Duration) time.Duration {
	total := to - from
	for _, pause := range h.Held {
		total -= max(0, min(to, pause.To)-max(from, pause.From))
	}
	return max(0, total)
}

// SinceSignal is the time that has [History.Elapsed] from the signal to a moment.
func (h *History) SinceSignal(at time.Duration) time.Duration { return h.Elapsed(h.Signal.At, at) }

// SignalDropped reports whether the kernel threw the stop signal away.
func (h *History) SignalDropped() bool { return drops(h.Target, h.model.Signal) }

// drops reports whether the kernel throws away this signal to this process, as it
// does for a PID 1 that neither handles nor blocks it.
func drops(p *probes.Process, signal probes.Signal) bool {
	return p != nil && p.PID == 1 && signal != "" && !(p.Handled | p.Blocked).Has(signal)
}
