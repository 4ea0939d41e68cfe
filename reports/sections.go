package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// section is a part of a report in words. Its titles are ours; the rest may hold the user's text.
type section struct {
	Title    string
	Lines    []string // sentences, which may be wrapped
	Listings []listing
	Fixed    []string // a timeline or a command, which may not
	Replay   string   // the command that shows it again
	Urgent   bool     // Markdown does not fold it away
}

// listing is lines of source, of a stack or of a trace, which are never wrapped.
type listing struct {
	Title  string
	Lines  []string
	Brief  int  // how many of them a terminal or a comment shows; 0 for all
	Marked int  // the one that it is about, counted from 1; 0 for none
	Minor  bool // Markdown folds it away, unless it comes first
}

// whole returns every line, safe to print.
func (l listing) whole() (lines []string) {
	for _, line := range l.Lines {
		lines = append(lines, words.OneLine(expandTabs(line)))
	}
	return lines
}

// brief returns the first lines, each cut to a width that a terminal may have.
func (l listing) brief() (lines []string) {
	const widest = 140
	for i, line := range l.whole() {
		if more := len(l.Lines) - i; l.Brief > 0 && i == l.Brief && more > 1 {
			return append(lines, "… "+words.Count(more, "more line")+" in the HTML report")
		}
		lines = append(lines, words.Clip(line, widest))
	}
	return lines
}

// sections returns all that a report says beside its table, most telling first.
func (s *Summary) sections() (all []section) {
	for _, x := range s.sides() {
		prefix := ""
		if x.side.Name != "" {
			prefix = x.side.Name + ": "
		}
		for _, part := range slices.Concat(
			x.findingSections(), x.replaySections(), x.violationSections(), x.postmortemSections(),
			x.doubtSections(), x.diagnosisSections(), x.programSections(),
		) {
			part.Title = prefix + part.Title
			all = append(all, part)
		}
	}
	all = append(all, s.gapSections()...)
	if len(s.Warnings) > 0 {
		all = append(all, section{Title: "warnings", Lines: s.Warnings, Urgent: true})
	}
	if notes := s.notes(); len(notes) > 0 {
		all = append(all, section{Title: "notes", Lines: notes})
	}
	return append(all, section{Title: "to repeat it", Fixed: s.provenance()})
}

// violationSections tells of each broken rule that no finding does, and shows the worst trial.
func (s *Summary) violationSections() []section {
	part := section{Title: "worst violation", Urgent: true}
	for i, r := range s.Rules {
		if r.Broken > 0 && !slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Rule == r.Rule }) {
			part.Lines = append(part.Lines, fmt.Sprintf("%s: %s", r.Rule, r.Worst))
			if worst := s.side.Rules[i].Worst; s.Replay == nil || s.Replay.Reproduced == 0 { // or that has told it
				part.Lines = append(part.Lines, worst.Remarks...)
				part.Listings = append(part.Listings, historyListings(worst)...)
			}
		}
	}
	if len(part.Lines) == 0 {
		return nil
	}
	if worst := s.side.Worst; len(s.Findings) == 0 {
		heading := fmt.Sprintf("trial %d", worst.Index)
		if worst.Aim != nil {
			heading += ", at " + worst.Aim.String()
		}
		var its []string
		for _, violation := range worst.Violations() {
			its = append(its, string(violation.Rule))
		}
		if broke := strings.Join(its, ", "); broke != s.brokenRules() { // the rest was in other trials
			heading += ", which broke " + broke
		}
		part.Fixed = append([]string{heading + ":"}, timeline(*worst)...)
	}
	return []section{part}
}

// doubtSections tells why trials were inconclusive.
func (s *Summary) doubtSections() []section {
	const causesShown = 5
	inconclusive := s.Verdict == scenarios.Inconclusive
	part := section{Title: "not established", Urgent: inconclusive}
	causes := byCount(s.Causes)
	for _, cause := range causes[:min(len(causes), causesShown)] {
		part.Lines = append(part.Lines, fmt.Sprintf("%d × %s", s.Causes[cause], cause))
	}
	if len(part.Lines) == 0 {
		return nil
	}
	if inconclusive && s.side.Worst != nil {
		part.Fixed = timeline(*s.side.Worst)
	}
	return []section{part}
}

func (s *Summary) gapSections() []section {
	if len(s.NotCovered) == 0 {
		return nil
	}
	return []section{{Title: "not covered", Lines: s.gapLines(), Urgent: true}}
}

func (s *Summary) gapLines() (lines []string) {
	for _, gap := range s.NotCovered {
		lines = append(lines, gap.Message)
	}
	return lines
}

// suiteSections returns what a suite's report says of all its runs, failed or not.
func (s *Summary) suiteSections() []section {
	each := section{Title: "each run"}
	for _, run := range s.Runs {
		each.Lines = append(each.Lines,
			fmt.Sprintf("%s: %s Ended by: %s.", run.Name, run.Tested, commonestFirst(run.Endings)))
	}
	return append([]section{each}, s.gapSections()...)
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
