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

var needsStart = requirement{"workers.start", func(s *Scenario) bool { return s.Workers.Start != nil }}

// count is the starts that a rule counts.
type count struct {
	starts []probes.Event
	which  string        // as it follows "2 starts" in a message
	also   []probes.Name // the evidence that it rests on, besides the starts
}

// atMost rules on the count. Missed evidence can hide starts but cannot add any, so a
// count that is already too high stands.
func (c count) atMost(limit int, h *judge.History) judge.Ruling {
	evidence := append([]probes.Name{probes.Start}, c.also...)
	switch doubt := h.Doubt(evidence...); {
	case len(c.starts) > limit && !h.Misdated(evidence...):
		var ids []string
		for _, start := range c.starts {
			ids = append(ids, cmp.Or(start.ID, start.Text))
		}
		return judge.Broken.Because(fmt.Sprintf("%s %s (%s); the limit is %d",
			words.Count(len(ids), "start"), c.which, words.Some(ids), limit))
	case doubt != "":
		return judge.Unknown.Because(doubt)
	case len(h.Starts) == 0:
		return judge.Idle.Because("no start marker was seen")
	}
	return kept
}

var lateStarts = rule{
	name:  "late_starts",
	set:   func(e Expect) bool { return e.LateStarts != nil },
	needs: needsStart,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		return count{starts: h.LateStarts, which: "after the signal"}.atMost(*s.Expect.LateStarts, h)
	},
}

var startsAfterSentinel = rule{
	name: "starts_after_sentinel",
	set:  func(e Expect) bool { return e.StartsAfterSentinel != nil },
	needs: requirement{"sentinel and workers.start", func(s *Scenario) bool {
		return s.Sentinel != nil && s.Workers.Start != nil
	}},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		switch {
		case h.SentinelMissing && s.Expect.Window == nil:
			return sentinelMissing
		case h.SentinelMissing: // the window is broken by that already
			return judge.Unknown.Because(noSentinel)
		}
		after := count{
			starts: h.AfterSentinel,
			which:  "after the sentinel",
			also:   []probes.Name{probes.Sentinel},
		}
		return after.atMost(*s.Expect.StartsAfterSentinel, h)
	},
}

var starts = rule{
	name:  "starts",
	set:   func(e Expect) bool { return e.Starts != nil },
	needs: needsStart,
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		return count{starts: h.Starts, which: "in all"}.atMost(*s.Expect.Starts, h)
	},
}

var duplicates = rule{
	name: "duplicates",
	set:  func(e Expect) bool { return e.Duplicates != nil },
	needs: requirement{
		"workers.start, as file, line or exec evidence that captures an id",
		func(s *Scenario) bool {
			start := s.Workers.Start
			return start != nil && start.spec().CapturesID() && !start.spec().Traits().Merges
		},
	},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		repeats := count{which: "of an id that had started before"}
		seen := map[string]bool{}
		for _, start := range h.Starts {
			if seen[start.ID] {
				repeats.starts = append(repeats.starts, start)
			}
			seen[start.ID] = true
		}
		return repeats.atMost(*s.Expect.Duplicates, h)
	},
}

var lastStart = rule{
	name:   "last_start",
	set:    func(e Expect) bool { return e.LastStart != nil },
	needs:  needsStart,
	traits: judge.Traits{Timed: true, Overrun: judge.FirstStep},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.LastStart)
		inTime := func(start probes.Event) bool { return h.SinceSignal(start.At) <= limit }
		tooLate := slices.DeleteFunc(slices.Clone(h.LateStarts), inTime)
		ruling := count{starts: tooLate}.atMost(0, h)
		if ruling.Outcome == judge.Broken {
			last := slices.MaxFunc(tooLate, func(a, b probes.Event) int { return cmp.Compare(a.At, b.At) })
			ruling.Reason = fmt.Sprintf("a worker started %s after the signal; the limit is %v",
				words.Duration(h.SinceSignal(last.At)), limit)
		}
		return ruling
	},
}

var unfinished = rule{
	name: "unfinished",
	set:  func(e Expect) bool { return e.Unfinished != nil },
	needs: requirement{"workers.start and workers.done", func(s *Scenario) bool {
		return s.Workers.Done != nil
	}},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		if doubt := h.Doubt(probes.Done); doubt != "" {
			return judge.Unknown.Because(doubt)
		}
		done := map[string]int{}
		for _, marker := range h.Markers(probes.Done) {
			done[marker.ID]++
		}
		open := count{which: "never done"}
		for _, start := range h.Starts {
			switch {
			case done[start.ID] == 0:
				open.starts = append(open.starts, start)
			case start.ID == "": // without ids, only the counts can be compared
				done[""]--
			}
		}
		return open.atMost(*s.Expect.Unfinished, h)
	},
}
