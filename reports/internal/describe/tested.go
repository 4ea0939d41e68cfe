package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file words what a run put the target through, for a reviewer who has not read the
// scenario.

// quoteMark stands around the user's text, which each format sets apart in its own way. No such
// text holds it.
const quoteMark = "\x00"

func quote(text string) string { return quoteMark + words.Clip(words.OneLine(text), 200) + quoteMark }

// tested describes a run, or one side of it. A comparison is described by its after side.
func tested(sides []side) string {
	x := sides[len(sides)-1]
	var delays, seconds *analysis.Delays
	for _, each := range sides {
		delays, seconds = delays.Plus(each.Delay), seconds.Plus(each.Again)
	}
	how := []string{x.stopper(seconds), x.moment(delays), x.load()}
	switch lag := x.Scenario.Stop.Lag; {
	case x.Model.Outline.Deploy == probes.Job:
		how = []string{x.deployWords(nil)}
	case x.Model.Outline.Deploy != "":
		how[0] = x.deployWords(seconds)
	case lag != nil:
		how = append(how, fmt.Sprintf("which goes on for %v into the stop", lag))
	}
	how = slices.Concat(how, x.disturbances(), x.restartWords())
	return fmt.Sprintf("%s: %s.", size(sides), strings.Join(how, ", "))
}

func size(sides []side) string {
	switch before, after := sides[0].Trials, sides[len(sides)-1].Trials; {
	case before+after == 0:
		return "No trial ran; the plan was"
	case sides[0].Run.Manifest.Kind == store.Replay && len(sides) == 1:
		return words.Count(after, "replay")
	case before == after:
		return words.Count(after, "trial") + layout.If(len(sides) == 2, " a side")
	default:
		return fmt.Sprintf("%s before and %d after", words.Count(before, "trial"), after)
	}
}

func (x side) stopper(seconds *analysis.Delays) string {
	stop, outline := x.Scenario.Stop, x.Model.Outline
	text := fmt.Sprintf("%s stopped as %s does", words.Count(len(outline.Stopped()), "program"), outline.Stopper)
	var details []string
	add := func(said bool, format string, args ...any) {
		if said {
			details = append(details, fmt.Sprintf(format, args...))
		}
	}
	switch fault := x.Model.Disk; {
	case fault == probes.PowerCut:
		return "a power cut"
	case fault != "":
		return "a full disk" + layout.If(!x.Model.Finishes, " and a stop")
	}
	lone := outline.IsLone()
	if lone {
		whom := map[probes.Scope]string{
			probes.ToProcess:  "the target",
			probes.ToGroup:    "the target's process group",
			probes.ToAll:      "all the target's processes",
			probes.ToChildren: "the target's children",
		}
		text = cmp.Or(unsignalled(outline.Members[0]), fmt.Sprintf("%s to %s", stop.Signal, whom[stop.To]))
		add(outline.Stopper != "", "as %s stops it", outline.Stopper)
		add(*stop.PID1, "PID 1")
	} else {
		add(stop.Signal == probes.Kill, "but with KILL")
		add(x.Sweep != nil, "aimed at %s", quote(outline.Focus))
		add(x.Sweep == nil && len(outline.Leaders()) > 0 && *stop.Skew > 0,
			"where their order is open, with skews of up to %v", stop.Skew)
		for _, m := range outline.Members {
			add(!m.Finishes && m.Signal == "", "%s by %s", quote(m.Name), unsignalled(m))
		}
	}
	frozen, killed := x.Scenario.Chaos.Freeze.List(), x.Scenario.Chaos.Kill.List()
	add(len(frozen) > 0, "%s frozen", quote(strings.Join(frozen, ", ")))
	add(len(killed) > 0, "%s killed", quote(strings.Join(killed, ", ")))
	add(stop.PreStop != "", "after the hook %s", quote(stop.PreStop))
	later := layout.If(seconds != nil, fmt.Sprintf(" after %v", seconds))
	add(stop.Again != nil && stop.AgainSignal != "", "and then %s%s", stop.AgainSignal, later)
	add(stop.Again != nil && stop.AgainSignal == "", "and once more%s", later)
	add(lone && stop.Signal != probes.Kill, "KILL after %v", stop.Grace) // each of several has its own
	return text + layout.If(len(details) > 0, " ("+strings.Join(details, "; ")+")")
}

// unsignalled words what stops a program, unless that is a signal.
func unsignalled(m topology.Member) string {
	return layout.If(m.File != "", "the stop file "+quote(m.File)) + layout.If(m.Command != "", "the stop command "+quote(m.Command))
}

