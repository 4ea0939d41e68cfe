// Package rules has the rules: one value for each key under expect, which rules on the history
// of a trial.
package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// rule is all that racewindow knows of one key under expect. To add one, give it a
// field in [scenarios.Expect], write such a value, and list it in rules.
type rule struct {
	name scenarios.Rule
	// set reports whether the scenario asks for it.
	set func(scenarios.Expect) bool
	// implied, if there is one, reports whether it is judged even when not asked for.
	implied func(*scenarios.Scenario) bool
	// deploy, if set, is the one in which it is.
	deploy probes.Deploy
	traits judge.Traits
	// judge is given the scenario with its defaults.
	judge func(*scenarios.Scenario, *judge.History) judge.Ruling
}

// eachLife has a rule judge each life that came to a stop, and ended for one of some reasons.
func eachLife(
	rule func(*scenarios.Scenario, judge.Life) judge.Ruling, reasons ...probes.EndReason,
) func(*scenarios.Scenario, *judge.History) judge.Ruling {
	return func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		lives := slices.DeleteFunc(h.StoppedLives(), func(l judge.Life) bool { return !slices.Contains(reasons, l.Reason) })
		return judge.Over(lives, func(l judge.Life) judge.Ruling {
			ruling := rule(s, l)
			if !l.IsFirst() {
				ruling.Subject = strings.TrimSuffix("second life: "+ruling.Subject, ": ")
			}
			return ruling
		})
	}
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
	endedStreams,
	keepsServing,
	downtime,
	reloads,
	rollsOut,
	completes,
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

// Names lists the rules that a scenario's trials are judged by.
func Names(written *scenarios.Scenario) (names []scenarios.Rule) {
	for _, bound := range Bind(written, written.WithDefaults(scenarios.Defaults{}).Outline(&topology.Topology{})) {
		names = append(names, bound.Name)
	}
	return names
}

// Asked lists those that it gives as it is written.
func Asked(written *scenarios.Scenario) (names []scenarios.Rule) {
	for _, r := range rules {
		if r.set(written.Expect) {
			names = append(names, r.name)
		}
	}
	return names
}

// Bind returns the rules that apply to a scenario.
func Bind(written *scenarios.Scenario, outline *topology.Outline) (bound []judge.Rule) {
	filled := written.WithDefaults(scenarios.Defaults{})
	for _, r := range rules {
		implied := r.implied != nil && r.implied(filled) || r.deploy != "" && r.deploy == outline.Deploy
		if !r.set(filled.Expect) && !implied || !r.isJudgedUnder(filled) {
			continue
		}
		traits := r.traits
		traits.Supplied = traits.Supplied || !r.set(filled.Expect)
		traits.Asked = r.set(written.Expect)
		// A limit that racewindow supplied is none that a busy machine would break.
		traits.Timed = traits.Timed && r.set(written.Expect)
		limit, text := valueOf(filled.Expect, r.name)
		bound = append(bound, judge.Rule{
			Name:   r.name,
			Limit:  limit,
			Words:  text,
			Traits: traits,
			Judge:  func(h *judge.History) judge.Ruling { return r.judge(filled, h) },
		})
	}
	return bound
}

// isJudgedUnder leaves a fault of the disk the rules on what is left. A program may fail on a full disk, or wait
// for room, but none need crash.
func (r rule) isJudgedUnder(s *scenarios.Scenario) bool {
	return s.DiskFault() == "" || r.traits.Aftermath || r.traits.RunsCheck || s.DiskFault() == probes.FullDisk && r.name == Crashes
}

// valueOf words a rule's value: as a limit if it is a number, a time or a list of endings,
// and else as the user's text.
func valueOf(e scenarios.Expect, name scenarios.Rule) (limit, text string) {
	for field, value := range reflect.ValueOf(e).Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != string(name) || value.IsZero() {
			continue
		}
		if field.Type == reflect.TypeFor[*bool]() { // its name says all
			return "", ""
		}
		if value.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[[]scenarios.Ending]() {
			return fmt.Sprint(reflect.Indirect(value)), ""
		}
		return "", fmt.Sprint(value)
	}
	return "", ""
}
