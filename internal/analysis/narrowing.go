package analysis

import (
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file compares two sweeps: by their findings or, where both broke a rule, by how many points
// did. Points are enumerated, so there is no p-value. But one at the edge of a race breaks a rule
// only by chance, and so a small difference means nothing.

// Far fewer is at most one in so many, and at least so many fewer.
const (
	farFewerOneIn = 3
	farFewerBy    = 4
)

func testFindings(before, after *Side) (tests []Test) {
	// A finding counts if it replays at least every other time.
	found := func(s *Side, rule scenarios.Rule) bool {
		return slices.ContainsFunc(s.Sweep.Cases, func(c *Case) bool {
			return c.Rule == rule && c.Replays.Trials > 0 && 2*c.Replays.Reproduced >= c.Replays.Trials
		})
	}
	// A side that was not swept to its end shows nothing by lacking a finding.
	free := func(s *Side, rule scenarios.Rule) bool { return s.Violations[rule] == 0 && len(s.Doubts) == 0 }
	for _, r := range before.Rules {
		b, a := found(before, r.Rule), found(after, r.Rule)
		switch fewer := b && breaksAtFarFewer(after, before, r.Rule); {
		case fewer, a && breaksAtFarFewer(before, after, r.Rule):
			points := []int{len(before.pointsBreaking(r.Rule)), len(after.pointsBreaking(r.Rule))}
			tests = append(tests, Test{Rule: r.Rule, Method: "violated points", Better: fewer, Significant: true, Points: points})
		case b || a:
			significant := b && free(after, r.Rule) || a && free(before, r.Rule)
			tests = append(tests, Test{Rule: r.Rule, Method: "replay", Better: !a, Significant: significant})
		}
	}
	return tests
}

// breaksAtFarFewer reports whether one side broke the rule at far fewer points than the other,
// and at some. What it did not try counts against it.
func breaksAtFarFewer(s, other *Side, rule scenarios.Rule) bool {
	few := s.pointsBreaking(rule)
	many := other.pointsBreaking(rule)
	// A program that merely has fewer points is no safer, if all of them fail.
	failsEverywhere := slices.ContainsFunc(s.Sweep.Findings, func(f *Finding) bool {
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
	for _, point := range s.Sweep.Points {
		switch point.Result {
		case PointLeft:
			atMost++
		case PointUnreached, PointUnjudged:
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

func (s *Side) pointsBreaking(rule scenarios.Rule) map[probes.Point]bool {
	points := map[probes.Point]bool{}
	for _, f := range s.Sweep.Findings {
		if f.Rule == rule {
			maps.Copy(points, f.Points)
		}
	}
	return points
}
