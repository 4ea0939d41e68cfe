package reports

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// Points counts a sweep's points. They are enumerated, not sampled, so no rate is estimated.
type Points struct {
	Total     int `json:"total"`
	Reached   int `json:"reached"`
	Violated  int `json:"violated"`
	Unreached int `json:"unreached"` // tried, and the program never came there
	Left      int `json:"left"`      // not tried, or not in every way
	Folded    int `json:"folded"`    // further calls and lines that only repeat a loop
	Inert     int `json:"inert"`     // further calls of children, which no other process can see
	Unstable  int `json:"unstable"`  // further calls and lines that did not recur between profiles

	// Lines and LinesReached are those of Total and of Reached that are at source lines.
	Lines        int `json:"lines"`
	LinesReached int `json:"lines_reached"`
}

var reached = []analysis.Result{analysis.PointHeld, analysis.PointViolated, analysis.PointUnjudged}

func countPoints(sweep *analysis.Sweep) *Points {
	p := &Points{
		Total:     len(sweep.Points),
		Reached:   sweep.Count(reached...),
		Violated:  sweep.Count(analysis.PointViolated),
		Unreached: sweep.Count(analysis.PointUnreached),
		Left:      sweep.Count(analysis.PointLeft),
		Folded:    sweep.Folded,
		Inert:     sweep.Inert,
		Unstable:  sweep.Unstable,
		Lines:     sweep.Lines,
	}
	for _, point := range sweep.Points {
		if point.IsLine() && slices.Contains(reached, point.Result) {
			p.LinesReached++
		}
	}
	return p
}

func (p Points) reach() string { return fmt.Sprintf("%d of %d reached", p.Reached, p.Total) }

// The map of a sweep has one mark for each point at a call, and a row for each process.
var marks = map[analysis.Result]rune{
	analysis.PointHeld:      '·',
	analysis.PointViolated:  'X',
	analysis.PointUnjudged:  '?',
	analysis.PointUnreached: 'o',
	analysis.PointLeft:      '_',
}

const mapLegend = "· held   X violated   ? inconclusive   o unreached   _ left"

// mapRow is the points of one process in one phase, in the program's order.
type mapRow struct {
	label  string
	points []analysis.Point
}

func (x *side) mapRows() (rows []mapRow) {
	if x.Sweep == nil {
		return nil
	}
	for _, point := range x.Sweep.Points {
		if point.IsLine() {
			continue
		}
		label := point.Process
		if point.Phase == probes.Shutdown {
			label += " (shutdown)"
		}
		i := slices.IndexFunc(rows, func(row mapRow) bool { return row.label == label })
		if i < 0 {
			i = len(rows)
			rows = append(rows, mapRow{label: label})
		}
		rows[i].points = append(rows[i].points, point)
	}
	return rows
}

func marksOf(points []analysis.Point) string {
	var line []rune
	for _, point := range points {
		line = append(line, marks[point.Result])
	}
	return string(line)
}

// mapLines draws the map as text: a mark for each point at a call, and a tally for each file.
func (x *side) mapLines() (lines []string) {
	const (
		perLine   = 68
		mostLines = 40
	)
	for _, row := range x.mapRows() {
		label := row.label
		for points := range slices.Chunk(row.points, perLine) {
			lines = append(lines, mapLine(label, marksOf(points)))
			label = ""
		}
	}
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], "… "+words.Count(more, "more line")+" in the HTML report")
	}
	if len(lines) > 0 {
		lines = append(lines, mapLegend)
	}
	files := x.lineMap()
	if len(files) == 0 {
		return lines
	}
	if len(lines) > 0 {
		lines = slices.Insert(lines, 0, "by system call:")
	}
	lines = slices.Concat(lines, []string{"by source line:"}, files)
	if unplaced := x.unplaced(); unplaced != "" {
		lines = append(lines, unplaced)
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