func (x side) stopperName() string {
	m := x.Model.Outline.Members[0]
	return cmp.Or(string(x.Model.Disk), x.Model.Outline.Stopper, string(m.Signal), "a "+stopOf(m))
}

// moment gives the delays that were measured or, with none, those of the plan.
func (x side) moment(measured *analysis.Delays) string {
	m, delay := x.Run.Manifest, fmt.Stringer(x.Scenario.Stop.Delay)
	if measured != nil {
		delay = measured
	}
	within := layout.If(measured != nil, fmt.Sprintf(" (after %v)", measured))
	switch {
	case x.Sweep != nil:
		return x.pointsTested()
	case m.Kind == store.Replay && m.Case != nil && m.Case.Point == (probes.Point{}) && !x.Model.Outline.IsLone():
		return "as in a saved case" + within
	case m.Kind == store.Replay:
		return "at the point of a saved case"
	case !x.Model.Outline.IsLone() && x.SpansRun():
		return "anywhere from when all were ready to their own exit" + within
	case x.Requests != nil && !x.Model.Format1 && !x.SpansRun():
		return fmt.Sprintf("%v after the first served answer", delay)
	case !x.Model.Outline.IsLone():
		return fmt.Sprintf("%v after all were ready", delay)
	case x.SpansRun():
		return "anywhere from " + cmp.Or(layout.If(x.Scenario.Ready == nil, "its exec"), "ready") + " to its own exit" + within
	case x.Scenario.Ready != nil:
		return fmt.Sprintf("%v after it was ready", delay)
	case x.Model.Finishes:
		return fmt.Sprintf("%v after its exec", delay)
	case x.UpAfter > 0:
		return fmt.Sprintf("%v after it was up, for which it waits about %v", delay, x.UpAfter)
	default:
		return fmt.Sprintf("%v after it first went idle", delay)
	}
}

func (x side) pointsTested() string {
	points := x.Points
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

func (x side) load() string {
	var sources []string
	for _, client := range x.Model.Clients {
		switch calls := client.Calls; {
		case calls == nil:
			sources = append(sources, quote(scenarios.Command(client.Command).String()))
		case calls.Protocol == probes.ProtocolHTTP:
			sources = append(sources, fmt.Sprintf("%s of %s %s", analysis.Crowd(*calls), calls.Method, quote(calls.URL)))
		default:
			_, address, _ := strings.Cut(calls.URL, "://") // which the user gave with another scheme
			sources = append(sources, fmt.Sprintf("%s of %s", analysis.Crowd(*calls), quote(address)))
		}
	}
	if len(sources) == 0 {
		return "with no load"
	}
	return "under load from " + strings.Join(sources, " and ")
}

func (x side) disturbances() (all []string) {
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

// restartWords completes the sentence on what was tested.
func (x side) restartWords() []string {
	restart := x.Scenario.Restart
	switch {
	case restart == nil:
		return nil
	case restart.Until != nil:
		return []string{"then started again until " + quote(restart.Until.String())}
	case x.Model.Finishes:
		return []string{"then run again to its end"}
	default:
		return []string{"then started again"}
	}
}

// judgedBy tells the rules that some trial tested from those that were only asked for.
func (x side) judgedBy() string {
	var rules, untested []string
	for _, r := range x.Rules {
		switch rule := x.Model.Rule(r.Rule); {
		case r.Tested == 0 && r.Asked:
			untested = append(untested, string(r.Rule))
		case r.Tested == 0:
		case rule.ChecksFiles:
			rules = append(rules, fmt.Sprintf("%s (%s)", rule.Name, quote(x.filesWords())))
		case rule.Words != "":
			rules = append(rules, fmt.Sprintf("%s (%s)", rule.Name, quote(rule.Words)))
		case rule.Limit != "":
			rules = append(rules, fmt.Sprintf("%s (allows %s)", rule.Name, rule.Limit))
		default:
			rules = append(rules, string(rule.Name))
		}
	}
	if len(rules) == 0 {
		return "No rule was tested"
	}
	return "Rules: " + strings.Join(rules, ", ") + layout.If(len(untested) > 0, "; not tested: "+strings.Join(untested, ", "))
}

// filesWords names the files of the rule that keeps them intact, with those that were found.
func (x side) filesWords() string {
	var names []string
	for _, intact := range x.Scenario.Expect.Intact {
		if !intact.Replaced {
			names = append(names, intact.String())
		}
	}
	if found := x.FoundFiles(); len(found) > 0 {
		names = append(names, words.Some(found))
	}
	return strings.Join(names, ", ")
}
