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

var cumulative = judge.Traits{Cumulative: true}

// count is the starts that a rule counts.
type count struct {
	judge.Count
	which string        // as it follows "2 starts" in a message
	did   string        // the same in plain words, as it follows "2 jobs"
	also  []probes.Name // the evidence that it rests on, besides the starts
}

// atMost rules on the count. Missed evidence can hide starts but cannot add any, so a
// count that is already too high stands. It is kept only if it would be with every start
// that is in doubt.
func (c count) atMost(limit int, h *judge.History) judge.Ruling {
	evidence := append([]probes.Name{probes.Start}, c.also...)
	switch doubt := h.Doubt(evidence...); {
	case len(c.Sure) > limit && !h.Misdated(evidence...):
		var ids []string
		for _, start := range c.Sure {
			ids = append(ids, cmp.Or(start.ID, start.Text))
		}
		broken := judge.Broken.Because(fmt.Sprintf("%s %s (%s); the limit is %d",
			words.Count(len(ids), "start"), c.which, words.Some(ids), limit)).Of(float64(len(ids)))
		jobs := words.Count(len(ids), "job")
		if program := c.Sure[0].Program; program != "" {
			jobs += " of " + program
		}
		broken.Plainly = jobs + " " + cmp.Or(c.did, "started "+c.which)
		if c.Sure[0].ID != "" {
			broken.Plainly += " (id " + words.Some(ids) + ")"
		}
		broken.Plainly += fmt.Sprintf("; the limit is %d", limit)
		return broken
	case doubt != "":
		return judge.Unknown.Because(doubt)
	case len(c.Sure)+len(c.Suspect) > limit:
		return judge.Suspect.Because(c.WhySuspect())
	case len(c.Sure)+len(c.Suspect)+len(c.Tied) > limit:
		return judge.Tied.Because("a start came too close to tell whether it was " + c.which)
	case len(h.Starts.Sure) == 0:
		return judge.Idle.Because("no start marker was seen")
	}
	return kept
}

var lateStarts = rule{
	name:   "late_starts",
	set:    func(e scenarios.Expect) bool { return e.LateStarts != nil },
	traits: cumulative,
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		return count{Count: h.LateStarts, which: "after the signal"}.atMost(*s.Expect.LateStarts, h)
	},
}

var startsAfterSentinel = rule{
	name:   "starts_after_sentinel",
	set:    func(e scenarios.Expect) bool { return e.StartsAfterSentinel != nil },
	traits: cumulative,
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		switch {
		case h.KilledBeforeSentinel():
			return killedFirst
		case h.SentinelMissing && s.Expect.Window == nil:
			return sentinelMissing
		case h.SentinelMissing: // the window is broken by that already
			return judge.Unknown.Because(noSentinel)
		}
		after := count{
			Count: h.AfterSentinel,
			which: "after the sentinel",
			also:  []probes.Name{probes.Sentinel},
		}
		if h.Sentinel != nil && h.Sentinel.Text != "" {
			after.did = fmt.Sprintf("started after the sentinel `%s`", h.Sentinel.Text)
		}
		return after.atMost(*s.Expect.StartsAfterSentinel, h)
	},
}

var starts = rule{
	name:   "starts",
	set:    func(e scenarios.Expect) bool { return e.Starts != nil },
	traits: cumulative,
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		return count{Count: h.Starts, which: "in all"}.atMost(*s.Expect.Starts, h)
	},
}

var duplicates = rule{
	name:   "duplicates",
	set:    func(e scenarios.Expect) bool { return e.Duplicates != nil },
	traits: cumulative,
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		all := h.StartsOverLives()
		repeats := count{Count: judge.Count{Suspect: all.Suspect}, which: "of an id that had started before", did: "started a second time"}
		seen := map[string]bool{}
		for _, start := range all.Sure {
			if seen[start.ID] {
				repeats.Sure = append(repeats.Sure, start)
			}
			seen[start.ID] = true
		}
		return repeats.atMost(*s.Expect.Duplicates, h)
	},
}

var lastStart = rule{
	name:   "last_start",
	set:    func(e scenarios.Expect) bool { return e.LastStart != nil },
	traits: judge.Traits{Cumulative: true, Timed: true, Overrun: judge.FirstStep},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.LastStart)
		var over, surelyOver []probes.Event
		for _, start := range h.DatedStarts {
			switch h.Elapsed(h.Signal.Place, start.Place).Against(limit, "").Outcome {
			case judge.Broken:
				surelyOver = append(surelyOver, start)
			case judge.Paused:
				over = append(over, start)
			default:
			}
		}
		tooLate := count{Count: h.StartsAfter(h.Signal, surelyOver), which: "after the signal"}
		ruling := tooLate.atMost(0, h)
		switch {
		case ruling.Outcome == judge.Broken:
			last := slices.MaxFunc(tooLate.Sure, func(a, b probes.Event) int { return cmp.Compare(a.At, b.At) })
			took := h.SinceSignal(last.At)
			return took.Against(limit, fmt.Sprintf("a worker started %s after the signal; the limit is %v",
				words.Duration(took.Whole), limit))
		case ruling.Outcome == judge.Kept && len(over) > 0:
			return judge.OnlyOurs
		}
		return ruling
	},
}

var unfinished = rule{
	name: "unfinished",
	set:  func(e scenarios.Expect) bool { return e.Unfinished != nil },
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		if doubt := h.Doubt(probes.Done); doubt != "" {
			return judge.Unknown.Because(doubt)
		}
		ruling := count{Count: h.UnfinishedOverLives(), which: "never done", did: "started and never finished"}.atMost(*s.Expect.Unfinished, h)
		if ruling.Outcome == judge.Tied {
			ruling.Reason = "a done marker did not clearly follow the start of its id; " +
				"write the start marker first, and give each job an id of its own"
		}
		return ruling
	},
}
