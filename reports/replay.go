package reports

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// Replay is what the trials of a replay came to, beside its case. Any violation makes the
// verdict violated, whether or not it is the case's.
type Replay struct {
	Reproduced int `json:"reproduced"` // the trials that broke the case's rule in the case's way
	// BrokeOtherwise counts those that broke only another rule, or that one in another way.
	BrokeOtherwise int    `json:"broke_otherwise"`
	Other          string `json:"other,omitempty"` // the first such violation
	// Whereabouts is that of the first trial that reproduced the case.
	Whereabouts
}

func (x *side) replay() *Replay {
	if x.Replay == nil {
		return nil
	}
	r := &Replay{Reproduced: x.Replay.Reproduced, BrokeOtherwise: x.Replay.Otherwise}
	if example := x.Replay.Example; example != nil {
		r.Whereabouts = x.whereabouts(example.Trial)
	}
	if other := x.Replay.Other; other != nil {
		r.Other = firstViolation(*other)
	}
	return r
}

func firstViolation(t analysis.Judged) string {
	violation := t.Violations()[0]
	return fmt.Sprintf("%s: %s", violation.Rule, violation.Reason)
}

// replayOutcome words a replay that was violated.
func (s *Summary) replayOutcome() string {
	r := s.Replay
	otherwise := fmt.Sprintf(", and %d broke a rule in another way", r.BrokeOtherwise)
	return words.Of(r.Reproduced, s.Trials, "replay") + " reproduced the case" +
		when(r.BrokeOtherwise > 0, otherwise) +
		fmt.Sprintf(" (broken: %s)", s.brokenRules())
}

func (s *Summary) replaySections() (all []section) {
	if s.Replay == nil {
		return nil
	}
	x := s.side
	if example := x.Replay.Example; example != nil && example.Trace().Hit != nil {
		violation, _ := example.Violation(x.Replay.Rule)
		all = append(all, section{
			Title: "reproduced in " + words.Count(s.Replay.Reproduced, "replay"),
			Lines: slices.Concat(
				x.explainPoint(example.Trial, s.Replay.Whereabouts),
				explainHarm(*example, x.Replay.Rule)),
			Listings: append(historyListings(violation), s.Replay.listings()...),
			Urgent:   true,
		})
	}
	if s.Replay.BrokeOtherwise > 0 {
		way := when(x.Replay.Subject != "", ": "+x.Replay.Subject)
		all = append(all, section{
			Title: "broken in another way in " + words.Count(s.Replay.BrokeOtherwise, "replay"),
			Lines: []string{
				fmt.Sprintf("The case is of %s%s.", x.Replay.Rule, way),
				fmt.Sprintf("Trial %d broke %s.", x.Replay.Other.Index, s.Replay.Other),
			},
			Urgent: true,
		})
	}
	return all
}
