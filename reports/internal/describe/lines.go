package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
)

// This file groups a sweep's points by the file and the line that they lie at. A line can have
// several: one for each pass, each phase, and each call that it makes.

// partlyHeld is the result of a line of which not all points are known to hold.
const partlyHeld analysis.Result = "partly held"

// results is the order in which they are counted.
var results = []analysis.Result{
	analysis.PointViolated, analysis.PointHeld, partlyHeld, analysis.PointUnjudged, analysis.PointUnreached, analysis.PointLeft,
}

// sweptLine is the points of one line.
type sweptLine struct {
	points []analysis.Point
	// mayHaveMore is set if it makes calls, and so may make one that did not hold and has no
	// known line. That of a call is mostly learnt only in a trial that comes to it.
	mayHaveMore bool
}

func resultsOf(points []analysis.Point) map[analysis.Result]int {
	counts := map[analysis.Result]int{}
	for _, point := range points {
		counts[point.Result]++
	}
	return counts
}

// result is held only if every point held.
func (l sweptLine) result() analysis.Result {
	counts := resultsOf(l.points)
	switch {
	case counts[analysis.PointViolated] > 0:
		return analysis.PointViolated
	case counts[analysis.PointUnjudged] > 0:
		return analysis.PointUnjudged
	case counts[analysis.PointHeld] > 0 && (counts[analysis.PointHeld] < len(l.points) || l.mayHaveMore):
		return partlyHeld
	case counts[analysis.PointHeld] > 0:
		return analysis.PointHeld
	case counts[analysis.PointLeft] > 0:
		return analysis.PointLeft
	default:
		return analysis.PointUnreached
	}
}

// countResults words counts, as in "2 violated, 40 held".
func countResults(counts map[analysis.Result]int) string {
	var parts []string
	for _, result := range results {
		if n := counts[result]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, result))
		}
	}
	return strings.Join(parts, ", ")
}

// sweptFile is the lines of one file that have points.
type sweptFile struct {
	name       string
	dependency bool
	lines      map[int]sweptLine
}

// filesOf leaves out the points that have no known line. Files with a violation come first,
// and then the program's own.
func filesOf(points []analysis.Point) []*sweptFile {
	inDoubt := map[string]bool{} // by process
	for _, point := range points {
		if point.At.Line == 0 && point.Result != analysis.PointHeld {
			inDoubt[point.Process] = true
		}
	}
	files := map[string]*sweptFile{}
	for _, point := range points {
		at := point.At
		if at.Line == 0 {
			continue
		}
		if files[at.File] == nil {
			files[at.File] = &sweptFile{name: at.File, lines: map[int]sweptLine{}}
		}
		file := files[at.File]
		file.dependency = file.dependency || point.Origin == probes.Dependency || point.Origin == probes.Standard
		line := file.lines[at.Line]
		line.points = append(line.points, point)
		line.mayHaveMore = line.mayHaveMore || !point.IsLine() && inDoubt[point.Process]
		file.lines[at.Line] = line
	}
	return slices.SortedFunc(maps.Values(files), func(a, b *sweptFile) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(a.name, b.name))
	})
}

func (f *sweptFile) rank() int {
	switch {
	case len(f.violated()) > 0:
		return 0
	case !f.dependency:
		return 1
	default:
		return 2
	}
}

// violated returns the numbers of those lines, in order.
func (f *sweptFile) violated() (numbers []int) {
	for number, line := range f.lines {
		if line.result() == analysis.PointViolated {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// tallyLines words what became of the lines of some files.
func tallyLines(files ...*sweptFile) string {
	counts := map[analysis.Result]int{}
	total := 0
	for _, file := range files {
		total += len(file.lines)
		for _, line := range file.lines {
			counts[line.result()]++
		}
	}
	return words.Count(total, "line") + ": " + countResults(counts)
}

// blamesPoints reports whether it matters which lines were violated. It does not if every
// finding is no narrow race.
func (x side) blamesPoints() bool {
	isNarrow := func(f *analysis.Finding) bool { return !f.Everywhere && !f.Unrepeated }
	return slices.ContainsFunc(x.Sweep.Findings, isNarrow)
}

// ranges words rising numbers, as in "7, 41–43".
func ranges(numbers []int) string {
	const mostShown = 6
	var parts []string
	for len(numbers) > 0 && len(parts) < mostShown {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}
		upTo := layout.If(length > 1, fmt.Sprintf("–%d", numbers[length-1]))
		parts = append(parts, fmt.Sprint(numbers[0])+upTo)
		numbers = numbers[length:]
	}
	rest := layout.If(len(numbers) > 0, fmt.Sprintf(" and %d more", len(numbers)))
	return strings.Join(parts, ", ") + rest
}

// unplaced tells of the points that no line's mark speaks for.
func (x side) unplaced() string {
	var points []analysis.Point
	for _, point := range x.Sweep.Points {
		if point.At.Line == 0 {
			points = append(points, point)
		}
	}
	if len(points) == 0 {
		return ""
	}
	return fmt.Sprintf("No line is known for %s (%s).",
		words.Count(len(points), "point"), countResults(resultsOf(points)))
}
