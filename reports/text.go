package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	textWidth   = 96
	widestLabel = 36
)

// textReport collects lines. Each goes through words.Plain; only the styling around it does not.
type textReport struct {
	strings.Builder
	colour bool
}

const (
	bold   = "1"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

func (r *textReport) line(style, content string) {
	if content = words.Plain(content); r.colour && style != "" {
		content = "\x1b[" + style + "m" + content + "\x1b[0m"
	}
	r.WriteString(content + "\n")
}

func (r *textReport) block(indent string, lines []string) {
	for _, line := range lines {
		r.line("", strings.TrimRight(indent+words.OneLine(line), " "))
	}
}

// WriteText writes the terminal report, in colour if asked.
func (s *Summary) WriteText(w io.Writer, colour bool) error {
	if err := needTrials(Text, s.detailed()); err != nil {
		return err
	}
	r := &textReport{colour: colour}
	if s.Kind == KindSuite {
		r.suite(s)
	} else {
		r.run(s)
	}
	_, err := io.WriteString(w, r.String())
	return err
}

// detailed returns the runs that a report shows in full: of a suite, those that failed.
func (s *Summary) detailed() []*Summary {
	if s.Kind != KindSuite {
		return []*Summary{s}
	}
	passed := func(run *Summary) bool { return run.ExitCode() == 0 }
	return slices.DeleteFunc(slices.Clone(s.Runs), passed)
}

func (r *textReport) suite(s *Summary) {
	for _, run := range s.detailed() {
		r.run(run)
		r.line("", "")
	}
	r.table(s.figures())
	r.sections(s.suiteSections())
	r.verdict(s)
}

func (r *textReport) run(s *Summary) {
	r.line(bold, words.OneLine(fmt.Sprintf("%s %s (%s)", s.Kind, s.Name, s.Runtime)))
	r.block("", section{Lines: []string{s.Tested}}.text())
	r.table(s.figures())
	if outcomes := s.outcomes(); outcomes != nil {
		r.table(outcomes)
	}
	r.block("", s.requestLines())
	r.block("", s.histogramLines())
	r.block("", s.comparison())
	for _, x := range s.sides() {
		if x.Points != nil && x.Points.Total > 0 {
			r.line("", "")
			r.line(bold, "points swept"+x.side.on())
			r.block("  ", x.side.mapLines())
		}
	}
	r.sections(s.sections())
	r.verdict(s)
}

func (r *textReport) sections(all []section) {
	for _, part := range all {
		r.line("", "")
		r.line(bold, part.Title)
		r.block("  ", part.text())
	}
	r.line("", "")
}

func (r *textReport) verdict(s *Summary) {
	style := yellow
	switch {
	case s.unmet() || s.Change == Unproven:
	case s.Verdict == scenarios.Violated:
		style = red
	case s.Verdict == scenarios.Held && s.Change != Regressed:
		style = green
	}
	word, rest := s.headlineParts()
	r.line(style, strings.ToUpper(word)+":"+rest)
}

func (r *textReport) table(rows figures) {
	t := table.NewWriter()
	t.SetStyle(table.StyleRounded)
	t.Style().Format.Header = text.FormatDefault
	if rows[0][0] == "" { // the labels are ours, and may list many rules
		t.SetColumnConfigs([]table.ColumnConfig{{Number: 1, WidthMax: widestLabel, WidthMaxEnforcer: text.WrapSoft}})
	}
	for i, cells := range rows {
		row := make(table.Row, len(cells))
		for j, cell := range cells {
			row[j] = cell
		}
		if i == 0 {
			t.AppendHeader(row)
		} else {
			t.AppendRow(row)
		}
	}
	r.line("", t.Render())
}

// text returns the section's body, wrapped.
func (part section) text() (lines []string) {
	for _, sentence := range part.Lines {
		indent := ""
		for paragraph := range strings.SplitSeq(words.Clip(sentence, 2500), "\n") {
			line := indent
			for word := range strings.FieldsSeq(words.OneLine(paragraph)) {
				if len(line) > len(indent) && text.StringWidth(line+word) > textWidth {
					lines = append(lines, strings.TrimRight(line, " "))
					indent = "  "
					line = indent
				}
				line += word + " "
			}
			lines = append(lines, strings.TrimRight(line, " "))
			indent = "  "
		}
	}
	for _, l := range part.Listings {
		lines = append(lines, l.Title+":")
		for _, line := range l.brief() {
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
