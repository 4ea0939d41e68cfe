package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/page"
	"github.com/racewindow/racewindow/scenarios"
)

// This file gives the HTML report each source file of a sweep, with what became of its lines.
// The marks are always there. The text is there while it fits, the most telling files first.

// sourceRoom is how many more bytes of source text the page can take.
type sourceRoom int

// take reports whether the lines fit, and counts them if so.
func (room *sourceRoom) take(lines []string) bool {
	size := 0
	for _, line := range lines {
		size += len(line) + 1
	}
	if size > int(*room) {
		return false
	}
	*room -= sourceRoom(size)
	return true
}

func (x *side) pageFiles(room sourceRoom) (files []page.File) {
	if x.Sweep == nil {
		return nil
	}
	rows := x.tellingRows()
	for _, swept := range filesOf(x.Sweep.Points) {
		file := page.File{
			Name:       words.OneLine(swept.name),
			Dependency: swept.dependency,
			Tally:      tallyLines(swept),
			Violated:   len(swept.violated()) > 0,
			Blamed:     when(x.blamesPoints(), ranges(swept.violated())),
		}
		numbers := slices.Sorted(maps.Keys(swept.lines))
		for _, number := range numbers {
			file.Marks = append(file.Marks, x.pageMark(number, swept.lines[number], rows))
		}
		file.Text, file.Lacks = pageText(x.Sources[swept.name].Lines, numbers, &room)
		files = append(files, file)
	}
	return files
}

func (x *side) pageMark(number int, line sweptLine, rows map[probes.Point]int) page.Mark {
	mark := page.Mark{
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
func (x *side) tellingRows() map[probes.Point]int {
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

// pageText returns a file's lines and, unless they are all there, what is lacking. The numbers
// are those of its swept lines, in order.
func pageText(source []string, numbers []int, room *sourceRoom) (text []string, lacks string) {
	if len(source) == 0 {
		return nil, "Its source was not at hand."
	}
	if last := numbers[len(numbers)-1]; last > len(source) {
		return nil, fmt.Sprintf(
			"The source at hand has no line %d, so the program was built from another.", last)
	}
	for _, line := range source {
		text = append(text, words.OneLine(expandTabs(words.Clip(line, longestLine))))
	}
	if !room.take(text) {
		return nil, "Its source did not fit in this page; it is in sources.jsonl."
	}
	return text, ""
}
