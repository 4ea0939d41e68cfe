package scenarios

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// optional reports whether a trial may well have no event of this name.
func (h *history) optional(name probes.Name) bool {
	return name == probes.Start || name == probes.Again || name == probes.Done && len(h.starts) == 0
}

// absent rules on an event that a rule names and the trial lacks.
func (h *history) absent(name probes.Name) Ruling {
	switch doubt := h.doubt(name); {
	case doubt != "":
		return unknown(doubt)
	case h.optional(name):
		return idle(fmt.Sprintf("there was no %s event", name))
	}
	return broken(fmt.Sprintf("%s never came", name)).about(string(name))
}

// gravest returns the ruling that decides among several on one rule.
func gravest(rulings []Ruling) Ruling {
	gravity := []Outcome{Kept, Idle, Unknown, Broken}
	return slices.MaxFunc(rulings, func(a, b Ruling) int { return slices.Index(gravity, a.Outcome) - slices.Index(gravity, b.Outcome) })
}

func order(h *history) Ruling {
	rulings := []Ruling{kept}
	for _, chain := range h.expect.Order {
		for i, name := range chain {
			if len(h.events(name)) == 0 {
				rulings = append(rulings, h.absent(name))
			}
			for _, next := range chain[i+1:] { // not only the neighbour, which may be tied with both
				rulings = append(rulings, h.precedes(name, next))
			}
		}
	}
	return gravest(rulings)
}

func (h *history) precedes(earlier, later probes.Name) Ruling {
	if doubt := h.doubt(earlier, later); doubt != "" {
		return unknown(doubt)
	}
	first, second := h.events(earlier), h.events(later)
	if len(first) == 0 || len(second) == 0 {
		return kept
	}
	last := slices.MaxFunc(first, func(a, b probes.Event) int { return compare(a.Place, b.Place) })
	if slices.ContainsFunc(second, func(e probes.Event) bool { return e.Before(last.Place) }) {
		return broken(fmt.Sprintf("%s came before %s", later, earlier)).about(string(earlier + " " + later))
	}
	return kept
}

func compare(a, b probes.Place) int {
	if a.Seq != b.Seq {
		return a.Seq - b.Seq
	}
	return a.Line - b.Line
}

func within(h *history) Ruling {
	var rulings []Ruling
	for _, interval := range h.expect.Within {
		rulings = append(rulings, h.inTime(interval))
	}
	return gravest(rulings)
}

// inTime measures from the first From to the first To that is not before it.
func (h *history) inTime(i Interval) Ruling {
	if doubt := h.doubt(i.From, i.To); doubt != "" {
		return unknown(doubt)
	}
	from := h.events(i.From)
	if len(from) == 0 {
		return h.absent(i.From)
	}
	for _, to := range h.events(i.To) {
		if to.Before(from[0].Place) {
			continue
		}
		if took := h.elapsed(from[0].At, to.At); took > time.Duration(*i.Max) {
			return broken(fmt.Sprintf("%s came %s after %s; the limit is %v", i.To, millis(took), i.From, i.Max)).about(string(i.From + " " + i.To))
		}
		return kept
	}
	ruling := h.absent(i.To)
	if ruling.Outcome == Broken {
		ruling.Reason += " after " + string(i.From)
	}
	return ruling
}
