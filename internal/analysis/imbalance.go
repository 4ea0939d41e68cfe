package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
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
		if (found.rule == "" || found.rule == test.Rule) && (test.Better || found.Code != gap.LessTested) {
			c.Tests[i].Significant, c.Tests[i].Spoilt = false, true
		}
	}
}

// imbalances looks for a fix that only avoids the work, and for one that changes the judge.
func imbalances(before, after *Side) (all []imbalance) {
	const leastShare = 10 // after must test a rule at least one in so many times as often
	for i, b := range before.Rules {
		a := after.Rules[i]
		if a.NotApplicable || leastShare*a.Tested*before.Trials >= b.Tested*after.Trials {
			continue
		}
		clause := fmt.Sprintf("before tested %s in %s, and after in %d",
			a.Rule, words.Count(b.Tested, "trial"), a.Tested)
		all = append(all, imbalance{gap.Gap{Code: gap.LessTested, Message: clause}, clause, a.Rule, true})
	}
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

func (s *Side) ruleWith(trait func(judge.Traits) bool) scenarios.Rule {
	for _, rule := range s.Model.Rules {
		if trait(rule.Traits) {
			return rule.Name
		}
	}
	return "none"
}
