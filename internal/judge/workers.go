package judge

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// This file counts workers over both lives of a trial.

// laterMarkers returns those of the second lives. A marker that the first left, and that is
// written again, is then surely another.
func (h *History) laterMarkers(name probes.Name) []probes.Event {
	markers := h.NamedIn(secondLife, name)
	written := map[string]bool{}
	for i, e := range markers {
		markers[i].Rewritten = e.Rewritten && written[e.Text]
		written[e.Text] = true
	}
	return markers
}

// StartsOverLives returns the starts of all lives.
func (h *History) StartsOverLives() Count {
	return h.Starts.and(h.countStarts(h.laterMarkers(probes.Start)))
}

// UnfinishedOverLives counts the starts that no life finished. One of the first life is finished
// if the second did the job of its id, and counts once if that began it again in vain.
func (h *History) UnfinishedOverLives() Count {
	doneLater := h.laterMarkers(probes.Done)
	open := h.unfinished(h.countStarts(h.laterMarkers(probes.Start)), doneLater)
	takenOver := map[string]bool{}
	for _, e := range slices.Concat(doneLater, open.Sure) {
		takenOver[e.ID] = e.ID != ""
	}
	first := h.unfinished(h.Starts, h.Named(probes.Done))
	return first.without(func(e probes.Event) bool { return takenOver[e.ID] }).and(open)
}
