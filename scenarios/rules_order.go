package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

var order = rule{
	name: "order",
	set:  func(e Expect) bool { return len(e.Order) > 0 },
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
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

// precedes rules on the last event of one name against all of another.
func precedes(h *judge.History, earlier, later probes.Name) judge.Ruling {
	if doubt := h.Doubt(earlier, later); doubt != "" {
		return judge.Unknown.Because(doubt)
	}
	if len(h.EventsOf(earlier)) == 0 {
		return kept
	}
	last := slices.MaxFunc(h.EventsOf(earlier), func(a, b probes.Event) int {
		return cmp.Or(a.Seq-b.Seq, a.Line-b.Line)
	})
	tooSoon := func(e probes.Event) bool { return e.Before(last.Place) }
	if slices.ContainsFunc(h.EventsOf(later), tooSoon) {
		reason := fmt.Sprintf("%s came before %s", later, earlier)
		return judge.Broken.Because(reason).About(string(earlier + " " + later))
	}
	return kept
}

var within = rule{
	name:   "within",
	set:    func(e Expect) bool { return len(e.Within) > 0 },
	traits: judge.Traits{Timed: true, Overrun: judge.WholeStop},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		var rulings []judge.Ruling
		for _, interval := range s.Expect.Within {
			rulings = append(rulings, inTime(h, interval))
		}
		return judge.Gravest(rulings)
	},
}

// inTime measures from the first From to the first To that is not before it.
func inTime(h *judge.History, i Interval) judge.Ruling {
	if doubt := h.Doubt(i.From, i.To); doubt != "" {
		return judge.Unknown.Because(doubt)
	}
	if len(h.EventsOf(i.From)) == 0 {
		return absent(h, i.From)
	}
	from := h.EventsOf(i.From)[0]
	for _, to := range h.EventsOf(i.To) {
		if to.Before(from.Place) {
			continue
		}
		took := h.Elapsed(from.At, to.At)
		if took <= time.Duration(*i.Max) {
			return kept
		}
		reason := fmt.Sprintf("%s came %s after %s; the limit is %v",
			i.To, words.Duration(took), i.From, i.Max)
		return judge.Broken.Because(reason).About(string(i.From + " " + i.To))
	}
	ruling := absent(h, i.To)
	if ruling.Outcome == judge.Broken {
		ruling.Reason += " after " + string(i.From)
	}
	return ruling
}

// absent rules on an event that a rule names and the trial lacks.
func absent(h *judge.History, name probes.Name) judge.Ruling {
	nothingToFinish := name == probes.Done && len(h.Starts) == 0
	optional := name == probes.Start || name == probes.Again || nothingToFinish
	switch doubt := h.Doubt(name); {
	case doubt != "":
		return judge.Unknown.Because(doubt)
	case optional:
		return judge.Idle.Because(fmt.Sprintf("there was no %s event", name))
	}
	return judge.Broken.Because(fmt.Sprintf("%s never came", name)).About(string(name))
}
