package analysis

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/diagnose"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// A side cannot hold if it lacks more than one in this many of its trials or points.
const lackingOneIn = 10

// addGap takes a message that has none of the user's text if the gap can be a shortfall, as a
// headline may then quote it. The detail is what more there is to say, in anyone's words.
func (s *Side) addGap(code gap.Code, pastThreshold bool, message, detail string) {
	weight := code.Weight(s.Model.Format1)
	isShortfall := weight == gap.Always || weight == gap.UnlessViolated && s.Violated == 0 ||
		weight == gap.PastThreshold && pastThreshold
	if isShortfall {
		s.Doubts = append(s.Doubts, message)
	}
	if detail != "" {
		message += ": " + detail
	}
	s.Gaps = append(s.Gaps, gap.Gap{Code: code, Message: message, Shortfall: isShortfall})
}

func (s *Side) note(code gap.Code, format string, args ...any) { s.noteWith("", code, format, args...) }

func (s *Side) noteWith(detail string, code gap.Code, format string, args ...any) {
	s.addGap(code, false, fmt.Sprintf(format, args...), detail)
}

// lack notes a part that is missing of a whole, if any is.
func (s *Side) lack(code gap.Code, part, whole int, message string) {
	if part > 0 {
		s.addGap(code, part*lackingOneIn > whole, message, "")
	}
}

// conclude gives the side its verdict, once all its trials are counted. A violation
// stands whatever else went wrong. Short of one, any shortfall keeps the side from holding.
func (s *Side) conclude() error {
	s.Diagnoses = append([]scenarios.Diagnosis{}, diagnose.Of(s.survey)...)
	s.Diagnoses = slices.DeleteFunc(s.Diagnoses, func(d scenarios.Diagnosis) bool { return s.isLaterReplica(d.Program) })
	s.Postmortem = PostmortemOf(s.WorstHang, s.WorstPanic)
	s.concludeFaults()
	s.sumUpRules()
	s.sumUpWindows()
	s.sumUpPolls()
	s.sumUpRequests()
	if missing := s.Run.MissingShards(); len(missing) > 0 {
		s.note(gap.ShardsMissing, "the run lacks %s", words.Of(len(missing), s.Run.Manifest.Shard.Count, "shard"))
	}
	if s.Sweep != nil {
		if err := s.concludeSweep(); err != nil {
			return err
		}
	} else if done, planned := s.Trials, s.plannedTrials(); done < planned && s.Run.Cut() == "" && s.Run.EndedByBudget() > 0 {
		s.note(gap.TrialsSpared, "the budget of %v had room for %s; -n or --budget gives more", s.Run.EndedByBudget(), words.Of(done, planned, "trial"))
	} else if done < planned {
		s.note(gap.TrialsLeft, "%s", s.wereLeft(planned-done, planned, "trial"))
	}
	if s.Replay != nil {
		s.concludeReplay()
	}
	if !s.Model.Outline.IsLone() {
		s.concludePrograms()
		if err := s.readOrderCases(); err != nil {
			return err
		}
	}
	s.concludeDeploy()
	s.concludeSurvival()
	s.concludeDisk()
	s.checkLoad()
	s.checkRules()
	s.checkTrials()
	s.checkDelays()
	s.checkAnyRule()
	s.listScope()
	switch {
	case s.Violated > 0:
		s.Verdict = scenarios.Violated
	case len(s.Doubts) > 0:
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
	switch {
	case why != "":
	case s.Run.HasEnded() && s.Run.IsDamaged():
		why = "the stored run lacks them"
	default:
		why = "the run did not finish"
	}
	return fmt.Sprintf("%s %s left: %s", words.Of(left, planned, noun), words.Were(left), why)
}

// unjudged counts the trials that went wrong, as a tie or a pause does not.
func (s *Side) unjudged() int { return s.Inconclusive - s.open }

// checkRules notes the rules and the markers that the judged trials did not exercise.
func (s *Side) checkRules() {
	judged := s.Trials - s.unjudged()
	// A replay sits at one point, and need exercise only the rule of its case.
	only := s.Run.Manifest.Rule
	for _, r := range s.RuleTallies {
		switch tied, suspect := r.outcomes[judge.Tied], r.outcomes[judge.Suspect]; {
		case only != "" && only != r.Rule, s.Violated > 0 && (r.Broken > 0 || !r.Asked):
		case suspect > 0:
			s.noteWith(r.whyOpen, gap.RuleSuspect, "%s may have been broken in %s", r.Rule, words.Count(suspect, "trial"))
		case judged == 0, r.NotApplicable && !r.Asked:
		case r.NotApplicable:
			s.noteWith(r.whyOpen, gap.RuleNotApplicable, "%s does not apply", r.Rule)
		case tied > r.Tested:
			s.noteWith(r.whyOpen, gap.RuleTied, "ties left %s open in %s", r.Rule, words.Of(tied, tied+r.Tested, "trial"))
		case r.Tested == 0:
			s.noteWith(r.whyOpen, gap.RuleUntested, "%s was never tested", r.Rule)
		case r.Asked && r.leftOpen() > 0:
			s.noteWith(r.whyOpen, gap.RulePartlyTested,
				"%s was tested in only %d of %d trials", r.Rule, r.Tested, r.Tested+r.leftOpen())
		}
	}
	if judged > 0 && s.Model.Watches(probes.Start) && s.Starts.Total == 0 && only == "" {
		s.note(gap.NoStarts, "no start marker was seen in any trial")
	}
}

func (s *Side) checkTrials() {
	s.lack(gap.TrialsUnjudged, s.unjudged(), s.Trials,
		words.Of(s.unjudged(), s.Trials, "trial")+" could not be judged")
	// However few they are: a hang that spins on a traced call looks just the same.
	if s.slowedToDeath > 0 {
		s.note(gap.KilledWhileTraced,
			"the grace ran out in %s that tracing had slowed, which may have hung", words.Count(s.slowedToDeath, "trial"))
	}
	for _, m := range s.survey.DiedTooSoon() {
		s.noteWith("later it has one; lengthen stop.delay, or say under ready when it is up",
			gap.DiedTooSoon, "every trial died of the signal before %s had its handler", topology.Title(m.Name))
	}
	if s.Run.IsDamaged() {
		s.note(gap.Damaged, "a part of the stored run could not be read")
	}
	if s.Trials == 0 && len(s.Doubts) == 0 {
		s.note(gap.NoTrials, "there was no trial")
	}
}

// checkAnyRule keeps a side from holding by rules that nothing could have broken.
func (s *Side) checkAnyRule() {
	isTested := func(r RuleResult) bool { return r.Tested > 0 }
	if len(s.Doubts) == 0 && !s.Model.Format1 && !slices.ContainsFunc(s.Rules, isTested) {
		s.noteWith("after KILL only what is left can be judged: add restart, work, expect.intact or expect.check",
			gap.NothingTested, "no rule was tested")
	}
}
