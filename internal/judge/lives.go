package judge

import "github.com/racewindow/racewindow/probes"

// This file counts workers over both lives of a trial.

// secondLifeOf returns a history with the starts of the second life in place of the first's. A
// marker that the first life left, and that is written again, is then surely another start.
func (h *History) secondLifeOf() *History {
	trial := *h.Trial
	trial.Events = nil
	type marker struct {
		name probes.Name
		text string
	}
	written := map[marker]bool{}
	for _, e := range h.Events {
		if e.Life != secondLife {
			continue
		}
		here := marker{e.Name, e.Text}
		e.Life = 0
		e.Rewritten = e.Rewritten && written[here]
		written[here] = true
		trial.Events = append(trial.Events, e)
	}
	second := &History{Trial: &trial, Model: h.Model, known: h.known}
	second.Model.DatedByFork = false // its forks are not followed
	second.readStarts()
	return second
}

// StartsOverLives returns the starts of all lives.
func (h *History) StartsOverLives() Count {
	if h.Restart == nil {
		return h.Starts
	}
	return h.Starts.and(h.secondLifeOf().Starts)
}

// UnfinishedOverLives counts the starts that no life finished. One of the first life is finished
// if the second did the job of its id, and counts once if that began it again in vain.
func (h *History) UnfinishedOverLives() Count {
	first := h.Unfinished()
	if h.Restart == nil {
		return first
	}
	second := h.secondLifeOf()
	open := second.Unfinished()
	takenOver := map[string]bool{}
	for _, events := range [][]probes.Event{second.Named(probes.Done), open.Sure} {
		for _, e := range events {
			takenOver[e.ID] = e.ID != ""
		}
	}
	return first.without(func(e probes.Event) bool { return takenOver[e.ID] }).and(open)
}
