package analysis

import (
	"cmp"
	"fmt"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// LuckyPass is the chance of missing its case that a replay may leave.
const LuckyPass = 0.001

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

func (s *Side) addReplay(t Judged) {
	switch saved := (Way{Rule: s.Run.Manifest.Rule, Subject: s.Run.Manifest.Case.Subject}); {
	case saved.ReproducedBy(t):
		s.Replay.Reproduced++
		s.Reproduction = cmp.Or(s.Reproduction, &t)
	case t.Verdict == scenarios.Violated:
		s.Replay.BrokeOtherwise++
		s.Otherwise = cmp.Or(s.Otherwise, &t)
	}
}

// concludeReplay also says so if the trials were not simply at the saved point.
func (s *Side) concludeReplay() {
	if s.Reproduction != nil {
		s.Worst = s.Reproduction
		s.Replay.Whereabouts = s.WhereaboutsOf(s.Reproduction.Trial)
	}
	if s.Otherwise != nil {
		violation := s.Otherwise.Violations()[0]
		s.Replay.Other = fmt.Sprintf("%s: %s", violation.Rule, violation.Reason)
	}
	if rate := s.Run.Manifest.Case.Replayed; rate.Trials > 0 && s.Violated == 0 {
		if chance := stats.ChanceToMiss(rate.Reproduced, rate.Trials, s.Trials); chance >= LuckyPass {
			s.note(gap.FewReplays, "the case showed in %s when it was saved, so there is a chance of %.2g%% that %s missed it",
				words.Of(rate.Reproduced, rate.Trials, "replay"), 100*chance, words.Count(s.Trials, "trial"))
		}
	}
	if s.Trials == 0 || s.Rows[s.Trials-1].Aim == nil { // this version does not have the point
		return
	}
	saved, taken := s.Run.Manifest.Case, s.Rows[s.Trials-1].Aim.Point
	switch {
	case saved.Searched > 0:
		s.note(gap.PointMoved, "the case was saved at %s of another version; after %s there and around it, %s was taken; "+
			"only a sweep tries the rest", saved.Point.Words(), words.Count(saved.Searched, "trial"), taken.Words())
	case taken != saved.Point && saved.Point.IsLine():
		s.note(gap.PointMoved, "the case was saved at %s, and that function has moved; its line is now %s",
			saved.Point.Words(), taken.Words())
	case taken != saved.Point:
		s.note(gap.PointMoved, "the case was saved at %v, which in this version is %v", saved.Point, taken)
	}
}
