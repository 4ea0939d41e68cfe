package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func (x side) findingSections(findings []finding) (all []summary.Section) {
	for i, f := range findings {
		share := words.Of(f.Trials, x.Trials, "trial")
		if x.Points != nil {
			share = words.Of(f.Points, x.Points.Reached, "point")
		}
		replays := cmp.Or(layout.If(f.Replays == 0, "not replayed"), fmt.Sprintf("replays %d of %d", f.Reproduced, f.Replays))
		part := summary.Section{
			Title:    fmt.Sprintf("finding %d, %s: %s, %s", i+1, f.Rule, share, replays),
			Lines:    f.Explanation,
			Listings: slices.Concat(x.pairListings(f.example.Trial, f.Whereabouts), x.placeListings(f.Whereabouts), x.hangListings(f.Postmortem), panicListings(f.Postmortem)),
			Fixed:    timeline(withoutTrace(f.example)),
			Replay:   f.Replay,
			Urgent:   true,
		}
		// One trial can break several rules.
		first := slices.IndexFunc(findings, func(other finding) bool {
			return other.example.Trial == f.example.Trial && other.Everywhere == f.Everywhere
		})
		if first < i && len(part.Listings) > 0 {
			part.Lines = append(slices.Clip(part.Lines), fmt.Sprintf("The trial is that of finding %d.", first+1))
			part.Listings = nil
		}
		part.Listings = append(historyListings(f.violation), part.Listings...)
		if f.Fix != nil {
			fix := summary.Listing{Title: cmp.Or(layout.If(x.Model.Outline.Deploy != "", "to mend it"), "to order them"), Lines: append([]string{"# " + f.Fix.Where}, f.Fix.Lines...)}
			part.Listings = slices.Insert(part.Listings, 0, fix)
		}
		all = append(all, part)
	}
	return all
}

func (x side) replaySections() (all []summary.Section) {
	m := x.Run.Manifest
	if example := x.Reproduction; example != nil && example.Trace().Hit != nil {
		violation, _ := example.Violation(m.Rule)
		all = append(all, summary.Section{
			Title:    "reproduced in " + words.Count(x.Replay.Reproduced, "replay"),
			Lines:    append(x.explainPoint(example.Trial, x.Replay.Whereabouts), explainHarm(*example, m.Rule)...),
			Listings: slices.Concat(historyListings(violation), x.pairListings(example.Trial, x.Replay.Whereabouts), x.placeListings(x.Replay.Whereabouts)),
			Urgent:   true,
		})
	}
	if x.Otherwise != nil {
		all = append(all, summary.Section{
			Title: "broken in another way in " + words.Count(x.Replay.BrokeOtherwise, "replay"),
			Lines: []string{
				fmt.Sprintf("The case is of %s%s.", m.Rule, layout.If(m.Case.Subject != "", ": "+m.Case.Subject)),
				fmt.Sprintf("Trial %d broke %s.", x.Otherwise.Index, x.Replay.Other),
			},
			Urgent: true,
		})
	}
	return all
}

// violationSections tells of each broken rule that no finding does, and shows the worst trial.
func (x side) violationSections(findings []finding) []summary.Section {
	part := summary.Section{Title: "worst violation", Urgent: true}
	for _, r := range x.RuleTallies {
		if r.Broken > 0 && !slices.ContainsFunc(findings, func(f finding) bool { return f.Rule == r.Rule }) {
			part.Lines = append(part.Lines, fmt.Sprintf("%s: %s", r.Rule, r.Worst))
			if x.Reproduction == nil { // or that has told it
				part.Lines = append(part.Lines, r.Violation.Remarks...)
				part.Listings = append(part.Listings, historyListings(r.Violation)...)
			}
		}
	}
	if len(part.Lines) == 0 {
		return nil
	}
	if worst := x.Worst; len(findings) == 0 {
		heading := fmt.Sprintf("trial %d", worst.Index)
		if worst.Aim != nil {
			heading += ", at " + worst.Aim.String()
		}
		var its []string
		for _, violation := range worst.Violations() {
			its = append(its, string(violation.Rule))
		}
		if broke := strings.Join(its, ", "); broke != x.brokenRules() { // the rest was in other trials
			heading += ", which broke " + broke
		}
		part.Fixed = append([]string{heading + ":"}, timeline(*worst)...)
	}
	return []summary.Section{part}
}

