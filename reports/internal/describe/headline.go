package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/scenarios"
)

// This file words a result for its headline, which has none of the target's text.

func comparisonOutcome(c analysis.Comparison, before, after side) string {
	was := before.outcome()
	if before.Verdict == scenarios.Held && before.Points == nil { // its bound is of no interest
		was = "no rule was broken in " + words.Count(before.judged(), "trial")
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
		return x.harms() + "; " + x.reach() + layout.If(x.isNoNarrowRace(), ", and this is no narrow race")
	case x.Verdict == scenarios.Violated && x.Replay != nil:
		return x.replayOutcome()
	case x.Verdict == scenarios.Violated:
		return x.harms()
	case len(x.Doubts) > 0:
		return x.Doubts[0]
	case x.Points != nil:
		return "no point broke a rule; " + x.reach()
	case x.Run.Manifest.Kind == store.Replay:
		return "no rule was broken in " + words.Count(x.judged(), "replay")
	default:
		return x.bound()
	}
}

func (x side) reach() string {
	return words.Of(x.Points.Reached, x.Points.Total, "point") + " " + words.Were(x.Points.Reached) + " reached"
}

// harms words the worst that the broken rules mean, each with its own count.
func (x side) harms() string {
	const mostNamed = 2
	var clauses []string
	for _, harm := range rules.Harms {
		i := slices.IndexFunc(x.Rules, func(r analysis.RuleResult) bool { return r.Rule == harm.Rule && r.Broken > 0 })
		if i < 0 {
			continue
		}
		where := "in " + words.Of(x.Rules[i].Broken, x.Rules[i].Tested, "trial")
		if x.Points != nil {
			where = "at " + words.Count(x.PointsBroken(harm.Rule), "point")
		}
		clauses = append(clauses, fmt.Sprintf("%s %s (%s)", x.harmDone(harm), where, harm.Rule))
	}
	if more := len(clauses) - mostNamed; more > 0 {
		clauses = append(clauses[:mostNamed], fmt.Sprintf("%s %s broken", words.Count(more, "more rule"), words.Were(more)))
	}
	return strings.Join(clauses, "; ")
}

func (x side) harmDone(harm rules.Harm) string {
	var total, among int
	for _, f := range x.Faults {
		if f.Rule == harm.Rule {
			total += f.Total
		}
	}
	if harm.OfAccepted && x.Work != nil {
		among = x.Work.Accepted
	}
	if harm.IfDeployed != "" && x.Model.RunsOn {
		return words.Count(total, "request") + " " + harm.IfDeployed
	}
	return counted(harm, total, among)
}

// counted words a harm, as in "30 of 131 accepted ids were lost". The whole is 0 if it is not known.
func counted(harm rules.Harm, total, whole int) string {
	switch {
	case harm.Noun == "":
		return harm.Fate
	case total == 0 && harm.IfNone != "":
		return harm.IfNone
	case whole > 0:
		return fmt.Sprintf("%s %s %s", words.Of(total, whole, harm.Noun), words.Were(total), harm.Fate)
	default:
		return fmt.Sprintf("%s %s %s", words.Count(total, harm.Noun), words.Were(total), harm.Fate)
	}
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

// fewTrials is the number below which a clean run leaves room for one stop in seven to fail.
const fewTrials = 20

// bound words what a run that held has shown, which is no more than of its least tested rule.
func (x side) bound() string {
	tested := slices.DeleteFunc(slices.Clone(x.Rules), func(r analysis.RuleResult) bool { return r.Tested == 0 })
	if len(tested) == 0 {
		return "no rule was tested"
	}
	byTested := func(a, b analysis.RuleResult) int { return a.Tested - b.Tested }
	least := slices.MinFunc(tested, byTested)
	text := "no rule was broken in " + words.Count(x.judged(), "trial")
	if least.Tested < x.judged() {
		text += fmt.Sprintf(", of which %d tested %s", least.Tested, least.Rule)
	}
	if least.Tested < fewTrials {
		return text + fmt.Sprintf(". That is too few to rule out a rare failure; try -n %d", max(100, 5*x.Trials))
	}
	return text + fmt.Sprintf(", so under %s of %ss break one (95%% confidence)",
		layout.Percent(stats.CleanBound(least.Tested)), cmp.Or(x.Model.Outline.Deploy, "stop"))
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
