package analysis

import (
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

// Sweep is what the aimed trials of one side came to.
type Sweep struct {
	Points   []Point // in the order in which the program met them
	Findings Findings
	Cases    []*Case // at most one for each finding, in the order in which they were saved

	// The calls that were not made points; see [store.PointList].
	Folded   int
	Unstable int
	Inert    int

	listed int // the points of all shards, at hand or not
	tried  map[probes.Point]tries
	// reached has each place at which a signal came, and whether the target did more there
	// than die for want of a handler.
	reached map[place]bool
}

// Point is a point of a sweep, and what became of it.
type Point struct {
	store.ListedPoint
	Result Result
}

// Result is what became of a point.
type Result int

// The results of a point.
const (
	PointHeld      Result = iota
	PointViolated         // in any of the ways in which it was tried
	PointUnjudged         // it was reached, and the trial was inconclusive
	PointUnreached        // it was tried, and the program never came there
	PointLeft             // it was not tried, or not in every way
)

// tries is the trials at one point.
type tries struct {
	made    int
	hits    int
	verdict judge.Verdict // the worst
}

func newSweep() *Sweep {
	return &Sweep{tried: map[probes.Point]tries{}, reached: map[place]bool{}}
}

// Count returns how many points have any of these results.
func (w *Sweep) Count(results ...Result) (n int) {
	for _, point := range w.Points {
		for _, result := range results {
			if point.Result == result {
				n++
			}
		}
	}
	return n
}

func (w *Sweep) add(t Judged) {
	here := w.tried[t.Aim.Point]
	here.made++
	here.verdict = judge.Worst(here.verdict, t.Verdict)
	if t.Hit != nil {
		here.hits++
		at := place{t.Aim.Point, t.Aim.Again}
		w.reached[at] = w.reached[at] || !t.NoHandler
	}
	w.tried[t.Aim.Point] = here
	w.Findings.add(t)
}

func (w *Sweep) resultAt(point store.ListedPoint) Result {
	switch here := w.tried[point.Point]; {
	case here.verdict == judge.Violated:
		return PointViolated
	case here.made < point.Tries:
		return PointLeft
	case here.hits < here.made:
		return PointUnreached
	case here.verdict == judge.Inconclusive:
		return PointUnjudged
	default:
		return PointHeld
	}
}

// concludeSweep sets the trials against the points that were to be tried.
func (s *Side) concludeSweep() error {
	if err := s.readPoints(); err != nil {
		return err
	}
	w := s.Sweep
	total := len(w.Points)
	// Each shard profiles anew, and a point that only another's profile met was nobody's to try.
	left := w.Count(PointLeft)
	unreached := w.Count(PointUnreached)
	if left > 0 {
		s.Gaps = append(s.Gaps, Gap{
			Code:      "points-left",
			Message:   s.wereLeft(left, total, "points"),
			Shortfall: (left+unreached)*lackingOneIn > total,
		})
	}
	s.lack("points-unreached", unreached, total,
		fmt.Sprintf("%d of %d points were not reached", unreached, total))
	s.lack("points-unstable", w.Unstable, w.listed+w.Unstable, fmt.Sprintf(
		"%s came only by chance and could not be aimed at, beside %d points",
		words.Count(w.Unstable, "call"), w.listed))
	if total == 0 {
		s.fallShort("no-points", "there was no point to sweep")
	}
	s.listSweepScope()
	return s.readCases()
}

// readPoints merges the lists of all shards.
func (s *Side) readPoints() error {
	w := s.Sweep
	listed := map[probes.Point]bool{}
	return s.Run.EachPointList(func(list *store.PointList) {
		if list.Side != s.Name {
			return
		}
		w.Folded = max(w.Folded, list.Folded)
		w.Unstable = max(w.Unstable, list.Unstable)
		w.Inert = max(w.Inert, list.Inert)
		if list.Problem != "" {
			s.noteOnce(Gap{Code: "profile-failed", Message: "the target could not be profiled", Shortfall: true})
			s.Causes[list.Problem]++
		}
		for _, phase := range slices.Sorted(maps.Keys(list.Cut)) {
			message := fmt.Sprintf("the profile of the %s phase was cut short", phase)
			s.noteOnce(Gap{Code: "profile-cut", Message: message, Detail: list.Cut[phase], Shortfall: true})
		}
		w.listed = max(w.listed, len(list.Points))
		for _, point := range list.Points {
			if !listed[point.Point] && s.Run.HasPoint(point.Point) {
				listed[point.Point] = true
				w.Points = append(w.Points, Point{point, w.resultAt(point)})
			}
		}
	})
}

// noteOnce adds a gap that each shard may have.
func (s *Side) noteOnce(gap Gap) {
	if !slices.ContainsFunc(s.Gaps, func(known Gap) bool { return known.Message == gap.Message }) {
		s.Gaps = append(s.Gaps, gap)
	}
}
