package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// This file writes the report that fits a screen.

const (
	shortWidth = 110
	labelWidth = len(store.CheckSecondSignal) // of an audit, whose lines are written one by one
	factWidth  = len("again")
)

// Short returns its renderer, with or without the escapes of a terminal.
func Short(colour bool) summary.Renderer {
	return func(w io.Writer, s *summary.Summary) error { return Rest(w, s, 0, colour) }
}

// Rest writes it without the first few lines of an audit, which [Check] has written.
func Rest(w io.Writer, s *summary.Summary, written int, colour bool) error {
	r := &textReport{colour: colour}
	switch {
	case s.Kind == store.AuditOfRuns:
		r.audit(s, written)
	case layout.HasOnlyFigures(s): // and so no faults
		return r.write(w, s)
	case s.Kind == store.SuiteOfRuns:
		r.suite(s)
	default:
		r.shortRun(s)
		r.caveats(s)
	}
	r.line("", "")
	if len(s.Dirs) > 0 {
		r.line("", words.OneLine("More: "+slices.Concat(scenarios.Command{"racewindow", "report", "--verbose"}, s.Dirs).String()))
	}
	r.verdict(s)
	_, err := io.WriteString(w, r.String())
	return err
}

// Check writes one line of an audit that is under way.
func Check(w io.Writer, c summary.Check, colour bool) error {
	r := &textReport{colour: colour}
	r.entry(layout.CheckEntry(c), labelWidth)
	_, err := io.WriteString(w, r.String())
	return err
}

func (r *textReport) audit(s *summary.Summary, written int) {
	for _, entry := range layout.Entries(s)[written:] {
		r.entry(entry, labelWidth)
	}
	var irrelevant []string
	for _, c := range s.Checks {
		if !layout.IsListed(c) {
			irrelevant = append(irrelevant, string(c.Name))
		}
	}
	r.line("", "")
	r.wrapped("", "Audited: ", s.Tested+layout.If(len(irrelevant) > 0, " Does not apply: "+strings.Join(irrelevant, ", ")+"."))
	r.notes(s)
}

func (r *textReport) suite(s *summary.Summary) {
	for _, run := range layout.Detailed(s) {
		r.shortRun(run)
		r.line("", "")
	}
	r.table(layout.Figures(s))
	r.caveats(s)
}

func (r *textReport) shortRun(s *summary.Summary) {
	r.line(bold, words.OneLine(fmt.Sprintf("%s %s (%s)", s.Kind, s.Name, s.Runtime)))
	r.wrapped("", "", s.Exhibits.Method)
	r.block("", layout.RequestLines(s))
	if windows := layout.Windows(s); windows != nil {
		r.table(windows)
		r.block("", histogram(s))
		r.block("", layout.Comparison(s))
	}
	if entries := layout.Entries(s); len(entries) > 0 {
		r.line("", "")
		r.entries(entries)
	}
}

func (r *textReport) caveats(s *summary.Summary) {
	if len(layout.Caveats(s))+len(s.Warnings) > 0 {
		r.line("", "")
	}
	r.notes(s)
}

func (r *textReport) notes(s *summary.Summary) {
	for _, line := range layout.Caveats(s) {
		r.wrapped("", "Not covered: ", line)
	}
	for _, warning := range s.Warnings {
		r.wrapped("", "Warning: ", warning)
	}
}

func (r *textReport) entries(all []layout.Entry) {
	widest := 0
	for _, entry := range all {
		widest = max(widest, len(entry.Label))
	}
	for _, entry := range all {
		r.entry(entry, widest)
	}
}

func (r *textReport) entry(e layout.Entry, width int) {
	style := map[summary.CheckVerdict]string{
		summary.CheckHeld: green, summary.CheckViolated: red, summary.CheckAdvice: yellow, summary.CheckInconclusive: yellow,
	}[e.Verdict]
	r.wrapped(style, fmt.Sprintf("%s %-*s  ", e.Mark(), width, e.Label), e.Text)
	for _, fact := range e.Facts {
		lead := fmt.Sprintf("    %-*s  ", factWidth, fact.Name)
		if fact.Name == layout.PlaceFact || fact.Name == layout.RepeatFact {
			r.line("", lead+words.OneLine(fact.Value))
		} else {
			r.wrapped("", lead, fact.Value)
		}
	}
}

// wrapped writes a text beside a lead of ours, which alone has the style.
func (r *textReport) wrapped(style, lead, content string) {
	const longest = 700
	indent := strings.Repeat(" ", text.StringWidth(lead))
	if r.colour && style != "" {
		lead = "\x1b[" + style + "m" + lead + "\x1b[0m"
	}
	for _, line := range layout.Wrap(words.Clip(content, longest), shortWidth-len(indent), "") {
		r.WriteString(lead + words.Plain(line) + "\n")
		lead = indent
	}
}
