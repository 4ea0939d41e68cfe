package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Gap is something that a run did not cover.
type Gap struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Shortfall is set if it was meant to be covered, so that the run cannot hold. Any other
	// gap only states the run's scope.
	Shortfall bool `json:"shortfall"`
}

func (x *side) gaps() []Gap {
	gaps := []Gap{}
	for _, gap := range x.Gaps {
		if gap.Detail != "" {
			gap.Message += ": " + gap.Detail
		}
		gaps = append(gaps, Gap{Code: gap.Code, Message: gap.Message, Shortfall: gap.Shortfall})
	}
	return gaps
}

// of returns the gap with the name of the run or the side that has it.
func (g Gap) of(owner string) Gap {
	g.Message = owner + ": " + g.Message
	return g
}

// gapsOfBoth lists once what both sides have. Only those of after decide the verdict.
func gapsOfBoth(before, after *Summary) []Gap {
	gaps := []Gap{}
	for _, gap := range after.NotCovered {
		if !slices.Contains(before.NotCovered, gap) {
			gap = gap.of("after")
		}
		gaps = append(gaps, gap)
	}
	for _, gap := range before.NotCovered {
		if !slices.Contains(after.NotCovered, gap) {
			gap.Shortfall = false
			gaps = append(gaps, gap.of("before"))
		}
	}
	return gaps
}

const lessTested = "less-tested"

// imbalance is a way in which the sides of a comparison were not put to the same test.
type imbalance struct {
	Gap
	clause string         // for the headline, with none of the user's text
	rule   scenarios.Rule // whose test it spoils; empty for all
	// general is set if no change but a regression is shown while it lasts.
	general bool
}

func (i imbalance) spoils(rule scenarios.Rule) bool { return i.rule == "" || i.rule == rule }

// imbalances looks for a fix that only avoids the work, and for one that changes the judge.
func imbalances(before, after *Summary) (all []imbalance) {
	const leastShare = 10 // after must test a rule at least one in so many times as often
	for i, b := range before.Rules {
		a := after.Rules[i]
		if a.notApplicable || leastShare*a.Tested*before.Trials >= b.Tested*after.Trials {
			continue
		}
		clause := fmt.Sprintf("before tested %s in %s, and after in %d",
			a.Rule, words.Count(b.Tested, "trial"), a.Tested)
		all = append(all, imbalance{Gap{Code: lessTested, Message: clause}, clause, a.Rule, true})
	}
	unlike := after.side.Run.Manifest.Unlike
	for _, key := range slices.Sorted(maps.Keys(unlike)) {
		clause := key + " is not the same on both sides"
		message := fmt.Sprintf("%s, which differ in %s; list that under target.shared to use one for both",
			clause, words.Some(unlike[key]))
		found := imbalance{Gap: Gap{Code: "sides-unlike", Message: message}, clause: clause, general: true}
		if key == wire.CheckKey {
			found.rule = after.side.ruleWith(func(t judge.Traits) bool { return t.RunsCheck })
			found.general = false
		}
		all = append(all, found)
	}
	return all
}

func (x *side) ruleWith(trait func(judge.Traits) bool) scenarios.Rule {
	for _, rule := range x.Model.Rules {
		if trait(rule.Traits) {
			return scenarios.Rule(rule.Name)
		}
	}
	return "none"
}
