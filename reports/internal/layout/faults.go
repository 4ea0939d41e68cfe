package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// This file has the short report, with which every format begins.

// Entry is a fault or a check, in a few lines.
type Entry struct {
	Verdict summary.CheckVerdict
	Label   string // ours: a rule or a check
	Text    string
	Facts   []Fact // each value may hold the user's text
}

// Mark returns the sign that stands for its verdict.
func (e Entry) Mark() string {
	return map[summary.CheckVerdict]string{
		summary.CheckHeld: "✓", summary.CheckViolated: "✗", summary.CheckAdvice: "!", summary.CheckInconclusive: "?", summary.CheckNotApplicable: "–",
	}[e.Verdict]
}

// The names of the facts that must not be wrapped.
const (
	PlaceFact  = "at"
	RepeatFact = "again"
)

// mostFaults is how many the short report of a side shows.
const mostFaults = 5

// Entries returns those of an audit's checks, or of a run's faults and of what else bears on its verdict.
func Entries(s *summary.Summary) (entries []Entry) {
	entries = checkEntries(s.Checks)
	if summary.HasRuns(s) {
		return entries
	}
	for _, x := range summary.Sides(s) {
		// Of a comparison's first side, it is enough to know what was wrong.
		isPast := x == s.Before && s.After != nil
		for _, f := range x.Faults[:min(len(x.Faults), mostFaults)] {
			entry := Entry{Verdict: summary.CheckViolated, Label: Prefix(x.Exhibits.Side) + string(f.Rule), Text: withShare(Sentence(f.Cause), f)}
			if !f.Follows {
				entry.Facts = slices.DeleteFunc(factsOf(f, f.Replay), func(fact Fact) bool { return isPast && fact.Name != PlaceFact })
			}
			entries = append(entries, entry)
		}
		if more := len(x.Faults) - mostFaults; more > 0 {
			entries = append(entries, Entry{Verdict: summary.CheckViolated, Label: Prefix(x.Exhibits.Side) + "others", Text: words.Count(more, "more fault") + "."})
		}
		for _, d := range x.Exhibits.Hints {
			entries = append(entries, Entry{summary.CheckInconclusive, Prefix(x.Exhibits.Side) + d.Code, d.Message, []Fact{{"next", d.Next}}})
		}
		entries = append(entries, causeEntries(x)...)
	}
	return entries
}

// causeEntries tells why the trials of an inconclusive side were.
func causeEntries(x *summary.Summary) (entries []Entry) {
	const mostCauses = 2
	causes := ByCount(x.Causes)
	for _, cause := range causes[:min(len(causes), mostCauses)] {
		if x.Verdict == scenarios.Inconclusive {
			text := Sentence(cause) + If(x.Trials > 0, " ("+words.Of(x.Causes[cause], x.Trials, "trial")+")")
			entries = append(entries, Entry{Verdict: summary.CheckInconclusive, Label: Prefix(x.Exhibits.Side) + "not judged", Text: text})
		}
	}
	if last := len(entries) - 1; last >= 0 {
		for _, line := range x.Exhibits.LastWords {
			entries[last].Facts = append(entries[last].Facts, Fact{"said", line})
		}
	}
	return entries
}

// IsListed reports whether a check has a line of its own. One that does not apply has, if the user can make it apply.
func IsListed(c summary.Check) bool {
	return c.Verdict != summary.CheckNotApplicable || c.Name == store.CheckDrain || c.Cure != ""
}

// checkEntries gives one entry to the checks that have no answer for the same reason.
func checkEntries(checks []summary.Check) (entries []Entry) {
	alike := map[string][]string{} // by their headline
	for _, c := range checks {
		if c.Verdict == summary.CheckInconclusive {
			alike[c.Headline] = append(alike[c.Headline], string(c.Name))
		}
	}
	for _, c := range checks {
		entry, names := CheckEntry(c), alike[c.Headline]
		switch {
		case !IsListed(c), len(names) > 1 && names[0] != string(c.Name):
			continue
		case len(names) > 1:
			entry.Text += " The same goes for " + words.All(names[1:]) + "."
		}
		entries = append(entries, entry)
	}
	return entries
}

// CheckEntry returns that of one line of an audit.
func CheckEntry(c summary.Check) Entry {
	entry := Entry{Verdict: c.Verdict, Label: string(c.Name), Text: c.Headline}
	switch {
	case c.Fault != nil:
		entry.Text, entry.Facts = withShare(c.Headline, *c.Fault), factsOf(*c.Fault, c.Command)
	case c.Cure != "":
		entry.Facts = []Fact{{"cure", c.Cure}}
	}
	return entry
}

func withShare(text string, f summary.Fault) string { return fmt.Sprintf("%s (%s)", text, f.Share) }

func factsOf(f summary.Fault, repeat string) (facts []Fact) {
	const longestCode = 70
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, Fact{name, value})
		}
	}
	if f.At != nil {
		add(PlaceFact, PlaceOf(f)+If(f.Code != "", " │ "+words.Clip(f.Code, longestCode)))
	}
	add("waits", f.Waits)
	add("said", words.Clip(f.Said, 2*longestCode))
	add("note", strings.Join(f.Remarks, " "))
	add("cure", f.Cure)
	add(RepeatFact, repeat)
	return facts
}

// PlaceOf words the place of a fault that has one.
func PlaceOf(f summary.Fault) string {
	if f.At.Line > 0 {
		return fmt.Sprintf("%s:%d", f.At.File, f.At.Line)
	}
	return f.At.File + f.At.String()
}

// routine has the gaps that every run of their kind has.
var routine = []gap.Code{gap.Span, gap.Folded, gap.Inert, gap.Spared, gap.RareLines, gap.PowerLoss, gap.PointsUnstable, gap.RulePartlyTested}

// Caveats returns the gaps that bear on the verdict, and that its headline does not give. Only a run that
// holds has its scope stated.
func Caveats(s *summary.Summary) (lines []string) {
	const most = 4
	for _, g := range s.NotCovered {
		_, message, _ := strings.Cut(g.Message, If(s.Before != nil, ": "))
		isSaid := strings.Contains(s.Headline, message)
		if !isSaid && (g.Shortfall || s.Verdict == scenarios.Held && !slices.Contains(routine, g.Code) || g.Code == gap.TrialsSpared) {
			lines = append(lines, g.Message)
		}
	}
	if more := len(lines) - most; more > 1 {
		return append(lines[:most], fmt.Sprintf("and %d more", more))
	}
	return lines
}
