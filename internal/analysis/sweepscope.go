package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file lists what lay outside a sweep's scope. None of it keeps the sweep from holding.

// Kinds reports which kinds of point the side had or, with no point, was to have.
func (s *Side) Kinds() (calls, lines bool) {
	if w := s.Sweep; len(w.Points) > 0 {
		return w.Lines < len(w.Points), w.Lines > 0
	}
	return s.wasToSweep(store.Calls), s.wasToSweep(store.Lines)
}

func (s *Side) wasToSweep(kind store.PointKind) bool {
	if asked := s.Run.Manifest.Points; len(asked) > 0 {
		return slices.Contains(asked, kind)
	}
	return kind == store.Calls
}

// steps counts what a profile saw, and did not make points.
func (s *Side) steps(n int) string {
	switch _, lines := s.Kinds(); {
	case !lines:
		return words.Count(n, "call")
	case n == 1:
		return "1 call or line"
	default:
		return fmt.Sprintf("%d calls or lines", n)
	}
}

func (s *Side) listSweepScope() {
	w := s.Sweep
	s.noteSpan()
	if w.Folded > 0 {
		s.note("folded", "the later turns of loops, "+s.steps(w.Folded)+", were not swept")
	}
	if w.Inert > 0 {
		s.note("inert", fmt.Sprintf("%s of child processes, which no other process can see, %s not swept",
			words.Count(w.Inert, "call"), words.Were(w.Inert)))
	}
	s.noteRareLines()
	s.noteChoices()
	for _, process := range slices.Sorted(maps.Keys(w.noLines)) {
		how := "was swept by calls alone"
		if !s.wasToSweep(store.Calls) {
			how = "was not swept"
		}
		s.note("no-line-table", fmt.Sprintf("%s %s: %s", process, how, w.noLines[process]))
	}
	if w.longHoldsLeft > 0 {
		s.note("long-holds-left", fmt.Sprintf("the long hold of %v was not tried at %s where it could matter",
			s.Run.Manifest.LongHold, words.Count(w.longHoldsLeft, "point")))
	}
}

func (s *Side) noteRareLines() {
	unswept := s.Sweep.rare
	for _, point := range s.Sweep.Points {
		if point.Rare {
			unswept--
		}
	}
	if unswept > 0 {
		s.note("rare-lines", fmt.Sprintf("%s that ran in only some trials went unswept", words.Count(unswept, "line")))
	}
}

func (s *Side) noteSpan() {
	from := "ready"
	switch {
	case s.Scenario.Stop.PreStop != "":
		from = "the end of stop.pre_stop"
	case s.Scenario.Ready == nil:
		from = "the launch"
	}
	at := "system calls"
	if calls, lines := s.Kinds(); calls && lines {
		at = "system calls and source lines"
	} else if lines {
		at = "source lines"
	}
	if s.SpansRun() {
		s.note("span", fmt.Sprintf("it was swept from %s to its own exit, but only at %s", from, at))
		return
	}
	s.note("span", fmt.Sprintf("only the first %v from %s were swept, and only at %s; "+
		"stop.delay sets that span", s.Scenario.Stop.Delay.Max, from, at))
}

// noteChoices lists what the user left out.
func (s *Side) noteChoices() {
	m := s.Run.Manifest
	switch {
	case len(m.Points) == 0: // an older sweep had no choice
	case !s.wasToSweep(store.Lines):
		s.note("point-kinds", "source lines were not swept, as --points has only calls")
	case !s.wasToSweep(store.Calls):
		s.note("point-kinds", "system calls were not swept, as --points has only lines")
	}
	if len(m.Only) > 0 {
		s.note("only", fmt.Sprintf("only points that match %s were swept, which left out %s",
			strings.Join(m.Only, " or "), words.Count(s.Sweep.excluded, "point")))
	}
}
