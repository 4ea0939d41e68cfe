package reports

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

// Points counts a sweep's points. They are enumerated, not sampled, so no rate is estimated.
type Points struct {
	Total     int `json:"total"`
	Reached   int `json:"reached"`
	Violated  int `json:"violated"`
	Unreached int `json:"unreached"` // tried, and the program never came there
	Left      int `json:"left"`      // not tried, or not in every way
	Folded    int `json:"folded"`    // further calls that only repeat a loop
	Inert     int `json:"inert"`     // further calls of children, which no other process can see
	Unstable  int `json:"unstable"`  // further calls that did not recur between profiles
}

func countPoints(sweep *analysis.Sweep) *Points {
	return &Points{
		Total:     len(sweep.Points),
		Reached:   sweep.Count(analysis.PointHeld, analysis.PointViolated, analysis.PointUnjudged),
		Violated:  sweep.Count(analysis.PointViolated),
		Unreached: sweep.Count(analysis.PointUnreached),
		Left:      sweep.Count(analysis.PointLeft),
		Folded:    sweep.Folded,
		Inert:     sweep.Inert,
		Unstable:  sweep.Unstable,
	}
}

func (p Points) reach() string { return fmt.Sprintf("%d of %d reached", p.Reached, p.Total) }

// The map of a sweep has one mark for each point, and a row for each process.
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

// mapLines draws the map as text.
func (x *side) mapLines() (lines []string) {
	const (
		labelWidth = 26
		perLine    = 68
		mostLines  = 40
	)
	for _, row := range x.mapRows() {
		label := []rune(words.OneLine(row.label))
		if len(label) > labelWidth { // its end tells more than its beginning
			label = append([]rune("…"), label[len(label)-labelWidth+1:]...)
		}
		for points := range slices.Chunk(row.points, perLine) {
			lines = append(lines, fmt.Sprintf("%-*s %s", labelWidth, string(label), marksOf(points)))
			label = nil
		}
	}
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("… %d more lines in the HTML report", more))
	}
	return append(lines, mapLegend)
}
