package analysis

import (
	"fmt"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/diagnose"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// A side cannot hold if it lacks more than one in this many of its trials or points.
const lackingOneIn = 10

// Gap is something that a run did not cover.
type Gap struct {
	Code    string
	Message string
	// Shortfall is set if it was meant to be covered, so that the side cannot hold. The
	// message then has none of the user's text, as a headline may quote it.
	Shortfall bool
	Detail    string // what more there is to say, in anyone's words
}

// Shortfalls returns the messages of the gaps that keep the side from holding.
func (s *Side) Shortfalls() (messages []string) {
	for _, gap := range s.Gaps {
		if gap.Shortfall {
			messages = append(messages, gap.Message)
		}
	}
	return messages
}

func (s *Side) fallShort(code, message string) {
	s.Gaps = append(s.Gaps, Gap{Code: code, Message: message, Shortfall: true})
}

// lack notes a part that is missing of a whole. Over a tenth is a shortfall.
func (s *Side) lack(code string, part, whole int, message string) {
	if part > 0 {
		s.Gaps = append(s.Gaps, Gap{Code: code, Message: message, Shortfall: part*lackingOneIn > whole})
	}
}

// conclude gives the side its verdict, once all its trials are counted. A violation
// stands whatever else went wrong. Short of one, any shortfall keeps the side from holding.
func (s *Side) conclude() error {
	s.Diagnoses = diagnose.Of(s.survey)
	if missing := s.Run.MissingShards(); len(missing) > 0 {
		s.fallShort("shards-missing", "the run lacks "+words.Of(len(missing), s.Run.Manifest.Shard.Count, "shard"))
	}
	if s.Sweep != nil {
		if err := s.concludeSweep(); err != nil {
			return err
		}
	} else if done, planned := len(s.Rows), s.plannedTrials(); done < planned {
		s.fallShort("trials-left", s.wereLeft(planned-done, planned, "trial"))
	}
	if s.Replay != nil {
		s.concludeReplay()
	}
	if s.Stack != nil {
		s.checkStack()
		if err := s.readOrderCases(); err != nil {
			return err
		}
	}
	s.checkSurvival()
	s.checkLoad()
	s.checkRules()
	s.checkTrials()
	s.listScope()
	switch {
	case s.Violated > 0:
		s.Verdict = scenarios.Violated
	case len(s.Shortfalls()) > 0:
		s.Verdict = scenarios.Inconclusive
	default:
		s.Verdict = scenarios.Held
	}
	return nil
}

// plannedTrials counts the timed trials that the shards at hand were to run.
func (s *Side) plannedTrials() (planned int) {
	for index := range s.Scenario.Trials {
		if s.Run.HasTrial(index) {
			planned++
		}
	}
	return planned
}

func (s *Side) wereLeft(left, planned int, noun string) string {
	why := s.Run.Cut()
	if why == "" {
		why = "the run did not finish"
	}
	return fmt.Sprintf("%s %s left: %s", words.Of(left, planned, noun), words.Were(left), why)
}

// unjudged counts the trials that went wrong, as a tie or a pause does not.
func (s *Side) unjudged() int { return s.Inconclusive - s.open }

// checkRules notes the rules and the markers that the judged trials did not exercise.
func (s *Side) checkRules() {
	judged := len(s.Rows) - s.unjudged()
	// A replay sits at one point, and need exercise only the rule of its case.
	only := s.Run.Manifest.Rule
	for _, r := range s.Rules {
		gap := Gap{Shortfall: s.Violated == 0, Detail: r.Untested}
		switch tied, suspect := r.Outcomes[judge.Tied], r.Outcomes[judge.Suspect]; {
		case only != "" && only != r.Rule, s.Violated > 0 && (r.Broken > 0 || !r.Asked):
			continue
		case suspect > 0:
			gap.Code = "rule-suspect"
			gap.Message = fmt.Sprintf("%s may have been broken in %s", r.Rule, words.Count(suspect, "trial"))
		case judged == 0, r.NotApplicable() && !r.Asked:
			continue
		case r.NotApplicable():
			gap.Code = "rule-not-applicable"
			gap.Message = fmt.Sprintf("%s does not apply", r.Rule)
			gap.Shortfall = false
		case tied > r.Tested:
			gap.Code = "rule-tied"
			gap.Message = fmt.Sprintf("ties left %s open in %s", r.Rule, words.Of(tied, tied+r.Tested, "trial"))
		case r.Tested == 0:
			gap.Code = "rule-untested"
			gap.Message = fmt.Sprintf("%s was never tested", r.Rule)
		case r.Asked && r.leftOpen() > 0:
			gap.Code = "rule-partly-tested"
			gap.Message = fmt.Sprintf("%s was tested in only %d of %d trials", r.Rule, r.Tested, r.Tested+r.leftOpen())
			gap.Shortfall = false
		default:
			continue
		}
		s.Gaps = append(s.Gaps, gap)
	}
	if judged > 0 && s.Model.Watches(probes.Start) && s.Starts.Total == 0 && only == "" {
		s.fallShort("no-starts", "no start marker was seen in any trial")
	}
}

func (s *Side) checkTrials() {
	trials := len(s.Rows)
	s.lack("trials-unjudged", s.unjudged(), trials,
		words.Of(s.unjudged(), trials, "trial")+" could not be judged")
	// However few they are: a hang that spins on a traced call looks just the same.
	if s.slowedToDeath > 0 {
		s.fallShort("killed-while-traced", fmt.Sprintf(
			"the grace ran out in %s that tracing had slowed, which may have hung", words.Count(s.slowedToDeath, "trial")))
	}
	for _, m := range s.survey.DiedTooSoon() {
		s.Gaps = append(s.Gaps, Gap{
			Code:      "died-too-soon",
			Message:   "every trial died of the signal before " + topology.Title(m.Name) + " had its handler",
			Detail:    "later it has one; lengthen stop.delay, or say under ready when it is up",
			Shortfall: true,
		})
	}
	if s.Run.IsDamaged() {
		s.fallShort("damaged", "a part of the stored run could not be read")
	}
	if trials == 0 && len(s.Shortfalls()) == 0 {
		s.fallShort("no-trials", "there was no trial")
	}
}
