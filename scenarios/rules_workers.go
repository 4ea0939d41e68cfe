package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	noSentinel = "the sentinel never came"
	noStart    = "no start marker was seen"
	// starvedPoll is a gap between polls that only a starved observer leaves.
	starvedPoll = 3 * time.Millisecond
)

func window(h *history) Ruling {
	switch {
	case h.missing:
		return broken(noSentinel).about("missing")
	case h.window == nil:
		return unknown(h.doubt(probes.Sentinel))
	case h.expect.Window == nil || *h.window <= time.Duration(*h.expect.Window):
		return kept
	}
	// An event is read late, never early. The poll shows whether that is all that happened.
	if limit, poll := time.Duration(*h.expect.Window), h.Poll; poll != nil && poll.FirstHit != 0 {
		if h.sinceSignal(poll.FirstHit) <= limit {
			return kept
		}
		if h.sinceSignal(poll.LastMiss) <= limit && (h.polled || poll.FirstHit-poll.LastMiss > starvedPoll) {
			return unknown("the observer could not tell on which side of the limit the window ended")
		}
	}
	return broken(fmt.Sprintf("the window was %s; the limit is %v", millis(*h.window), h.expect.Window))
}

// atMost rules on a count of starts. Missed evidence can hide some but cannot
// add any, so a count that is already too high stands.
func (h *history) atMost(found []probes.Event, limit int, what string, depends ...probes.Name) Ruling {
	misdated := h.undated || slices.ContainsFunc(depends, func(n probes.Name) bool { return slices.Contains(h.buffered, n) })
	switch doubt := h.doubt(depends...); {
	case len(found) > limit && !misdated:
		var ids []string
		for _, e := range found {
			ids = append(ids, cmp.Or(e.ID, e.Text))
		}
		return broken(fmt.Sprintf("%s%s (%s); the limit is %d", counted(len(found), "start"), what, some(ids), limit))
	case doubt != "":
		return unknown(doubt)
	case len(h.starts) == 0:
		return idle(noStart)
	}
	return kept
}

func lateStarts(h *history) Ruling {
	return h.atMost(h.late, *h.expect.LateStarts, " after the signal", probes.Start)
}

func startsAfterSentinel(h *history) Ruling {
	switch {
	case h.missing && h.expect.Window == nil:
		return broken(noSentinel).about("missing")
	case h.missing:
		return unknown(noSentinel)
	}
	return h.atMost(h.afterSentinel, *h.expect.StartsAfterSentinel, " after the sentinel", probes.Start, probes.Sentinel)
}

func starts(h *history) Ruling { return h.atMost(h.starts, *h.expect.Starts, " in all", probes.Start) }

func duplicates(h *history) Ruling {
	var repeats []probes.Event
	seen := map[string]bool{}
	for _, start := range h.starts {
		if seen[start.ID] {
			repeats = append(repeats, start)
		}
		seen[start.ID] = true
	}
	return h.atMost(repeats, *h.expect.Duplicates, " of an id that had started before", probes.Start)
}

func lastStart(h *history) Ruling {
	limit := *h.expect.LastStart
	tooLate := slices.DeleteFunc(slices.Clone(h.late), func(e probes.Event) bool { return h.sinceSignal(e.At) <= time.Duration(limit) })
	ruling := h.atMost(tooLate, 0, "", probes.Start)
	if ruling.Outcome == Broken {
		last := slices.MaxFunc(tooLate, func(a, b probes.Event) int { return cmp.Compare(a.At, b.At) })
		ruling.Reason = fmt.Sprintf("a worker started %s after the signal; the limit is %v", millis(h.sinceSignal(last.At)), limit)
	}
	return ruling
}

func unfinished(h *history) Ruling {
	if doubt := h.doubt(probes.Done); doubt != "" {
		return unknown(doubt)
	}
	// Without ids all markers have the same one, and only the counts are compared.
	done := map[string]int{}
	for _, e := range h.markers(probes.Done, h.scenario.Workers.Done) {
		done[e.ID]++
	}
	open := slices.DeleteFunc(slices.Clone(h.starts), func(start probes.Event) bool {
		if start.ID == "" {
			done[""]--
			return done[""] >= 0
		}
		return done[start.ID] > 0
	})
	return h.atMost(open, *h.expect.Unfinished, " never done", probes.Start)
}
