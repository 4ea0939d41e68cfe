package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file words what a run put the target through, for a reviewer who has not read the
// scenario.

// quoter sets the user's text apart, as a format needs it.
type quoter func(text string) string

func plainQuote(text string) string { return "`" + words.Clip(words.OneLine(text), 200) + "`" }

// tested describes a run, or one side of it. A comparison is described by its after side.
func (s *Summary) tested(quote quoter) string {
	last := s.sides()[len(s.sides())-1]
	x := last.side
	how := []string{x.stopper(quote), x.moment(), x.load(quote)}
	if lag := x.Scenario.Stop.Lag; lag != nil {
		how = append(how, fmt.Sprintf("which goes on for %v into the stop", lag))
	}
	how = slices.Concat(how, x.disturbances(), x.restartWords(quote))
	return fmt.Sprintf("%s: %s. %s.", s.size(), strings.Join(how, ", "), x.judgedBy(quote))
}

func (s *Summary) size() string {
	switch {
	case s.Trials == 0 && (s.Before == nil || s.Before.Trials == 0):
		return "No trial ran; the plan was"
	case s.Kind == KindReplay:
		return words.Count(s.Trials, "replay")
	case s.Kind != KindCompare:
		return words.Count(s.Trials, "trial")
	case s.Before.Trials == s.After.Trials:
		return words.Count(s.Trials, "trial") + " a side"
	default:
		return fmt.Sprintf("%s before and %d after", words.Count(s.Before.Trials, "trial"), s.After.Trials)
	}
}

func (x *side) stopper(quote quoter) string {
	if x.Stack != nil {
		return x.stackStopper(quote)
	}
	stop := x.Scenario.Stop
	whom := map[probes.Scope]string{
		probes.ToProcess: "the target",
		probes.ToGroup:   "the target's process group",
		probes.ToAll:     "all the target's processes",
	}
	text := fmt.Sprintf("%s to %s", stop.Signal, whom[stop.To])
	switch {
	case stop.File != "":
		text = "the stop file " + quote(stop.File)
	case stop.Command != "":
		text = "the stop command " + quote(stop.Command)
	}
	var details []string
	if len(stop.As) > 0 {
		details = append(details, fmt.Sprintf("as %s stops it", stop.As[0]))
	}
	if *stop.PID1 {
		details = append(details, "PID 1")
	}
	if stop.PreStop != "" {
		details = append(details, "after the hook "+quote(stop.PreStop))
	}
	if stop.Again != nil && stop.AgainSignal != "" {
		details = append(details, fmt.Sprintf("and then %s", stop.AgainSignal))
	} else if stop.Again != nil {
		details = append(details, "and once more")
	}
	if stop.Signal != "KILL" {
		details = append(details, fmt.Sprintf("KILL after %v", stop.Grace))
	}
	if len(details) == 0 {
		return text
	}
	return text + " (" + strings.Join(details, "; ") + ")"
}

func (x *side) moment() string {
	switch {
	case x.Sweep != nil:
		return x.pointsTested()
	case Kind(x.Run.Manifest.Kind) == KindReplay && x.Stack != nil && x.Run.Manifest.Case.Point == (probes.Point{}):
		return "as in a saved case"
	case Kind(x.Run.Manifest.Kind) == KindReplay:
		return "at the point of a saved case"
	case x.Stack != nil:
		return fmt.Sprintf("%v after all were ready", x.Scenario.Stop.Delay)
	case x.SpansRun() && x.Scenario.Ready == nil:
		return "anywhere from its exec to its own exit"
	case x.SpansRun():
		return "anywhere from ready to its own exit"
	case x.Model.Finishes && x.Scenario.Ready == nil:
		return fmt.Sprintf("%v after its exec", x.Scenario.Stop.Delay)
	case x.Scenario.Ready == nil:
		return fmt.Sprintf("%v after it first went idle", x.Scenario.Stop.Delay)
	default:
		return fmt.Sprintf("%v after it was ready", x.Scenario.Stop.Delay)
	}
}

