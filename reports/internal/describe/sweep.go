package describe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// The map of a sweep has one mark for each point at a call, and a row for each process.
var marks = map[analysis.Result]rune{
	analysis.PointHeld:      '·',
	analysis.PointViolated:  'X',
	analysis.PointUnjudged:  '?',
	analysis.PointUnreached: 'o',
	analysis.PointLeft:      '_',
}

const mapLegend = "· held   X violated   ? inconclusive   o unreached   _ left"

func (x side) sweepMap() (m summary.SweepMap) {
	if x.Sweep == nil {
		return m
	}
	files, rows := filesOf(x.Sweep.Points), x.tellingRows()
	m.Calls, m.Unplaced = x.callRows(), x.unplaced()
	for _, swept := range files {
		m.Files = append(m.Files, x.fileOf(swept, rows))
	}
	m.Files = summary.WithinRoom(m.Files, summary.PageBudget)
	m.Text = callLines(m.Calls)
	if len(files) > 0 && len(m.Text) > 0 {
		m.Text = slices.Insert(m.Text, 0, "by system call:")
	}
	if len(files) > 0 {
		m.Text = slices.Concat(m.Text, []string{"by source line:"}, x.fileLines(files))
	}
	if len(files) > 0 && m.Unplaced != "" {
		m.Text = append(m.Text, m.Unplaced)
	}
	return m
}

// callRows has one for each process in each phase, with its points in the program's order.
func (x side) callRows() (rows []summary.MapRow) {
	for _, point := range x.Sweep.Points {
		if point.IsLine() {
			continue
		}
		label := words.OneLine(point.Process) + layout.If(point.Phase == probes.Shutdown, " ("+x.phaseName()+")")
		if point.Point == probes.OwnEnd {
			label = point.String()
		}
		i := slices.IndexFunc(rows, func(row summary.MapRow) bool { return row.Label == label })
		if i < 0 {
			i, rows = len(rows), append(rows, summary.MapRow{Label: label})
		}
		rows[i].Marks += string(marks[point.Result])
		rows[i].Points = append(rows[i].Points, words.OneLine(point.String()))
	}
	return rows
}

func callLines(rows []summary.MapRow) (lines []string) {
	const (
		perLine   = 68
		mostLines = 40
	)
	for _, row := range rows {
		for marks := range slices.Chunk([]rune(row.Marks), perLine) {
			lines = append(lines, mapLine(row.Label, string(marks)))
			row.Label = ""
		}
	}
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], "… "+words.Count(more, "more line")+" in the HTML report")
	}
	if len(lines) > 0 {
		lines = append(lines, mapLegend)
	}
	return lines
}

// fileLines gives each file a row or two, however many points it has.
func (x side) fileLines(files []*sweptFile) (lines []string) {
	const mostFiles = 12
	for i, file := range files {
		if rest := files[i:]; i == mostFiles && len(rest) > 1 {
			label := fmt.Sprintf("%d more files", len(rest))
			return append(lines, mapLine(label, tallyLines(rest...)))
		}
		lines = append(lines, mapLine(file.name, tallyLines(file)))
		if violated := file.violated(); len(violated) > 0 && x.blamesPoints() {
			lines = append(lines, mapLine("", "violated at "+ranges(violated)))
		}
	}
	return lines
}

func mapLine(label, content string) string {
	const width = 26
	shown := []rune(words.OneLine(label))
	if len(shown) > width { // its end tells more than its beginning
		shown = append([]rune("…"), shown[len(shown)-width+1:]...)
	}
	return fmt.Sprintf("%-*s %s", width, string(shown), content)
}

// fileOf marks the swept lines of a file. The rows are those of [side.tellingRows].
func (x side) fileOf(swept *sweptFile, rows map[probes.Point]int) summary.File {
	file := summary.File{
		Name:       words.OneLine(swept.name),
		Dependency: swept.dependency,
		Tally:      tallyLines(swept),
		Violated:   len(swept.violated()) > 0,
		Blamed:     layout.If(x.blamesPoints(), ranges(swept.violated())),
	}
	numbers := slices.Sorted(maps.Keys(swept.lines))
	for _, number := range numbers {
		file.Marks = append(file.Marks, x.markOf(number, swept.lines[number], rows))
	}
	switch source, last := x.Sources[swept.name].Lines, numbers[len(numbers)-1]; {
	case len(source) == 0:
		file.Lacks = "Its source was not at hand."
	case last > len(source):
		file.Lacks = fmt.Sprintf("The source at hand has no line %d, so the program was built from another.", last)
	default:
		for _, line := range source {
			file.Text = append(file.Text, words.OneLine(layout.ExpandTabs(words.Clip(line, analysis.LongestLine))))
		}
	}
	return file
}

func (x side) markOf(number int, line sweptLine, rows map[probes.Point]int) summary.Mark {
	mark := summary.Mark{
		Line:   number,
		Result: string(line.result()),
		Points: words.Count(len(line.points), "point") + ": " + countResults(resultsOf(line.points)),
	}
	for _, point := range line.points {
		row, tried := rows[point.Point]
		if tried && (mark.Row == nil || isWorse(x.Rows[row], x.Rows[*mark.Row])) {
			mark.Row = &row
		}
	}
	return mark
}

// tellingRows returns, for each point that was tried, the index of its first worst row.
func (x side) tellingRows() map[probes.Point]int {
	rows := map[probes.Point]int{}
	for i, row := range x.Rows {
		if row.Aim == nil {
			continue
		}
		if known, tried := rows[row.Aim.Point]; !tried || isWorse(row, x.Rows[known]) {
			rows[row.Aim.Point] = i
		}
	}
	return rows
}

func isWorse(row, other analysis.Row) bool {
	return scenarios.Worst(row.Verdict, other.Verdict) != other.Verdict
}
