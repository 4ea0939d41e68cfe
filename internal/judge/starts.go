package judge

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Count is the starts that may be what a rule counts, by how sure that is.
type Count struct {
	Sure []probes.Event
	// Tied cannot be placed against the moment that they are counted from.
	Tied []probes.Event
	// Suspect show on the wrong side of it, and may be no start there at all.
	Suspect []probes.Event
}

// Why a start is suspect.
const (
	markerRewritten = "a start marker that was there already was written again, which may be " +
		"another start; give each start a marker of its own, or watch it as changed or as a line"
	workerWaited = "a worker was forked in time, but waited before it wrote its marker, so it may " +
		"have been given its job late; date starts by their markers, or write the marker first"
)

func (c Count) and(other Count) Count {
	return Count{
		Sure:    slices.Concat(c.Sure, other.Sure),
		Tied:    slices.Concat(c.Tied, other.Tied),
		Suspect: slices.Concat(c.Suspect, other.Suspect),
	}
}

func (c Count) without(unwanted func(probes.Event) bool) Count {
	filter := func(events []probes.Event) []probes.Event { return slices.DeleteFunc(slices.Clone(events), unwanted) }
	return Count{Sure: filter(c.Sure), Tied: filter(c.Tied), Suspect: filter(c.Suspect)}
}

// WhySuspect explains the first suspect start.
func (c Count) WhySuspect() string {
	if c.Suspect[0].Rewritten {
		return markerRewritten
	}
	return workerWaited
}

func (h *History) readStarts() {
	h.DatedStarts = h.Named(probes.Start)
	if h.Model.DatedByFork {
		h.dateByFork()
	}
	h.Starts = h.countStarts(h.DatedStarts)
	h.LateStarts = h.StartsAfter(h.Signal, h.DatedStarts)
	if h.Sentinel != nil {
		h.AfterSentinel = h.StartsAfter(*h.Sentinel, h.DatedStarts)
	}
}

func (h *History) countStarts(markers []probes.Event) (count Count) {
	for _, start := range h.firstOfEach(probes.Start, markers) {
		if start.Rewritten {
			count.Suspect = append(count.Suspect, start)
		} else {
			count.Sure = append(count.Sure, start)
		}
	}
	return count
}

// StartsAfter counts those of some dated starts that are not before an event.
func (h *History) StartsAfter(boundary probes.Event, starts []probes.Event) (count Count) {
	if !h.signalled {
		return Count{}
	}
	var after, tied []probes.Event
	for _, start := range starts {
		switch {
		case boundary.Before(start.Place):
			after = append(after, start)
		case !start.Before(boundary.Place):
			tied = append(tied, start)
		}
	}
	// Of a file that was changed on both sides of the boundary, the later change counts.
	for _, start := range h.firstOfEach(probes.Start, slices.Concat(after, tied)) {
		forkedInTime := h.Model.DatedByFork && start.Waited && start.Fork != nil && !boundary.Before(*start.Fork)
		switch {
		case !boundary.Before(start.Place):
			count.Tied = append(count.Tied, start)
		case start.Rewritten, forkedInTime && h.markersBy[start.PID] == 1:
			count.Suspect = append(count.Suspect, start)
		default:
			count.Sure = append(count.Sure, start)
		}
	}
	return count
}

// dateByFork moves each start to the fork of the process that wrote its marker, if that
// went straight there. A process is forked once: if it writes more markers, it is a
// dispatcher, and they stay.
func (h *History) dateByFork() {
	h.markersBy = map[int]int{}
	for _, start := range h.firstOfEach(probes.Start, h.DatedStarts) {
		if !start.Rewritten {
			h.markersBy[start.PID]++
		}
	}
	h.undated = h.markersBy[0] > 0
	for i, start := range h.DatedStarts {
		if start.Fork != nil && h.markersBy[start.PID] == 1 && !start.Waited {
			h.DatedStarts[i].Place = *start.Fork
		}
	}
}

// firstOfEach returns the events that count workers. However often a file is written to
// before it is closed, that is one marker.
func (h *History) firstOfEach(name probes.Name, events []probes.Event) []probes.Event {
	if watched := h.Model.evidence(name); watched == nil || !watched.Traits().Merges {
		return events
	}
	type opening struct {
		file   string
		number int
	}
	seen := map[opening]bool{}
	return slices.DeleteFunc(slices.Clone(events), func(e probes.Event) bool {
		repeated := seen[opening{e.Text, e.Opening}]
		seen[opening{e.Text, e.Opening}] = true
		return repeated
	})
}

// unfinished counts the starts that no done marker answers. Each answers one start, and none
// that comes after it. Where that is open the start is tied: as it is if the marker came before
// its id had ever started, and so may have overtaken that start's marker.
func (h *History) unfinished(starts Count, done []probes.Event) (open Count) {
	done = h.firstOfEach(probes.Done, done)
	open.Sure = unanswered(starts.Sure, done, surelyEarlier)
	if most := unanswered(starts.Sure, done, perhapsEarlier); len(most) > len(open.Sure) {
		open.Tied = most[len(open.Sure):]
	}
	all := slices.Concat(starts.Sure, starts.Suspect)
	slices.SortStableFunc(all, func(a, b probes.Event) int { return a.Seq - b.Seq })
	if more := len(unanswered(all, done, surelyEarlier)) - len(open.Sure); more > 0 {
		open.Suspect = starts.Suspect[:min(more, len(starts.Suspect))]
	}
	return open
}

// earlier reports whether a done marker is of an earlier job than a start of its id.
type earlier func(marker, start probes.Event, startedBefore bool) bool

func surelyEarlier(marker, start probes.Event, startedBefore bool) bool {
	return startedBefore && marker.Before(start.Place)
}

func perhapsEarlier(marker, start probes.Event, startedBefore bool) bool {
	return marker.Before(start.Place) || startedBefore && !start.Before(marker.Place)
}

func unanswered(starts, done []probes.Event, isEarlier earlier) (open []probes.Event) {
	answers := map[string][]probes.Event{}
	for _, marker := range done {
		answers[marker.ID] = append(answers[marker.ID], marker)
	}
	started := map[string]bool{}
	for _, start := range starts {
		left := answers[start.ID]
		// Without ids, only the counts can be compared.
		for start.ID != "" && len(left) > 0 && isEarlier(left[0], start, started[start.ID]) {
			left = left[1:]
		}
		if len(left) == 0 {
			open = append(open, start)
		} else {
			left = left[1:]
		}
		answers[start.ID] = left
		started[start.ID] = true
	}
	return open
}
