package reports

import (
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file compares two sweeps that both broke a rule, by how many points did. Points are
// enumerated, so there is no p-value. But one at the edge of a race breaks a rule only by
// chance, and so a small difference means nothing.

const byPoints = "violated points"

// Far fewer is at most one in so many, and at least so many fewer.
const (
	farFewerOneIn = 3
	farFewerBy    = 4
)

// breaksAtFarFewer reports whether one side broke the rule at far fewer points than the other,
// and at some. What it did not try counts against it.
func breaksAtFarFewer(s, other *Summary, rule scenarios.Rule) bool {
	few := s.side.pointsBreaking(rule)
	many := other.side.pointsBreaking(rule)
	// A program that merely has fewer points is no safer, if all of them fail.
	failsEverywhere := slices.ContainsFunc(s.side.Sweep.Findings, func(f *analysis.Finding) bool {
		return f.Rule == rule && f.AtEveryPoint
	})
	if len(few) == 0 || len(s.Doubts) > 0 || failsEverywhere {
		return false
	}
	suspects := map[probes.Point]bool{}
	for point := range many {
		suspects[inAnyVersion(point)] = true
	}
	atMost := len(few)
	for _, point := range s.side.Sweep.Points {
		switch point.Result {
		case analysis.PointLeft:
			atMost++
		case analysis.PointUnreached, analysis.PointUnjudged:
			if suspects[inAnyVersion(point.Point)] {
				atMost++
			}
		}
	}
	return atMost*farFewerOneIn <= len(many) && atMost+farFewerBy <= len(many)
}

// inAnyVersion leaves a point its function but not its line, which any edit above it moves.
func inAnyVersion(point probes.Point) probes.Point {
	point.Site.Line = 0
	return point
}

func (x *side) pointsBreaking(rule scenarios.Rule) map[probes.Point]bool {
	points := map[probes.Point]bool{}
	for _, f := range x.Sweep.Findings {
		if f.Rule == rule {
			maps.Copy(points, f.Points)
		}
	}
	return points
}
