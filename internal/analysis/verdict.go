package analysis

import (
	"fmt"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

// A side is inconclusive if more than one trial in this many is.
const inconclusiveOneIn = 10

// conclude gives the side its verdict, once all its trials are counted. A violation
// stands whatever else went wrong. Short of one, any doubt keeps the side from holding.
func (s *Side) conclude() error {
	s.Diagnoses = s.survey.Diagnoses()
	if s.Sweep != nil {
		if err := s.concludeSweep(); err != nil {
			return err
		}
	} else {
		s.doubtShortfall("trials", len(s.Rows), s.plannedTrials())
	}
	s.doubtUntested()
	if trials := len(s.Rows); s.Inconclusive*inconclusiveOneIn > trials {
		s.doubt(fmt.Sprintf("%d of %d trials could not be judged", s.Inconclusive, trials))
	}
	if len(s.Rows) == 0 && len(s.Doubts) == 0 {
		s.doubt("there was no trial")
	}
	switch {
	case s.Violated > 0:
		s.Verdict = judge.Violated
	case len(s.Doubts) > 0:
		s.Verdict = judge.Inconclusive
	default:
		s.Verdict = judge.Held
	}
	return nil
}

func (s *Side) doubt(why string) { s.Doubts = append(s.Doubts, why) }

// plannedTrials counts the timed trials that the shards at hand were to run.
func (s *Side) plannedTrials() (planned int) {
	for index := range s.Scenario.Trials {
		if s.Run.HasTrial(index) {
			planned++
		}
	}
	return planned
}

// doubtShortfall notes how the trials or points at hand fall short of the plan.
func (s *Side) doubtShortfall(what string, done, planned int) {
	if missing := s.Run.MissingShards(); len(missing) > 0 {
		s.doubt(fmt.Sprintf("%d of %d shards are missing", len(missing), s.Run.Manifest.Shard.Count))
	}
	if done >= planned {
		return
	}
	why := s.Run.Cut()
	if why == "" {
		why = "the run did not finish"
	}
	s.doubt(fmt.Sprintf("%d of %d %s were left: %s", planned-done, planned, what, why))
}

// doubtUntested notes the rules and the markers that the judged trials never exercised.
func (s *Side) doubtUntested() {
	if judgedAny := len(s.Rows) > s.Inconclusive; !judgedAny {
		return
	}
	// A replay sits at one point, and need exercise only the rule of its case.
	only := judge.RuleName(s.Run.Manifest.Rule)
	for _, r := range s.Rules {
		wanted := !r.NotApplicable && (only == "" || only == r.Rule)
		if wanted && r.Tested == 0 && s.Violated == 0 {
			s.doubt(fmt.Sprintf("%s was never tested", r.Rule))
		}
	}
	if s.Model.Watches(probes.Start) && s.Starts.Total == 0 && only == "" {
		s.doubt("no start marker was seen in any trial")
	}
}
