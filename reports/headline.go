package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/stats"
	"github.com/racewindow/racewindow/scenarios"
)

// writeHeadline derives the headline from the summary's other fields. Whatever changes
// one of those calls it again; nothing is ever concluded from a headline.
func (s *Summary) writeHeadline() {
	var clauses []string
	switch s.Kind {
	case KindSuite:
		clauses = []string{s.suiteOutcome()}
	case KindCompare:
		clauses = s.comparisonOutcome()
	default:
		clauses = []string{s.outcome()}
	}
	if s.unmet() {
		clauses = append(clauses, fmt.Sprintf("%s was required", s.required()))
	}
	if s.NotRun > 0 {
		clauses = append(clauses, fmt.Sprintf("%d more %s not run", s.NotRun, words.Were(s.NotRun)))
	}
	word := string(s.Verdict)
	if s.Kind == KindCompare {
		word = string(s.Change)
	}
	s.Headline = word + ": " + strings.Join(clauses, "; ")
}

// headlineParts splits off the headline's first word, for a report to stress it.
func (s *Summary) headlineParts() (word, rest string) {
	word, rest, _ = strings.Cut(s.Headline, ":")
	return word, rest
}

func (s *Summary) suiteOutcome() string {
	verdicts := map[scenarios.Verdict]int{}
	for _, run := range s.Runs {
		verdicts[run.Verdict]++
	}
	text := "of " + words.Count(len(s.Runs), "run")
	for _, verdict := range []scenarios.Verdict{scenarios.Held, scenarios.Violated, scenarios.Inconclusive} {
		text += when(verdicts[verdict] > 0, fmt.Sprintf(", %d %s", verdicts[verdict], verdict))
	}
	return text
}

func (s *Summary) comparisonOutcome() []string {
	before := s.Before.outcome()
	if s.Before.Verdict == scenarios.Held && s.Before.Points == nil { // its bound is of no interest
		before = words.Of(0, s.Before.judged(), "trial") + " broke a rule"
	}
	clauses := []string{"before, " + before, "after, " + s.After.outcome()}
	windowMoved := slices.ContainsFunc(s.Tests, func(t Test) bool { return t.Rule == "" && t.Significant })
	if windowMoved && s.Change != Fixed {
		clauses = append(clauses,
			fmt.Sprintf("median window %s → %s", median(s.Before.Window), median(s.After.Window)))
	}
	if s.Change == Unchanged && s.Before.Verdict == scenarios.Held {
		clauses = append(clauses, "too few to show that the change is to blame")
	}
	if len(s.imbalances) > 0 {
		clauses = append(clauses, s.imbalances[0].clause)
	}
	if s.TrialsToSettle > 0 {
		clauses = append(clauses, fmt.Sprintf("about %d trials a side would settle it", s.TrialsToSettle))
	}
	return clauses
}

// outcome words one side's result.
func (s *Summary) outcome() string {
	switch {
	case s.Verdict == scenarios.Violated && s.Points != nil:
		return fmt.Sprintf("%s broke %s (%s)",
			words.Of(s.Points.Violated, s.Points.Reached, "point"), s.brokenRules(), s.Points.reach()) +
			when(s.isNoNarrowRace(), ", so this is no narrow race")
	case s.Verdict == scenarios.Violated && s.Replay != nil:
		return s.replayOutcome()
	case s.Verdict == scenarios.Violated:
		tested := s.testedBroken()
		return fmt.Sprintf("%s broke %s", words.Of(s.Violated, tested, "trial"), s.brokenRules()) +
			when(tested < s.Trials, fmt.Sprintf(" (%d more did not test that)", s.Trials-tested))
	case len(s.Doubts) > 0:
		return s.Doubts[0]
	case s.Points != nil:
		return fmt.Sprintf("%s broke a rule (%s)", words.Of(0, s.Points.Reached, "point"), s.Points.reach())
	case s.Kind == KindReplay:
		return words.Of(0, s.judged(), "replay") + " broke a rule"
	default:
		return s.bound()
	}
}

// isNoNarrowRace reports whether there are findings, and none has a point to blame.
func (t Tally) isNoNarrowRace() bool {
	return len(t.Findings) > 0 && !slices.ContainsFunc(t.Findings, func(f Finding) bool { return !f.Everywhere })
}

// testedBroken counts the trials that could have broken what some did.
func (s *Summary) testedBroken() int {
	if s.side == nil { // it was decoded from JSON
		return s.Trials
	}
	return s.side.TestedBroken()
}

// bound words what a run that held has shown, which is no more than of its least tested rule.
func (t Tally) bound() string {
	tested := slices.DeleteFunc(slices.Clone(t.Rules), func(r RuleResult) bool { return r.Tested == 0 })
	if len(tested) == 0 {
		return "no rule was tested"
	}
	byTested := func(a, b RuleResult) int { return a.Tested - b.Tested }
	least := slices.MinFunc(tested, byTested)
	bound := percent(stats.CleanBound(least.Tested))
	if least.Tested == slices.MaxFunc(tested, byTested).Tested {
		return fmt.Sprintf("0 of %d: below %s of trials break a rule (95%%)", least.Tested, bound)
	}
	return fmt.Sprintf("0 of %d that tested %s, the least tested rule: below %s of such trials break it (95%%)",
		least.Tested, least.Rule, bound)
}

// judged counts the trials that were not inconclusive.
func (t Tally) judged() int { return t.Trials - t.Inconclusive }

func (t Tally) brokenRules() string {
	var broken []string
	for _, r := range t.Rules {
		if r.Broken > 0 {
			broken = append(broken, string(r.Rule))
		}
	}
	return strings.Join(broken, ", ")
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return fmt.Sprintf("%.2g%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
