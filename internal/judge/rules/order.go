package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

var order = rule{
	name:   "order",
	set:    func(e scenarios.Expect) bool { return len(e.Order) > 0 },
	traits: cumulative,
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		rulings := []judge.Ruling{kept}
		for _, chain := range s.Expect.Order {
			for i, name := range chain {
				if len(h.EventsOf(name)) == 0 {
					rulings = append(rulings, absent(h, name))
				}
				// Not only its neighbour, which may be tied with both.
				for _, later := range chain[i+1:] {
					rulings = append(rulings, precedes(h, name, later))
				}
			}
		}
		return judge.Gravest(rulings)
	},
}

// precedes rules on all events of one name against all of another. Missed evidence cannot
// put two that were seen the wrong way round.
func precedes(h *judge.History, earlier, later probes.Name) judge.Ruling {
	ruling := kept
	for _, first := range extremes(h.EventsOf(earlier)) {
		for _, second := range extremes(h.EventsOf(later)) {
			switch {
			case second.Before(first.Place) && !h.Misdated(earlier, later):
				reason := fmt.Sprintf("%s came before %s", later, earlier)
				return judge.Broken.Because(reason).About(string(earlier + " " + later))
			case !h.Follows(second, first):
				ruling = tied(earlier, later)
			}
		}
	}
	if doubt := h.Doubt(earlier, later); doubt != "" {
		return judge.Unknown.Because(doubt)
	}
	if earlier == probes.Start && ruling.Outcome == judge.Kept && len(h.Starts.Suspect) > 0 && len(h.EventsOf(later)) > 0 {
		if late := h.StartsAfter(h.EventsOf(later)[0], h.Starts.Suspect); len(late.Suspect) > 0 {
			return judge.Suspect.Because(late.WhySuspect())
		}
	}
	return ruling
}

func tied(a, b probes.Name) judge.Ruling {
	return judge.Tied.Because(fmt.Sprintf("%s and %s came too close together to tell which was first", a, b))
}

// extremes returns, of many events, the few that can be the first or the last: of each
// stream, those whose places begin or end soonest or latest.
func extremes(events []probes.Event) (few []probes.Event) {
	byStream := map[string][]probes.Event{}
	for _, e := range events {
		byStream[e.Stream] = append(byStream[e.Stream], e)
	}
	for _, all := range byStream {
		for _, rank := range []func(probes.Event) int{
			func(e probes.Event) int { return e.Seq },
			func(e probes.Event) int { return e.Seq + e.Spread },
			func(e probes.Event) int { return e.Line },
		} {
			compare := func(a, b probes.Event) int { return cmp.Compare(rank(a), rank(b)) }
			few = append(few, slices.MinFunc(all, compare), slices.MaxFunc(all, compare))
		}
	}
	return few
}

var within = rule{
	name:   "within",
	set:    func(e scenarios.Expect) bool { return len(e.Within) > 0 },
	traits: judge.Traits{Cumulative: true, Timed: true, Overrun: judge.WholeStop},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		var rulings []judge.Ruling
		for _, interval := range s.Expect.Within {
			rulings = append(rulings, inTime(h, interval))
		}
		return judge.Gravest(rulings)
	},
}

// inTime measures from the first From to the first To that is not before it.
func inTime(h *judge.History, i scenarios.Interval) judge.Ruling {
	if doubt := h.Doubt(i.From, i.To); doubt != "" {
		return judge.Unknown.Because(doubt)
	}
	if len(h.EventsOf(i.From)) == 0 {
		return absent(h, i.From)
	}
	from := h.EventsOf(i.From)[0]
	ruling := absent(h, i.To)
	if ruling.Outcome == judge.Broken {
		ruling.Reason += " after " + string(i.From)
	}
	mayBeInTime := false
	for _, to := range h.EventsOf(i.To) {
		took := h.Elapsed(from.Place, to.Place)
		if !h.Follows(to, from) && to != from {
			mayBeInTime = mayBeInTime || !to.Before(from.Place)
			continue
		}
		reason := fmt.Sprintf("%s came %s after %s; the limit is %v",
			i.To, words.Duration(took.Whole), i.From, i.Max)
		ruling = took.Against(time.Duration(*i.Max), reason).About(string(i.From + " " + i.To))
		break
	}
	if mayBeInTime && ruling.Outcome != judge.Kept {
		return tied(i.From, i.To)
	}
	return ruling
}

// absent rules on an event that a rule names and the trial lacks.
func absent(h *judge.History, name probes.Name) judge.Ruling {
	nothingToFinish := name == probes.Done && len(h.Starts.Sure) == 0
	nobodyToTell := h.SeenByClients(name) && (name == probes.FirstRefused || !h.HadHTTP2())
	optional := name == probes.Start || name == probes.Again || nothingToFinish || nobodyToTell
	switch doubt := h.Doubt(name); {
	case doubt != "":
		return judge.Unknown.Because(doubt)
	case h.KilledAsAsked():
		return judge.Idle.Because(fmt.Sprintf("the scenario's own KILL came before any %s event", name))
	case optional, h.EndedEarly():
		return judge.Idle.Because(fmt.Sprintf("there was no %s event", name))
	}
	return judge.Broken.Because(fmt.Sprintf("%s never came", name)).ForMissing(string(name))
}
