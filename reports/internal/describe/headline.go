package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/scenarios"
)

// This file words a result for its headline, which has none of the target's text.

func comparisonOutcome(c analysis.Comparison, before, after side) string {
	was := before.outcome()
	if before.Verdict == scenarios.Held && before.Points == nil { // its bound is of no interest
		was = words.Of(0, before.judged(), "trial") + " broke a rule"
	}
	clauses := []string{"before, " + was, "after, " + after.outcome()}
	windowMoved := slices.ContainsFunc(c.Tests, func(t analysis.Test) bool { return t.Rule == "" && t.Significant })
	if windowMoved && c.Change != store.Fixed {
		clauses = append(clauses,
			fmt.Sprintf("median window %s → %s", layout.Median(before.Window), layout.Median(after.Window)))
	}
	if c.Change == store.Unchanged && before.Verdict == scenarios.Held {
		clauses = append(clauses, "too few to show that the change is to blame")
	}
	if c.Imbalance != "" {
		clauses = append(clauses, c.Imbalance)
	}
	if c.TrialsToSettle > 0 {
		clauses = append(clauses, fmt.Sprintf("about %d trials a side would settle it", c.TrialsToSettle))
	}
	return strings.Join(clauses, "; ")
}

// outcome words one side's result.
func (x side) outcome() string {
	switch {
	case x.Verdict == scenarios.Violated && x.Points != nil:
		return fmt.Sprintf("%s broke %s (%s)",
			words.Of(x.Points.Violated, x.Points.Reached, "point"), x.brokenRules(), x.reach()) +
			layout.If(x.isNoNarrowRace(), ", so this is no narrow race")
	case x.Verdict == scenarios.Violated && x.Replay != nil:
		return x.replayOutcome()
	case x.Verdict == scenarios.Violated:
		tested := x.TestedBroken()
		return fmt.Sprintf("%s broke %s", words.Of(x.Violated, tested, "trial"), x.brokenRules()) +
			layout.If(tested < x.Trials, fmt.Sprintf(" (%d more did not test that)", x.Trials-tested))
	case len(x.Doubts) > 0:
		return x.Doubts[0]
	case x.Points != nil:
		return fmt.Sprintf("%s broke a rule (%s)", words.Of(0, x.Points.Reached, "point"), x.reach())
	case x.Run.Manifest.Kind == store.Replay:
		return words.Of(0, x.judged(), "replay") + " broke a rule"
	default:
		return x.bound()
	}
}

func (x side) reach() string {
	return fmt.Sprintf("%d of %d reached", x.Points.Reached, x.Points.Total)
}

// isNoNarrowRace reports whether a sweep has cases, and none has a point to blame.
func (x side) isNoNarrowRace() bool {
	cases := x.Sweep.Cases
	return len(cases) > 0 && !slices.ContainsFunc(cases, func(c *analysis.Case) bool { return !c.Finding.Everywhere })
}

// replayOutcome words a replay that was violated.
func (x side) replayOutcome() string {
	r := x.Replay
	otherwise := fmt.Sprintf(", and %d broke a rule in another way", r.BrokeOtherwise)
	return words.Of(r.Reproduced, x.Trials, "replay") + " reproduced the case" +
		layout.If(r.BrokeOtherwise > 0, otherwise) +
		fmt.Sprintf(" (broken: %s)", x.brokenRules())
}

// bound words what a run that held has shown, which is no more than of its least tested rule.
func (x side) bound() string {
	tested := slices.DeleteFunc(slices.Clone(x.Rules), func(r analysis.RuleResult) bool { return r.Tested == 0 })
	if len(tested) == 0 {
		return "no rule was tested"
	}
	byTested := func(a, b analysis.RuleResult) int { return a.Tested - b.Tested }
	least := slices.MinFunc(tested, byTested)
	bound := layout.Percent(stats.CleanBound(least.Tested))
	if least.Tested == slices.MaxFunc(tested, byTested).Tested {
		return fmt.Sprintf("0 of %d: below %s of trials break a rule (95%%)", least.Tested, bound)
	}
	return fmt.Sprintf("0 of %d that tested %s, the least tested rule: below %s of such trials break it (95%%)",
		least.Tested, least.Rule, bound)
}

// judged counts the trials that were not inconclusive.
func (x side) judged() int { return x.Trials - x.Inconclusive }

func (x side) brokenRules() string {
	var broken []string
	for _, r := range x.Rules {
		if r.Broken > 0 {
			broken = append(broken, string(r.Rule))
		}
	}
	return strings.Join(broken, ", ")
}
