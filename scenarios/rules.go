package scenarios

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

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
	// courses, if set, has each program of a stack judged for itself, if it took one of these.
	courses []probes.Course
}

// The programs that were signalled, and those too that ended before their signal.
var (
	signalled = []probes.Course{""}
	allEnded  = []probes.Course{"", probes.QuitUnasked}
)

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
	cutStreams,
	keepsServing,
	loadExit,
	orphans,
	exitWithin,
	exit,
	leftovers,
	stoppedInUse,
	order,
	within,
	check,
	crashes,
	recovers,
	lost,
	doubled,
	intact,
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
		traits.Supplied = traits.Supplied || !r.set(filled.Expect)
		traits.Asked = r.set(written.Expect)
		// A limit that racewindow supplied is none that a busy machine would break.
		traits.Timed = traits.Timed && r.set(written.Expect)
		limit, text := filled.Expect.valueOf(r.name)
		ruleOn := r.judge
		if r.courses != nil && filled.isStack() {
			ruleOn = r.overPrograms
		}
		bound = append(bound, judge.Rule{
			Name:   judge.RuleName(r.name),
			Limit:  limit,
			Words:  text,
			Traits: traits,
			Judge:  func(h *judge.History) judge.Ruling { return ruleOn(filled, h) },
		})
	}
	return bound
}

// valueOf words a rule's value: as a limit if it is a number, a time or a list of endings,
// and else as the user's text.
func (e Expect) valueOf(name Rule) (limit, text string) {
	for field, value := range reflect.ValueOf(e).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != string(name) || value.IsZero() {
			continue
		}
		if field.Type == reflect.TypeFor[*bool]() { // its name says all
			return "", ""
		}
		if value.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[[]Ending]() {
			return fmt.Sprint(reflect.Indirect(value)), ""
		}
		return "", fmt.Sprint(value)
	}
	return "", ""
}
