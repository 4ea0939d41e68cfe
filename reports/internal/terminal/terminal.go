// Package terminal renders a summary as text.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

const widestLabel = 36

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

// Verbose returns the renderer of the report with all its details, with or without the escapes of a terminal.
func Verbose(colour bool) summary.Renderer {
	return func(w io.Writer, s *summary.Summary) error { return (&textReport{colour: colour}).write(w, s) }
}

func (r *textReport) write(w io.Writer, s *summary.Summary) error {
	for _, run := range layout.Detailed(s) {
		r.run(run)
		if run != s {
			r.line("", "")
		}
	}
	if summary.HasRuns(s) {
		r.table(layout.Figures(s))
		r.sections(layout.SuiteSections(s))
		r.entries(layout.Entries(s))
		r.verdict(s)
	}
	_, err := io.WriteString(w, r.String())
	return err
}

func (r *textReport) run(s *summary.Summary) {
	r.line(bold, words.OneLine(fmt.Sprintf("%s %s (%s)", s.Kind, s.Name, s.Runtime)))
	r.block("", layout.Body(summary.Section{Lines: []string{s.Tested}}))
	r.table(layout.Figures(s))
	if outcomes := layout.Outcomes(s); outcomes != nil {
		r.table(outcomes)
	}
	r.block("", layout.RequestLines(s))
	r.block("", histogram(s))
	r.block("", layout.Comparison(s))
	for _, x := range summary.Sides(s) {
		if len(x.Exhibits.Sweep.Text) > 0 {
			r.line("", "")
			r.line(bold, "points swept"+layout.On(x.Exhibits.Side))
			r.block("  ", x.Exhibits.Sweep.Text)
		}
	}
	r.sections(layout.Sections(s))
	r.verdict(s)
}

func (r *textReport) sections(all []summary.Section) {
	for _, part := range all {
		r.line("", "")
		r.line(bold, part.Title)
		r.block("  ", layout.Body(part))
	}
	r.line("", "")
}

func (r *textReport) verdict(s *summary.Summary) {
	style := map[scenarios.Verdict]string{scenarios.Held: green, scenarios.Violated: red}[layout.Tone(s)]
	if summary.Unmet(s) || style == "" {
		style = yellow
	}
	word, rest := layout.Headline(s)
	r.line(style, strings.ToUpper(word)+":"+rest)
}

func (r *textReport) table(rows layout.Table) {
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

func histogram(s *summary.Summary) (lines []string) {
	const bins = 56
	h := s.Exhibits.Histogram
	if h == nil {
		return nil
	}
	bars := []rune(" ▁▂▃▄▅▆▇█")
	counts, tallest := h.Merged(bins)
	for i, x := range summary.Sides(s) {
		var bar strings.Builder
		for _, n := range counts[i] {
			bar.WriteRune(bars[(n*(len(bars)-1)+tallest-1)/tallest])
		}
		lines = append(lines, fmt.Sprintf("%-7s│%s│", cmp.Or(x.Exhibits.Side, "window"), bar.String()))
	}
	edges := h.Edges(2)
	middle := words.Figure(edges[1]) + layout.If(h.Log, " (log scale)")
	return append(lines,
		fmt.Sprintf("%7s%-*s%-*s%9s", "", bins/2-3, words.Figure(edges[0]), bins/2-4, middle, words.Figure(edges[2])))
}
