package scenarios

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// history is a trial read against its scenario: what the rules have in common.
type history struct {
	*probes.Trial
	scenario *Scenario
	expect   Expect
	buffered []probes.Name
	unfit    string

	signal   probes.Event
	sentinel *probes.Event
	early    bool // the sentinel came only before the signal
	window   *time.Duration
	missing  bool
	polled   bool

	starts        []probes.Event // dated as the scenario says
	undated       bool           // the writer of a marker is not known
	late          []probes.Event
	afterSentinel []probes.Event
	ties          int
}

func readHistory(s *Scenario, t *probes.Trial, buffered []probes.Name) *history {
	h := &history{Trial: t, scenario: s, expect: s.Expect, buffered: buffered, unfit: unfitness(s, t)}
	if h.unfit != "" {
		return h
	}
	h.signal, _ = t.First(probes.Stopped)
	if s.Sentinel != nil {
		h.readSentinel()
	}
	if s.Workers.Start != nil {
		h.readStarts()
	}
	return h
}

func (h *history) readSentinel() {
	if slices.Contains(h.buffered, probes.Sentinel) {
		return
	}
	if events := h.events(probes.Sentinel); len(events) > 0 {
		h.sentinel, h.window = &events[0], new(h.sinceSignal(events[0].At))
		return
	}
	// A file can be written, or a line printed, again; but a path appears or goes once.
	_, seen := h.First(probes.Sentinel)
	h.early = seen && h.scenario.Sentinel.File+h.scenario.Sentinel.Gone != ""
	switch {
	case h.early, h.Stale[probes.Sentinel] != "":
	case h.Poll != nil && h.Poll.FirstHit != 0:
		h.window, h.polled = new(h.sinceSignal(h.Poll.FirstHit)), true
	default:
		h.missing = h.Blind[probes.Sentinel] == ""
	}
}

func (h *history) readStarts() {
	h.starts = h.markers(probes.Start, h.scenario.Workers.Start)
	if h.scenario.Workers.DatedBy == ByFork {
		// A process is forked once. If it writes more markers, it is a dispatcher.
		markers := map[int]int{}
		for _, start := range h.starts {
			markers[start.PID]++
		}
		for i, start := range h.starts {
			h.undated = h.undated || start.PID == 0
			if start.Fork != nil && markers[start.PID] == 1 {
				h.starts[i].Place = *start.Fork
			}
		}
	}
	tied := func(a, b probes.Place) bool { return !a.Before(b) && !b.Before(a) }
	for _, start := range h.starts {
		if h.signal.Before(start.Place) {
			h.late = append(h.late, start)
		}
		if h.sentinel != nil && h.sentinel.Before(start.Place) {
			h.afterSentinel = append(h.afterSentinel, start)
		}
		if tied(start.Place, h.signal.Place) || h.sentinel != nil && tied(start.Place, h.sentinel.Place) {
			h.ties++
		}
	}
}

// markers returns a worker's events. However often a file changes, it is one marker.
func (h *history) markers(name probes.Name, evidence *Evidence) []probes.Event {
	seen := map[string]bool{}
	return slices.DeleteFunc(h.Named(name), func(e probes.Event) bool {
		repeated := seen[e.Text] && evidence.Changed != ""
		seen[e.Text] = true
		return repeated
	})
}

// events returns the events that a name stands for in a rule.
func (h *history) events(name probes.Name) []probes.Event {
	switch name {
	case probes.Start:
		return h.starts
	case probes.Sentinel:
		return slices.DeleteFunc(h.Named(name), func(e probes.Event) bool { return e.Before(h.signal.Place) })
	default:
		return h.Named(name)
	}
}

// doubt says why the events of these names may be incomplete or misplaced, if so.
func (h *history) doubt(names ...probes.Name) string {
	for _, name := range names {
		switch {
		case h.Blind[name] != "":
			return missed(h.Trial, name)
		case slices.Contains(h.buffered, name):
			return fmt.Sprintf("the %s lines sat in the target's output buffer, so their time is only that of the flush", name)
		case name == probes.Sentinel && h.sentinel == nil && h.Stale[name] != "":
			return "the sentinel was there before the target started"
		case name == probes.Sentinel && h.early:
			return "the sentinel came before the signal"
		case name == probes.Sentinel && h.polled:
			return "only the poll saw the sentinel, so it has no place among the events"
		case name == probes.Start && h.undated:
			return "a start marker was not written by a process of the target, so it has no fork to be dated by"
		}
	}
	return ""
}

// elapsed is the time between two moments, less what the harness itself held the target.
func (h *history) elapsed(from, to time.Duration) time.Duration {
	total := to - from
	for _, held := range h.Held {
		total -= max(0, min(to, held.To)-max(from, held.From))
	}
	return max(0, total)
}

func (h *history) sinceSignal(at time.Duration) time.Duration { return h.elapsed(h.signal.At, at) }

// missed says why the probe was blind to a piece of evidence.
func missed(t *probes.Trial, name probes.Name) string {
	return fmt.Sprintf("%s evidence may have been missed: %s", name, t.Blind[name])
}
