package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/scenarios"
)

// section is a part of a report in words. Its title is ours; the rest may hold the user's text.
type section struct {
	Title  string
	Lines  []string // sentences, which may be wrapped
	Fixed  []string // a timeline or a command, which may not
	Urgent bool     // Markdown does not fold it away
}

// sections returns all that a report says beside its table, most telling first.
func (s *Summary) sections() (all []section) {
	for _, x := range s.sides() {
		prefix := ""
		if x.side.Name != "" {
			prefix = x.side.Name + ": "
		}
		for _, part := range slices.Concat(
			x.findingSections(), x.violationSections(), x.doubtSections(), x.diagnosisSections(),
		) {
			part.Title = prefix + part.Title
			all = append(all, part)
		}
	}
	if len(s.Warnings) > 0 {
		all = append(all, section{Title: "warnings", Lines: s.Warnings, Urgent: true})
	}
	if notes := s.notes(); len(notes) > 0 {
		all = append(all, section{Title: "notes", Lines: notes})
	}
	return append(all, section{Title: "to repeat it", Fixed: s.provenance()})
}

func (s *Summary) findingSections() (all []section) {
	for i, f := range s.Findings {
		all = append(all, section{
			Title: fmt.Sprintf("finding %d, %s: %d of %d points, replays %d of %d",
				i+1, f.Rule, f.Points, s.Points.Total, f.Reproduced, f.Replays),
			Lines:  f.Explanation,
			Fixed:  append(timeline(f.example), "", f.Replay),
			Urgent: true,
		})
	}
	return all
}

// violationSections shows one trial that broke a rule, unless findings do.
func (s *Summary) violationSections() []section {
	if s.Verdict != scenarios.Violated || len(s.Findings) > 0 {
		return nil
	}
	worst := s.side.Worst
	part := section{
		Title: fmt.Sprintf("trial %d, one that broke a rule", worst.Index),
		Fixed: timeline(*worst),
	}
	for _, v := range worst.Violations() {
		part.Lines = append(part.Lines, fmt.Sprintf("%s: %s", v.Rule, v.Reason))
	}
	if worst.Aim != nil {
		part.Lines = append(part.Lines, "at "+worst.Aim.String())
	}
	return []section{part}
}

func (s *Summary) doubtSections() []section {
	const causesShown = 5
	inconclusive := s.Verdict == scenarios.Inconclusive
	part := section{Title: "not established", Lines: slices.Clone(s.Doubts), Urgent: inconclusive}
	commonestFirst := func(a, b string) int { return cmp.Or(s.Causes[b]-s.Causes[a], strings.Compare(a, b)) }
	causes := slices.SortedFunc(maps.Keys(s.Causes), commonestFirst)
	for _, cause := range causes[:min(len(causes), causesShown)] {
		part.Lines = append(part.Lines, fmt.Sprintf("%d × %s", s.Causes[cause], cause))
	}
	for _, r := range s.Rules {
		if r.Untested != "" && s.judged() > 0 {
			part.Lines = append(part.Lines, fmt.Sprintf("%s is %s: %s", r.Rule, r.describe(false), r.Untested))
		}
	}
	if len(part.Lines) == 0 {
		return nil
	}
	if inconclusive && s.side.Worst != nil {
		part.Fixed = timeline(*s.side.Worst)
	}
	return []section{part}
}

func (s *Summary) diagnosisSections() (all []section) {
	for _, d := range s.Diagnoses {
		all = append(all, section{
			Title:  "diagnosis " + d.Code,
			Lines:  []string{d.Message, "Next: " + d.Next},
			Urgent: true,
		})
	}
	return all
}
