package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/racewindow/racewindow/scenarios"
)

const textWidth = 96

// textReport collects lines. Each goes through Plain; only the styling around it does not.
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
	if content = Plain(content); r.colour && style != "" {
		content = "\x1b[" + style + "m" + content + "\x1b[0m"
	}
	r.WriteString(content + "\n")
}

func (r *textReport) block(indent string, lines []string) {
	for _, line := range lines {
		r.line("", strings.TrimRight(indent+oneLine(line), " "))
	}
}

// WriteText writes the terminal report, in colour if asked.
func (s *Summary) WriteText(w io.Writer, colour bool) error {
	r := &textReport{colour: colour}
	if s.Kind == KindSuite {
		for _, run := range s.Runs {
			if run.ExitCode() != 0 {
				r.run(run)
				r.line("", "")
			}
		}
		r.table(s.figures())
		r.verdict(s)
	} else {
		r.run(s)
	}
	_, err := io.WriteString(w, r.String())
	return err
}

func (r *textReport) run(s *Summary) {
	r.line(bold, oneLine(fmt.Sprintf("%s %s (%s)", s.Kind, s.Name, s.Runtime)))
	r.table(s.figures())
	r.block("", s.histogramLines())
	r.block("", s.comparison())
	for _, x := range s.sides() {
		if x.Points != nil && x.Points.Total > 0 {
			r.line("", "")
			r.line(bold, "points swept"+x.side.on())
			r.block("  ", x.side.sweep.mapLines())
		}
	}
	for _, part := range s.sections() {
		r.line("", "")
		r.line(bold, part.Title)
		r.block("  ", part.text())
	}
	r.line("", "")
	r.verdict(s)
}

func (r *textReport) verdict(s *Summary) {
	style := map[scenarios.Verdict]string{scenarios.Held: green, scenarios.Violated: red}[s.Verdict]
	if s.unmet() || s.Change == Unproven || s.Change == Regressed && style == green {
		style = ""
	}
	word, rest, _ := strings.Cut(s.Headline, ":")
	r.line(cmp.Or(style, yellow), strings.ToUpper(word)+":"+rest)
}

func (r *textReport) table(rows figures) {
	t := table.NewWriter()
	t.SetStyle(table.StyleRounded)
	t.Style().Format.Header = text.FormatDefault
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
		for paragraph := range strings.SplitSeq(clip(sentence, 2500), "\n") {
			line := indent
			for word := range strings.FieldsSeq(oneLine(paragraph)) {
				if len(line) > len(indent) && text.StringWidth(line+word) > textWidth {
					lines, indent = append(lines, strings.TrimRight(line, " ")), "  "
					line = indent
				}
				line += word + " "
			}
			lines, indent = append(lines, strings.TrimRight(line, " ")), "  "
		}
	}
	for _, line := range part.Fixed {
		lines = append(lines, oneLine(line))
	}
	return lines
}

func (w *sweepTally) mapLines() (lines []string) {
	const labelWidth, perLine, mostLines = 26, 68, 40
	for _, row := range w.mapRows() {
		label := []rune(oneLine(row.label))
		if len(label) > labelWidth { // its end tells more than its beginning
			label = append([]rune("…"), label[len(label)-labelWidth+1:]...)
		}
		for points := range slices.Chunk(row.points, perLine) {
			marks := make([]rune, len(points))
			for i, p := range points {
				marks[i] = rune(p.mark)
			}
			lines, label = append(lines, fmt.Sprintf("%-*s %s", labelWidth, string(label), string(marks))), nil
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("… %d more lines in the HTML report", len(lines)-mostLines))
	}
	return append(lines, mapLegend)
}
