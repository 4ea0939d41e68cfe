package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// width is that of a terminal's line.
const width = 96

// Sections returns all that the report of a run says beside its tables, most telling first.
func Sections(s *summary.Summary) (all []summary.Section) {
	for _, x := range summary.Sides(s) {
		for _, part := range x.Exhibits.Sections {
			part.Title = Prefix(x.Exhibits.Side) + part.Title
			all = append(all, part)
		}
	}
	all = append(all, GapSections(s)...)
	for _, part := range []summary.Section{
		{Title: "warnings", Lines: s.Warnings, Urgent: true},
		{Title: "notes", Lines: s.Exhibits.Notes},
		{Title: "to repeat it", Fixed: s.Exhibits.Repeat},
	} {
		if len(part.Lines)+len(part.Fixed) > 0 {
			all = append(all, part)
		}
	}
	return all
}

// GapSections returns the one on what was not covered, if anything was not.
func GapSections(s *summary.Summary) []summary.Section {
	if len(gapLines(s)) == 0 {
		return nil
	}
	return []summary.Section{{Title: "not covered", Lines: gapLines(s), Urgent: true}}
}

func gapLines(s *summary.Summary) (lines []string) {
	for _, g := range s.NotCovered {
		lines = append(lines, g.Message)
	}
	if HasOnlyFigures(s) {
		return append(lines, "This summary has only its figures; racewindow report on the run's folder shows its trials.")
	}
	for _, run := range summary.Runs(s) {
		for _, x := range summary.Sides(run) {
			if x.Exhibits.Lacks != "" {
				return append(lines, x.Exhibits.Lacks)
			}
		}
	}
	return lines
}

// HasOnlyFigures reports whether it was decoded from a summary that has no exhibits.
func HasOnlyFigures(s *summary.Summary) bool {
	return slices.ContainsFunc(summary.Runs(s), func(run *summary.Summary) bool {
		return slices.ContainsFunc(summary.Sides(run), func(x *summary.Summary) bool { return x.Exhibits.Tested == nil })
	})
}

// SuiteSections returns what a suite's report says of all its runs, failed or not.
func SuiteSections(s *summary.Summary) []summary.Section {
	each := summary.Section{Title: "each run"}
	for _, run := range s.Runs {
		each.Lines = append(each.Lines,
			fmt.Sprintf("%s: %s Ended by: %s.", run.Name, run.Tested, CommonestFirst(run.Endings)))
	}
	return append([]summary.Section{each}, GapSections(s)...)
}

// Detailed returns the runs that a report shows in full: of a suite, those that failed.
func Detailed(s *summary.Summary) []*summary.Summary {
	if !summary.HasRuns(s) {
		return []*summary.Summary{s}
	}
	passed := func(run *summary.Summary) bool { return run.ExitCode() == 0 }
	return slices.DeleteFunc(slices.Clone(s.Runs), passed)
}

// Whole returns every line of a listing, safe to print.
func Whole(l summary.Listing) (lines []string) {
	for _, line := range l.Lines {
		lines = append(lines, words.OneLine(ExpandTabs(line)))
	}
	return lines
}

// Brief returns the first lines, each cut to a width that a terminal may have.
func Brief(l summary.Listing) (lines []string) {
	const widest = 140
	for i, line := range Whole(l) {
		if more := len(l.Lines) - i; l.Brief > 0 && i == l.Brief && more > 1 {
			return append(lines, "… "+words.Count(more, "more line")+" in the HTML report")
		}
		lines = append(lines, words.Clip(line, widest))
	}
	return lines
}

// ExpandTabs gives each tab four columns.
func ExpandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

// Body returns a section's body, wrapped.
func Body(part summary.Section) (lines []string) {
	for _, sentence := range part.Lines {
		lines = append(lines, Wrap(words.Clip(sentence, 2500), width, "  ")...)
	}
	for _, l := range part.Listings {
		lines = append(lines, l.Title+":")
		for _, line := range Brief(l) {
			lines = append(lines, "  "+line)
		}
	}
	if len(part.Listings) > 0 && len(part.Fixed) > 0 {
		lines = append(lines, "timeline:")
	}
	for _, line := range part.Fixed {
		lines = append(lines, words.OneLine(line))
	}
	if part.Replay != "" {
		lines = append(lines, "", words.OneLine(part.Replay))
	}
	return lines
}

// Wrap breaks a text between its words. Each line but the first has the indent.
func Wrap(content string, width int, indent string) (lines []string) {
	lead := ""
	for paragraph := range strings.SplitSeq(content, "\n") {
		line := lead
		for word := range strings.FieldsSeq(words.OneLine(paragraph)) {
			if len(line) > len(lead) && text.StringWidth(line+word) > width {
				lines = append(lines, strings.TrimRight(line, " "))
				lead = indent
				line = lead
			}
			line += word + " "
		}
		lines = append(lines, strings.TrimRight(line, " "))
		lead = indent
	}
	return lines
}
