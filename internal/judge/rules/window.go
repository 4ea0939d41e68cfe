package rules

import (
	"fmt"
	"math"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	noSentinel = "the sentinel never came"
	// starvedPoll is a gap between polls that only a starved observer leaves.
	starvedPoll = 3 * time.Millisecond
)

var sentinelMissing = judge.Broken.Because(noSentinel).ForMissing(judge.SentinelMissing).Of(math.Inf(1))

var killedFirst = judge.NotApplicable.Because("the scenario's own KILL came before the sentinel")

var window = rule{
	name: "window",
	set:  func(e scenarios.Expect) bool { return e.Window != nil },
	// A sentinel that never comes must break some rule.
	implied: func(s *scenarios.Scenario) bool { return s.Sentinel != nil && s.Expect.StartsAfterSentinel == nil },
	traits:  judge.Traits{Cumulative: true, MeasuresRace: true, Timed: true, Overrun: judge.FirstStep},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		limit := s.Expect.Window
		switch {
		case h.KilledBeforeSentinel():
			return killedFirst
		case h.SentinelMissing:
			return sentinelMissing
		case h.Window == nil:
			return judge.Unknown.Because(h.Doubt(probes.Sentinel))
		case limit == nil || *h.Window <= time.Duration(*limit):
			return kept
		}
		return longWindow(h, time.Duration(*limit))
	},
}

// longWindow rules on a window that reads over its limit. An event is read late, never
// early, and the poll shows whether that is all that happened.
func longWindow(h *judge.History, limit time.Duration) judge.Ruling {
	poll := h.Poll
	pollSawIt := poll != nil && poll.FirstHit != 0
	if doubt := h.Doubt(probes.Sentinel); doubt != "" && !pollSawIt { // an earlier one may be lost
		return judge.Unknown.Because(doubt)
	}
	if pollSawIt {
		if h.SinceSignal(poll.FirstHit).Whole <= limit {
			return kept
		}
		limitInGap := h.SinceSignal(poll.LastMiss).Whole <= limit
		starved := poll.FirstHit-poll.LastMiss > starvedPoll
		if limitInGap && (h.WindowPolled || starved) {
			return judge.Unknown.Because(
				"the observer could not tell on which side of the limit the window ended")
		}
	}
	took := h.SinceSignal(h.Signal.At + *h.Window)
	if !pollSawIt {
		took.Shorter = h.Sentinel.Late
	}
	return took.Against(limit, fmt.Sprintf("the window was %s; the limit is %v", words.Duration(*h.Window), limit))
}
