package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file lists what lay outside a sweep's scope. Only lines that went unseen keep the sweep from holding.

// kinds reports which kinds of point the side had or, with no point, was to have.
func (s *Side) kinds() (calls, lines bool) {
	if p := s.Points; p.Total > 0 {
		return p.Lines < p.Total, p.Lines > 0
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
	switch _, lines := s.kinds(); {
	case !lines:
		return words.Count(n, "call")
	case n == 1:
		return "1 call or line"
	default:
		return fmt.Sprintf("%d calls or lines", n)
	}
}

func (s *Side) listSweepScope() {
	w, p := s.Sweep, s.Points
	s.noteSpan()
	if p.Folded > 0 {
		s.note(gap.Folded, "the later turns of loops, %s, were not swept", s.steps(p.Folded))
	}
	if p.Inert > 0 {
		s.note(gap.Inert, "%s of child processes, which no other process can see, %s not swept",
			words.Count(p.Inert, "call"), words.Were(p.Inert))
	}
	if p.Spared > 0 {
		s.note(gap.Spared, "%s that can seldom show more than the points do %s not swept; --points all takes them",
			s.steps(p.Spared), words.Were(p.Spared))
	}
	s.noteRareLines()
	s.noteChoices()
	for _, process := range slices.Sorted(maps.Keys(w.lists.NoLines)) {
		how := "was swept by calls alone"
		if !s.wasToSweep(store.Calls) {
			how = "was not swept"
		}
		code := gap.NoLineTable
		if slices.Contains(w.lists.Unseen, process) {
			code = gap.LinesUnseen
		}
		s.note(code, "%s %s: %s", process, how, w.lists.NoLines[process])
	}
	if w.lists.LongHoldsLeft > 0 {
		s.note(gap.LongHoldsLeft, "the long hold of %v was not tried at %s where it could matter",
			s.Run.Manifest.LongHold, words.Count(w.lists.LongHoldsLeft, "point"))
	}
	if left := w.lists.PairsLeft; left > 0 {
		s.note(gap.PairsLeft, "up to %s of holds %s not tried; --resume tries more", words.Count(left, "further pair"), words.Were(left))
	}
}

func (s *Side) noteRareLines() {
	unswept := s.Sweep.lists.Rare + s.Sweep.withdrawn
	for _, point := range s.Sweep.Points {
		if point.Rare {
			unswept--
		}
	}
	if unswept > 0 {
		s.note(gap.RareLines, "%s that ran in only some trials went unswept", words.Count(unswept, "line"))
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
	if calls, lines := s.kinds(); calls && lines {
		at = "system calls and source lines"
	} else if lines {
		at = "source lines"
	}
	if s.SpansRun() {
		s.note(gap.Span, "it was swept from %s to its own exit, but only at %s", from, at)
		return
	}
	s.note(gap.Span, "only the first %v from %s were swept, and only at %s; "+
		"stop.delay sets that span", s.Scenario.Stop.Delay.Max, from, at)
}

// noteChoices lists what the user left out.
func (s *Side) noteChoices() {
	m := s.Run.Manifest
	switch {
	case len(m.Points) == 0, s.Model.Disk != "": // an older sweep had no choice
	case !s.wasToSweep(store.Lines):
		s.note(gap.PointKinds, "source lines were not swept, as --points has only calls")
	case !s.wasToSweep(store.Calls):
		s.note(gap.PointKinds, "system calls were not swept, as --points has only lines")
	}
	if len(m.Only) > 0 {
		s.note(gap.Only, "only points that match %s were swept%s", strings.Join(m.Only, " or "),
			when(s.Sweep.lists.Excluded > 0, ", which left out "+words.Count(s.Sweep.lists.Excluded, "point")))
	}
}