// doubtSections tells why trials were inconclusive.
func (x side) doubtSections() []summary.Section {
	const causesShown = 5
	inconclusive := x.Verdict == scenarios.Inconclusive
	part := summary.Section{Title: "not established", Urgent: inconclusive}
	causes := layout.ByCount(x.Causes)
	for _, cause := range causes[:min(len(causes), causesShown)] {
		part.Lines = append(part.Lines, fmt.Sprintf("%d × %s", x.Causes[cause], cause))
	}
	if len(part.Lines) == 0 {
		return nil
	}
	if inconclusive && x.Worst != nil {
		part.Fixed = timeline(*x.Worst)
	}
	return []summary.Section{part}
}

func (x side) diagnosisSections() (all []summary.Section) {
	for _, d := range x.Diagnoses {
		all = append(all, summary.Section{
			Title:  "diagnosis " + d.Code,
			Lines:  []string{d.Message, "Next: " + d.Next},
			Urgent: true,
		})
	}
	return all
}

// postmortemSections shows a hang and a panic, unless a finding does.
func (x side) postmortemSections(findings []finding) (all []summary.Section) {
	hung := func(f finding) bool { return f.Hung != nil }
	listings := x.hangListings(x.Postmortem)
	if len(listings) > 0 && !slices.ContainsFunc(findings, hung) {
		title := fmt.Sprintf("where trial %d hung", x.WorstHang.Index)
		all = append(all, summary.Section{Title: title, Listings: listings, Urgent: true})
	}
	panicked := func(f finding) bool { return f.Panicked != nil }
	listings = panicListings(x.Postmortem)
	if len(listings) > 0 && !slices.ContainsFunc(findings, panicked) {
		title := fmt.Sprintf("how trial %d crashed", x.WorstPanic.Index)
		all = append(all, summary.Section{Title: title, Listings: listings, Urgent: true})
	}
	return all
}

// programSections has a line for each program, and one for each use.
func (x side) programSections() []summary.Section {
	if len(x.Programs) == 0 {
		return nil
	}
	widest := 0
	for _, p := range x.Programs {
		widest = max(widest, len(p.Name))
	}
	part := summary.Section{Title: "programs"}
	for _, p := range x.Programs {
		part.Fixed = append(part.Fixed, fmt.Sprintf("%-*s  %s", widest, p.Name, describeProgram(p, x.Model.Outline.Member(p.Name))))
	}
	for _, use := range x.Uses {
		part.Fixed = append(part.Fixed, describeUse(use))
	}
	return []summary.Section{part}
}

func describeProgram(p analysis.Program, m topology.Member) string {
	if p.StopMedian == nil {
		return cmp.Or(layout.CommonestFirst(p.Endings), "no trial got to its end")
	}
	signal := layout.If(m.Hooks > 0, "hook, ") + stopOf(m) + layout.If(len(p.After) > 0, " after "+words.Some(p.After))
	return fmt.Sprintf("%s; took %s (max %s) of %v; %s",
		signal, layout.Optional(p.StopMedian), layout.Optional(p.StopMax), m.Grace, layout.CommonestFirst(p.Endings))
}

func describeUse(use analysis.Use) string {
	var ports []string
	for _, port := range use.Ports {
		ports = append(ports, fmt.Sprint(port))
	}
	order := map[analysis.UseOrder]string{
		analysis.UserFirst: "it is stopped first",
		analysis.UsedFirst: use.To + " is stopped first",
		analysis.OpenOrder: "nothing orders them",
	}
	text := fmt.Sprintf("%s uses %s", cmp.Or(use.From, "some program"), use.To) + layout.If(len(ports) > 0, " on port "+words.Some(ports))
	text += layout.If(use.Socket != "", " over the Unix socket "+use.Socket)
	text += layout.If(use.From != "", "; "+order[use.Order])
	return text + layout.If(use.Late.Trials > 0, fmt.Sprintf("; after its exit in %s", words.Count(use.Late.Trials, "trial")))
}

// stopOf names what stops a program, with none of the user's text.
func stopOf(m topology.Member) string {
	return cmp.Or(layout.If(m.File != "", "stop file"), layout.If(m.Command != "", "stop command"), string(m.Signal))
}
