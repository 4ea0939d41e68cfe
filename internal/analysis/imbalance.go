package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// imbalance is a way in which the sides of a comparison were not put to the same test.
type imbalance struct {
	gap.Gap
	clause string         // for the headline, with none of the user's text
	rule   scenarios.Rule // whose test it spoils; empty for all
	// general is set if no change but a regression is shown while it lasts.
	general bool
}

// note takes away the significance of what an imbalance may have caused.
func (c *Comparison) note(found imbalance) {
	c.Gaps = append(c.Gaps, found.Gap)
	c.Imbalance = cmp.Or(c.Imbalance, found.clause)
	for i, test := range c.Tests {
		// To test a rule less often does not make it break.
		if (found.rule == "" || found.rule == test.Rule) && (test.Better || found.Code == gap.SidesUnlike) {
			c.Tests[i].Significant, c.Tests[i].Spoilt = false, true
		}
	}
}

// imbalances looks for a fix that only avoids the work, and for one that changes the judge.
func imbalances(before, after *Side) (all []imbalance) {
	const leastShare = 10 // after must test a rule at least one in so many times as often
	for i, b := range before.Rules {
		a := after.Rules[i]
		if a.NotApplicable && (b.Broken == 0 || after.Model.Format1) || leastShare*a.Tested*before.Trials >= b.Tested*after.Trials {
			continue
		}
		clause := fmt.Sprintf("before tested %s in %s, and after in %d",
			a.Rule, words.Count(b.Tested, "trial"), a.Tested)
		all = append(all, imbalance{gap.Gap{Code: gap.LessTested, Message: clause}, clause, a.Rule, true})
	}
	all = slices.Concat(all, untriedStops(before, after), untriedPlaces(before, after))
	unlike := after.Run.Manifest.Unlike
	for _, key := range slices.Sorted(maps.Keys(unlike)) {
		clause := key + " is not the same on both sides"
		message := fmt.Sprintf("%s, which differ in %s; list that under target.shared to use one for both",
			clause, words.Some(unlike[key]))
		found := imbalance{Gap: gap.Gap{Code: gap.SidesUnlike, Message: message}, clause: clause, general: true}
		if key == wire.CheckKey {
			found.rule = after.ruleWith(func(t judge.Traits) bool { return t.RunsCheck })
			found.general = false
		}
		all = append(all, found)
	}
	return all
}

// untriedStops looks for a program whose shutdown the after side did not put to the test.
func untriedStops(before, after *Side) (all []imbalance) {
	if after.Model.Format1 || after.Typical == nil {
		return nil
	}
	add := func(code gap.Code, clause, next string, m topology.Member) {
		message := fmt.Sprintf(clause, topology.Title(m.Name)) + next
		all = append(all, imbalance{Gap: gap.Gap{Code: code, Message: message}, clause: fmt.Sprintf(clause, "a program"), general: true})
	}
	for _, was := range before.Model.Outline.Members {
		is := after.Model.Outline.Member(was.Name)
		switch {
		case was.Finishes:
		case !slices.Contains(after.Model.Outline.Stopped(), was.Name):
			if before.blamed[was.Name] {
				add(gap.LessTested, "%s broke a rule before, and is not stopped after", "", was)
			}
		case is.Signal == probes.Kill && was.Signal != probes.Kill:
			add(gap.ShutdownGone, "%s is stopped by KILL after, so its shutdown is not tested", "", was)
		case slices.Contains(after.Scenario.Expect.Exit, scenarios.Ending{Signal: is.Signal}):
		case before.survey.RanShutdownCode(was.Name) && !after.survey.RanShutdownCode(was.Name):
			add(gap.ShutdownGone, "%s ran shutdown code before, and after only dies of the signal",
				fmt.Sprintf("; if it needs none, say so by listing %s under expect.exit", is.Signal), was)
		}
	}
	return all
}

// untriedPlaces looks for a finding whose place the after side may still have, and was not swept at.
func untriedPlaces(before, after *Side) (all []imbalance) {
	if after.Sweep == nil || after.Model.Format1 {
		return nil
	}
	for _, c := range before.Sweep.Cases {
		if why := after.Sweep.whyUntried(c.Params.Aim.Point); why != "" && !c.Finding.Everywhere && after.Violations[c.Rule] == 0 {
			const clause = "the after side was not swept at the place of a finding"
			message := fmt.Sprintf("%s, %v: %s", clause, c.Params.Aim.Point, why)
			all = append(all, imbalance{Gap: gap.Gap{Code: gap.PlaceUntried, Message: message}, clause: clause, rule: c.Rule})
		}
	}
	return all
}

// whyUntried returns "" if the points of another version's call, or of the function of its line, were tried, or are gone.
func (w *Sweep) whyUntried(guilty probes.Point) string {
	for _, code := range slices.Sorted(maps.Keys(w.lists.NoLines)) {
		if guilty.IsLine() && (code == guilty.Process || strings.HasPrefix(code, guilty.Process+" (") && !w.hasFunction(guilty.Site.Function)) {
			return code + " has no lines, as " + w.lists.NoLines[code]
		}
	}
	var reached, left, missed int
	for _, point := range w.Points {
		isAlike := point.Process == guilty.Process && point.Phase == guilty.Phase && point.Name == guilty.Name &&
			point.Detail == guilty.Detail && point.Site.Function == guilty.Site.Function
		switch {
		case !isAlike:
		case point.Result == PointLeft:
			left++
		case point.Result == PointUnreached || point.Result == PointUnjudged:
			missed++
		default:
			reached++
		}
	}
	switch {
	case left > 0:
		return words.Count(left, "point") + " there " + words.Were(left) + " left"
	case missed > reached:
		return words.Of(missed, missed+reached, "point") + " there could not be reached or judged"
	default:
		return ""
	}
}

func (w *Sweep) hasFunction(name string) bool {
	return slices.ContainsFunc(w.Points, func(p Point) bool { return p.IsLine() && p.Site.Function == name })
}

func (s *Side) ruleWith(trait func(judge.Traits) bool) scenarios.Rule {
	for _, rule := range s.Model.Rules {
		if trait(rule.Traits) {
			return rule.Name
		}
	}
	return "none"
}
