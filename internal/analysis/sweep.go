package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Sweep is what the aimed trials of one side came to.
type Sweep struct {
	Points   []Point // in the order in which the program met them
	Findings Findings
	Cases    []*Case // at most one for each finding, in the order in which they were saved

	lists     store.PointList // what those of all shards say, besides their points
	longHold  time.Duration
	listed    int // the points of all shards, at hand or not
	pairs     int // the trials in which both threads of one came to their places
	withdrawn int // the points that turned out to be rare lines
	tried     map[probes.Point]tries
	inTurn    []probes.Point // the keys of tried
	// reached has each place at which a signal came, and whether the target did more there
	// than die for want of a handler.
	reached map[place]bool
}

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
	// Spared counts further calls and lines, which only --points all makes points. Pairs counts the trials
	// in which two threads were held.
	Spared int `json:"spared,omitempty"`
	Pairs  int `json:"pairs,omitempty"`
}

// Point is a point of a sweep, and what became of it.
type Point struct {
	store.ListedPoint
	Result Result
	At     probes.Location // its place in the source, if that is known
}

// Result is what became of a point, in the word that reports have for it.
type Result string

// The results of a point.
const (
	PointHeld      Result = "held"
	PointViolated  Result = "violated"     // in any of the ways in which it was tried
	PointUnjudged  Result = "inconclusive" // though it was reached
	PointUnreached Result = "unreached"    // it was tried, and the program never came there
	PointLeft      Result = "left"         // it was not tried, or not in every way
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
		lists:    store.PointList{NoLines: map[string]string{}},
		longHold: longHold,
		tried:    map[probes.Point]tries{},
		reached:  map[place]bool{},
	}
}

func (w *Sweep) add(t Judged) {
	here, isKnown := w.tried[t.Aim.Point]
	if !isKnown {
		w.inTurn = append(w.inTurn, t.Aim.Point)
	}
	// The long hold and pairs are not among a point's tries, so they can only make it violated.
	isExtra := w.longHold > 0 && t.Aim.Hold >= w.longHold || t.Aim.IsPair() || t.Aim.LateExit
	if hit := t.Trace().Hit; hit != nil && (hit.Partner != nil || hit.ExitHeld) {
		w.pairs++
	}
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
	w, p := s.Sweep, s.Points
	// Each shard profiles anew, and a point that only another's profile met was nobody's to try.
	if p.Left > 0 {
		s.lack(gap.PointsLeft, p.Left+p.Unreached, p.Total, s.wereLeft(p.Left, p.Total, "point"))
	}
	s.lack(gap.PointsUnreached, p.Unreached, p.Total,
		words.Of(p.Unreached, p.Total, "point")+" "+words.Were(p.Unreached)+" not reached")
	s.lack(gap.PointsUnstable, p.Unstable, w.listed+p.Unstable, s.steps(p.Unstable)+
		" came only by chance and could not be aimed at"+when(w.listed > 0, ", beside "+words.Count(w.listed, "point")))
	if n := w.lists.Abandoned; n > 0 {
		s.note(gap.TrialsAbandoned, "the budget ended with %s under way, which may have hung", words.Count(n, "trial"))
	}
	if w.listed == 0 && w.lists.Excluded > 0 {
		s.note(gap.NoPoints, "--only matches none of %s", words.Count(w.lists.Excluded, "point"))
	} else if p.Total == 0 {
		s.note(gap.NoPoints, "there was no point to sweep")
	}
	if w.lists.UsesRing {
		s.note(gap.IOUring, "the target writes or sends through io_uring, and what the kernel does for it there has no point")
	}
	if w.lists.Fault != "" {
		s.noteWith(w.lists.Fault, gap.ProfileFault, "the target failed while it was profiled")
	}
	p.Pairs = w.pairs
	s.listSweepScope()
	if err := s.readCases(); err != nil {
		return err
	}
	return s.readControls()
}

// readPoints merges the lists of all shards.
func (s *Side) readPoints() error {
	s.Points = &Points{}
	w, p := s.Sweep, s.Points
	listed := map[probes.Point]bool{}
	noteOnce := func(detail string, code gap.Code, message string) { // each shard may have it
		if !slices.Contains(s.Doubts, message) {
			s.addGap(code, false, message, detail)
		}
	}
	var lists []*store.PointList
	withdrawn := map[probes.Point]bool{}
	err := s.Run.EachPointList(func(list *store.PointList) {
		if list.Side == s.Name {
			lists = append(lists, list)
			for _, point := range list.Withdrawn {
				withdrawn[point] = true
			}
		}
	})
	if err != nil {
		return err
	}
	add := func(point store.ListedPoint) {
		listed[point.Point] = true
		if withdrawn[point.Point] {
			if point.Tries = w.tried[point.Point].made; point.Tries == 0 {
				w.withdrawn++
				return
			}
		}
		tried := Point{ListedPoint: point, Result: w.resultAt(point), At: cmp.Or(w.tried[point.Point].at, point.Site)}
		w.Points = append(w.Points, tried)
		p.add(tried)
	}
	for _, list := range lists {
		if list.Superseded {
			for _, point := range list.Points {
				if _, isTried := w.tried[point.Point]; isTried && !listed[point.Point] {
					add(point)
				}
			}
			continue
		}
		p.Spared = max(p.Spared, list.Spared)
		w.lists.PairsLeft += list.PairsLeft
		w.lists.UsesRing = w.lists.UsesRing || list.UsesRing
		w.lists.Fault = cmp.Or(w.lists.Fault, list.Fault)
		p.Folded = max(p.Folded, list.Folded)
		p.Unstable = max(p.Unstable, list.Unstable)
		p.Inert = max(p.Inert, list.Inert)
		w.lists.Rare = max(w.lists.Rare, list.Rare)
		w.lists.Excluded = max(w.lists.Excluded, list.Excluded)
		w.lists.Abandoned += list.Abandoned
		w.lists.LongHoldsLeft += list.LongHoldsLeft
		maps.Copy(w.lists.NoLines, list.NoLines)
		w.lists.Unseen = append(w.lists.Unseen, list.Unseen...)
		if list.Problem != "" {
			noteOnce("", gap.ProfileFailed, "the target could not be profiled")
			s.Causes[list.Problem]++
		}
		for _, phase := range slices.Sorted(maps.Keys(list.Cut)) {
			noteOnce(list.Cut[phase], gap.ProfileCut, fmt.Sprintf("the profile of the %s phase was cut short", phase))
		}
		w.listed = max(w.listed, len(list.Points))
		for _, point := range list.Points {
			if !listed[point.Point] && s.Run.HasPoint(point.Point) {
				add(point)
			}
		}
	}
	for _, point := range w.inTurn { // where a list is lost, the trials still show their own points
		if !listed[point] {
			s.Run.NoteUnlisted()
			add(store.ListedPoint{Point: point})
		}
	}
	return nil
}

func (p *Points) add(point Point) {
	lines := 0
	if point.IsLine() {
		lines = 1
	}
	p.Total++
	p.Lines += lines
	switch point.Result {
	case PointUnreached:
		p.Unreached++
	case PointLeft:
		p.Left++
	case PointViolated:
		p.Violated++
		fallthrough
	default:
		p.Reached++
		p.LinesReached += lines
	}
}

// Listed returns what the profile says of a point. A replay has none.
func (s *Side) Listed(point probes.Point) Point {
	for _, listed := range cmp.Or(s.Sweep, &Sweep{}).Points {
		if listed.Point == point {
			return listed
		}
	}
	return Point{}
}