func (x *side) pointsTested() string {
	points := countPoints(x.Sweep)
	text := "at " + words.Of(points.Reached, points.Total, "point")
	switch {
	case points.Total == 0:
		return "at no point"
	case points.Lines > 0 && points.Lines < points.Total:
		return fmt.Sprintf("%s (%d of %d between system calls, %d of %d at source lines)", text,
			points.Reached-points.LinesReached, points.Total-points.Lines, points.LinesReached, points.Lines)
	case points.Lines > 0:
		return text + " at source lines"
	default:
		return text + " between system calls"
	}
}

func (x *side) load(quote quoter) string {
	var sources []string
	for _, client := range x.Model.Clients {
		switch calls := client.Calls; {
		case calls == nil:
			sources = append(sources, quote(scenarios.Command(client.Command).String()))
		case calls.Protocol == probes.ProtocolHTTP:
			sources = append(sources, fmt.Sprintf("%s of %s %s", crowdOf(*calls), calls.Method, quote(calls.URL)))
		default:
			_, address, _ := strings.Cut(calls.URL, "://") // which the user gave with another scheme
			sources = append(sources, fmt.Sprintf("%s of %s", crowdOf(*calls), quote(address)))
		}
	}
	if len(sources) == 0 {
		return "with no load"
	}
	return "under load from " + strings.Join(sources, " and ")
}

func (x *side) disturbances() (all []string) {
	if n := len(x.Scenario.Services); n > 0 {
		all = append(all, "beside "+words.Count(n, "service"))
	}
	chaos := x.Scenario.Chaos
	if chaos.CPU > 0 {
		all = append(all, "with "+words.Count(chaos.CPU, "busy neighbour"))
	}
	if chaos.Pause != nil {
		all = append(all, fmt.Sprintf("with pauses of %v", chaos.Pause))
	}
	return all
}

// judgedBy tells the rules that some trial tested from those that were only asked for.
func (x *side) judgedBy(quote quoter) string {
	var rules, untested []string
	for _, r := range x.Rules {
		switch rule := x.Model.Rule(r.Rule); {
		case r.Tested == 0 && r.Asked:
			untested = append(untested, string(r.Rule))
		case r.Tested == 0:
		case rule.ChecksFiles:
			rules = append(rules, fmt.Sprintf("%s: %s", rule.Name, quote(x.filesWords())))
		case rule.Words != "":
			rules = append(rules, fmt.Sprintf("%s: %s", rule.Name, quote(rule.Words)))
		case rule.Limit != "":
			rules = append(rules, fmt.Sprintf("%s: %s", rule.Name, rule.Limit))
		default:
			rules = append(rules, string(rule.Name))
		}
	}
	if len(rules) == 0 {
		return "No rule was tested"
	}
	return "Judged by " + strings.Join(rules, ", ") + when(len(untested) > 0, "; not tested: "+strings.Join(untested, ", "))
}

// testedInSuite sums up the runs, each of which has its own sentence too.
func (s *Summary) testedInSuite() string {
	var stoppers, rules []string
	loaded := 0
	for _, run := range s.Runs {
		for _, r := range run.Rules {
			if r.Tested > 0 {
				rules = append(rules, string(r.Rule))
			}
		}
		if x := run.sides()[len(run.sides())-1]; x != nil && x.side != nil {
			stoppers = append(stoppers, x.side.stopperName())
			if len(x.side.Model.Clients) > 0 {
				loaded++
			}
		}
	}
	load := "with no load"
	if loaded > 0 {
		load = fmt.Sprintf("%d of them under load", loaded)
	}
	return fmt.Sprintf("%s in %s, %s. Stopped by: %s. Rules: %s.",
		words.Count(s.Trials, "trial"), words.Count(len(s.Runs), "run"), load, distinct(stoppers), distinct(rules))
}

func (x *side) stopperName() string {
	switch stop := x.Scenario.Stop; {
	case x.Stack != nil:
		return x.Stack.Stopper
	case len(stop.As) > 0:
		return string(stop.As[0])
	case stop.File != "":
		return "a stop file"
	case stop.Command != "":
		return "a stop command"
	default:
		return string(stop.Signal)
	}
}

func distinct(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
