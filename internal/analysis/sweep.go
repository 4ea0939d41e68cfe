package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Sweep is what the aimed trials of one side came to.
type Sweep struct {
	Points   []Point // in the order in which the program met them
	Lines    int     // how many of them are source lines
	Findings Findings
	Cases    []*Case // at most one for each finding, in the order in which they were saved

	// The calls that were not made points; see [store.PointList].
	Folded   int
	Unstable int
	Inert    int

	// What the lists say besides.
	noLines       map[string]string
	rare          int // lines that only some profiles ran
	excluded      int
	abandoned     int
	longHoldsLeft int

	longHold time.Duration
	listed   int // the points of all shards, at hand or not
	tried    map[probes.Point]tries
	// reached has each place at which a signal came, and whether the target did more there
	// than die for want of a handler.
	reached map[place]bool
}

// Point is a point of a sweep, and what became of it.
type Point struct {
	store.ListedPoint
	Result Result
	At     probes.Location // its place in the source, if that is known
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
	verdict scenarios.Verdict // the worst
	at      probes.Location
}

func newSweep(longHold time.Duration) *Sweep {
	return &Sweep{
		noLines:  map[string]string{},
		longHold: longHold,
		tried:    map[probes.Point]tries{},
		reached:  map[place]bool{},
	}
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
	// The long hold is not among a point's tries, so it can only make the point violated.
	isExtra := w.longHold > 0 && t.Aim.Hold == w.longHold
	if !isExtra || t.Verdict == scenarios.Violated {
		here.verdict = scenarios.Worst(here.verdict, t.Verdict)
	}
	if !isExtra {
		here.made++
	}
	if !isExtra && t.Trace().Hit != nil {
		here.hits++
	}
	// A call can be made from several places, and the one that matters is where it went wrong.
	if at, known := At(t.Trial); known && (here.at.Line == 0 || t.Verdict == scenarios.Violated) {
		here.at = at.Location
	}
	w.tried[t.Aim.Point] = here
	if t.Trace().Hit != nil {
		where := place{t.Aim.Point, t.Aim.Again}
		w.reached[where] = w.reached[where] || !t.NoHandler
	}
	w.Findings.add(t)
}

func (w *Sweep) resultAt(point store.ListedPoint) Result {
	switch here := w.tried[point.Point]; {
	case here.verdict == scenarios.Violated:
		return PointViolated
	case here.made < point.Tries:
		return PointLeft
	case here.hits < here.made:
		return PointUnreached
	case here.verdict == scenarios.Inconclusive:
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
			Message:   s.wereLeft(left, total, "point"),
			Shortfall: (left+unreached)*lackingOneIn > total,
		})
	}
	s.lack("points-unreached", unreached, total,
		words.Of(unreached, total, "point")+" "+words.Were(unreached)+" not reached")
	unstable := s.steps(w.Unstable) + " came only by chance and could not be aimed at"
	if w.listed > 0 {
		unstable += ", beside " + words.Count(w.listed, "point")
	}
	s.lack("points-unstable", w.Unstable, w.listed+w.Unstable, unstable)
	if w.abandoned > 0 {
		s.fallShort("trials-abandoned", fmt.Sprintf(
			"the budget ended with %s under way, which may have hung", words.Count(w.abandoned, "trial")))
	}
	if w.listed == 0 && w.excluded > 0 {
		s.fallShort("no-points", fmt.Sprintf("--only matches none of %s", words.Count(w.excluded, "point")))
	} else if total == 0 {
		s.fallShort("no-points", "there was no point to sweep")
	}
	s.listSweepScope()
	if err := s.readControls(); err != nil {
		return err
	}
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
		w.rare = max(w.rare, list.Rare)
		w.excluded = max(w.excluded, list.Excluded)
		w.abandoned += list.Abandoned
		w.longHoldsLeft += list.LongHoldsLeft
		maps.Copy(w.noLines, list.NoLines)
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
				w.list(point)
			}
		}
	})
}

func (w *Sweep) list(point store.ListedPoint) {
	at := cmp.Or(w.tried[point.Point].at, point.Site)
	w.Points = append(w.Points, Point{ListedPoint: point, Result: w.resultAt(point), At: at})
	if point.IsLine() {
		w.Lines++
	}
}

// noteOnce adds a gap that each shard may have.
func (s *Side) noteOnce(gap Gap) {
	if !slices.ContainsFunc(s.Gaps, func(known Gap) bool { return known.Message == gap.Message }) {
		s.Gaps = append(s.Gaps, gap)
	}
}
