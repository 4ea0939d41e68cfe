package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/stats"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Program is one of several, over all trials.
type Program struct {
	Name   string        `json:"name"`
	Signal probes.Signal `json:"signal"`
	Grace  float64       `json:"grace_ms"`
	// After is the programs whose exit its signal waits for, as the stopper has it.
	After   []string       `json:"after"`
	Endings map[string]int `json:"endings"`
	// The time from its signal to its exit. Each is nil if it never had a signal.
	StopMedian *float64 `json:"stop_median_ms"`
	StopMax    *float64 `json:"stop_max_ms"`
}

// Use is one program that was seen to send to another.
type Use struct {
	From   string   `json:"from"` // empty if it could not be told which
	To     string   `json:"to"`
	Ports  []int    `json:"ports"`
	Trials int      `json:"trials"` // in which it did
	Order  UseOrder `json:"order"`
	Late   Count    `json:"after_exit"` // what it sent once the other had exited
}

// UseOrder is what is declared of the order in which a user and the program that it uses stop.
type UseOrder string

// The orders.
const (
	UserFirst UseOrder = "user-first"
	UsedFirst UseOrder = "used-first"
	OpenOrder UseOrder = "open"
)

func (x *side) programs() (all []Program) {
	if x.Stack == nil {
		return nil
	}
	for _, m := range x.Stack.Members {
		seen := x.Stack.Programs[m.Name]
		p := Program{Name: m.Name, Signal: m.Signal, Grace: words.Milliseconds(m.Grace), After: append([]string{}, m.After...), Endings: seen.Endings}
		var stops []float64
		for _, took := range slices.Sorted(slices.Values(seen.Stops)) {
			stops = append(stops, words.Milliseconds(took))
		}
		if len(stops) > 0 {
			median, _, _ := stats.Median(stops)
			p.StopMedian = figure(median)
			p.StopMax = figure(stops[len(stops)-1])
		}
		all = append(all, p)
	}
	return all
}

func (x *side) uses() (all []Use) {
	if x.Stack == nil {
		return nil
	}
	for _, seen := range x.Stack.Uses {
		use := Use{From: seen.From, To: seen.To, Ports: slices.Sorted(slices.Values(seen.Ports)), Trials: seen.Trials, Order: OpenOrder, Late: Count(seen.Late)}
		switch {
		case x.Stack.Precedes(use.From, use.To):
			use.Order = UserFirst
		case x.Stack.Precedes(use.To, use.From):
			use.Order = UsedFirst
		}
		all = append(all, use)
	}
	return all
}

// stackStopper is [side.stopper] for several programs.
func (x *side) stackStopper(quote quoter) string {
	k := x.Stack
	text := fmt.Sprintf("%s stopped as %s does", words.Count(len(k.Stopped()), "program"), k.Stopper)
	var details []string
	switch skew := x.Scenario.Stop.Skew; {
	case x.Sweep != nil:
		details = append(details, "aimed at "+quote(k.Focus))
	case len(k.Leaders()) > 0 && *skew > 0:
		details = append(details, fmt.Sprintf("where their order is open, with skews of up to %v", skew))
	}
	if names := x.Scenario.Chaos.Freeze; names != nil {
		details = append(details, quote(strings.Join(*names, ", "))+" frozen")
	}
	if names := x.Scenario.Chaos.Kill; names != nil {
		details = append(details, quote(strings.Join(*names, ", "))+" killed")
	}
	return text + when(len(details) > 0, " ("+strings.Join(details, "; ")+")")
}

// programSections has a line for each program, and one for each use.
func (s *Summary) programSections() []section {
	if len(s.Programs) == 0 {
		return nil
	}
	widest := 0
	for _, p := range s.Programs {
		widest = max(widest, len(p.Name))
	}
	part := section{Title: "programs"}
	for _, p := range s.Programs {
		part.Fixed = append(part.Fixed, fmt.Sprintf("%-*s  %s", widest, p.Name, describeProgram(p, s.side.Stack.Member(p.Name))))
	}
	for _, use := range s.Uses {
		part.Fixed = append(part.Fixed, use.describe())
	}
	return []section{part}
}

func describeProgram(p Program, m topology.Member) string {
	if p.StopMedian == nil {
		return commonestFirst(p.Endings)
	}
	signal := when(m.Hooks > 0, "hook, ") + string(p.Signal) + when(len(p.After) > 0, " after "+words.Some(p.After))
	return fmt.Sprintf("%s; took %s (max %s) of %v; %s", signal, optional(p.StopMedian), optional(p.StopMax), m.Grace, commonestFirst(p.Endings))
}

func (use Use) describe() string {
	var ports []string
	for _, port := range use.Ports {
		ports = append(ports, fmt.Sprint(port))
	}
	order := map[UseOrder]string{
		UserFirst: "it is stopped first",
		UsedFirst: use.To + " is stopped first",
		OpenOrder: "nothing orders them",
	}
	text := fmt.Sprintf("%s uses %s on port %s", cmp.Or(use.From, "some program"), use.To, words.Some(ports))
	text += when(use.From != "", "; "+order[use.Order])
	return text + when(use.Late.Trials > 0, fmt.Sprintf("; after its exit in %s", words.Count(use.Late.Trials, "trial")))
}

// orderFindings leaves out those with no case, which the broken rule then tells of.
func (x *side) orderFindings() (findings []Finding) {
	for _, found := range x.Stack.Findings {
		if found.Case != nil {
			findings = append(findings, x.orderFinding(found))
		}
	}
	return findings
}

func (x *side) orderFinding(found *analysis.OrderFinding) Finding {
	violation, _ := found.Example.Violation(found.Rule)
	f := x.findingOf(*found.Case, found.Example)
	f.Replays = found.Replays.Trials
	f.Reproduced = found.Replays.Reproduced
	f.Trials = found.Trials
	f.Order = found.Case.Params.Order
	f.Explanation = slices.Concat([]string{violation.Reason + "."}, violation.Remarks, x.explainOrder(found))
	return f
}

// explainOrder says nothing of a finding that shows in any order.
func (x *side) explainOrder(found *analysis.OrderFinding) []string {
	t := found.Example
	if t.Order == nil || t.Order.First == "" || found.Trials == len(x.Rows) && found.Trials > len(x.Stack.Leaders()) {
		return nil
	}
	return []string{fmt.Sprintf("In this trial %s was stopped ahead of %s, as %s allows.",
		t.Order.First, words.Some(x.Stack.Unordered(t.Order.First)), x.Stack.Stopper)}
}

// Fix is lines that would mend a finding.
type Fix struct {
	Where string   `json:"where"`
	Lines []string `json:"lines"`
}

func fixOf(violation judge.Ruling) *Fix {
	if len(violation.Fix.Lines) == 0 {
		return nil
	}
	return new(Fix(violation.Fix))
}

func (f *Fix) listings() []listing {
	if f == nil {
		return nil
	}
	return []listing{{Title: "to order them", Lines: append([]string{"# " + f.Where}, f.Lines...)}}
}

// lateUses returns the moments at which a program first used one that had exited.
func lateUses(t *probes.Trial, zero time.Duration) (all []moment) {
	for _, use := range t.Uses {
		if late := use.FirstLate; late != nil {
			act := "writes to"
			if late.Connect {
				act = "connects to"
			}
			text := fmt.Sprintf("%s %s:%d  ← after its exit", act, use.To, use.Port)
			all = append(all, moment{at: late.At - zero, lane: cmp.Or(use.From, "?"), text: text, bad: true, vital: true})
		}
	}
	return all
}
