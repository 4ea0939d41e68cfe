package scenarios

import "github.com/racewindow/racewindow/internal/judge"

// Rule is a key under expect.
type Rule string

// rule is all that racewindow knows of one key under expect. To add one, give it a
// field in [Expect], write such a value, and list it in rules.
type rule struct {
	name Rule
	// set reports whether the scenario asks for it.
	set func(Expect) bool
	// implied, if there is one, reports whether it is judged even when not asked for.
	implied func(*Scenario) bool
	// needs is what else the scenario must have for it, if anything.
	needs  requirement
	traits judge.Traits
	// judge is given the scenario with its defaults.
	judge func(*Scenario, *judge.History) judge.Ruling
}

// requirement is a part of a scenario that a rule cannot do without.
type requirement struct {
	keys string // as a message names it
	met  func(*Scenario) bool
}

// rules are in the order of every report.
var rules = []rule{
	readyWithin,
	window,
	lateStarts,
	startsAfterSentinel,
	starts,
	duplicates,
	lastStart,
	unfinished,
	droppedRequests,
	keepsServing,
	orphans,
	exitWithin,
	exit,
	leftovers,
	order,
	within,
	check,
}

var kept = judge.Ruling{Outcome: judge.Kept}

// Rules lists the rules that the scenario's trials are judged by.
func (s *Scenario) Rules() (names []Rule) {
	for _, bound := range bindRules(s, s.WithDefaults(Defaults{})) {
		names = append(names, Rule(bound.Name))
	}
	return names
}

// bindRules returns the rules that apply to a scenario, which is given as it was
// written and with its defaults.
func bindRules(written, filled *Scenario) (bound []judge.Rule) {
	for _, r := range rules {
		implied := r.implied != nil && r.implied(filled)
		if !r.set(filled.Expect) && !implied {
			continue
		}
		traits := r.traits
		// A limit that racewindow supplied is none that a busy machine would break.
		traits.Timed = traits.Timed && r.set(written.Expect)
		bound = append(bound, judge.Rule{
			Name:   judge.RuleName(r.name),
			Traits: traits,
			Judge:  func(h *judge.History) judge.Ruling { return r.judge(filled, h) },
		})
	}
	return bound
}
