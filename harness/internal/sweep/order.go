package sweep

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// The tries of one kind in one process form a queue. The queues take turns, so that a short
// budget sees some of each, and those by which races lie take more.

// spacings is how far apart the turns of a queue are.
var spacings = map[probes.Class]int{
	probes.SourceLine: 1,
	probes.ForkCall:   2,
	probes.ChangeCall: 2,
	probes.WaitCall:   3,
	probes.SignalCall: 3,
	probes.LookupCall: 4,
	probes.MinorCall:  4,
}

// childSpacing, times the number of children, widens that for a child. So all of them together
// take fewer turns than the target.
const childSpacing = 3

// round is a part of a sweep that ends before the next begins.
type round int

const (
	changedLines round = iota
	mainRound
	startUp
	childrensMinorCalls
	longerHolds // and one more round for each
)

type queue struct {
	round   round
	process string
	class   probes.Class
}

// order sorts the tries, which come in the order of the program.
func (p *planner) order(changed map[string]map[int]bool) {
	depths := depthsInRuns(p.Tries)
	slices.SortStableFunc(p.Tries, func(a, b Try) int {
		return cmp.Or(cmp.Compare(a.placeInQueue(), b.placeInQueue()), cmp.Compare(depths[a.Point], depths[b.Point]))
	})
	children := map[string]bool{}
	for _, try := range p.Tries {
		if depthOf(try.Process) > 0 {
			children[try.Process] = true
		}
	}
	type slot struct {
		round round
		turn  int
	}
	slots := map[probes.Aim]slot{}
	turns := map[queue]int{}
	for _, try := range p.Tries {
		q := queue{round: p.roundOf(try, changed), process: try.Process, class: try.class}
		if children[try.Process] {
			turns[q] += spacings[try.class] * childSpacing * len(children)
		} else {
			turns[q] += spacings[try.class]
		}
		slots[try.Aim] = slot{round: q.round, turn: turns[q]}
	}
	slices.SortStableFunc(p.Tries, func(a, b Try) int {
		x, y := slots[a.Aim], slots[b.Aim]
		return cmp.Or(cmp.Compare(x.round, y.round), cmp.Compare(x.turn, y.turn))
	})
}

// depthsInRuns says how far each point of a minor call or a lookup lies within an unbroken run
// of its class. Such a run, like the search of a PATH, is mostly one state of the program. So the
// first point of every run is tried before the second of any.
func depthsInRuns(inProgramOrder []Try) map[probes.Point]int {
	depths := map[probes.Point]int{}
	last := map[string]Try{} // by process
	for _, try := range inProgramOrder {
		before := last[try.Process]
		if !isVisible(try.class) && try.class == before.class && try.Point != before.Point {
			depths[try.Point] = depths[before.Point] + 1
		}
		last[try.Process] = try
	}
	return depths
}

func (p *planner) roundOf(try Try, changed map[string]map[int]bool) round {
	switch hold := slices.Index(p.Holds, try.Hold); {
	case hold > 0:
		return longerHolds + round(hold)
	case changed[try.Site.File][try.Site.Line], p.Suspects[try.Site.Function]:
		return changedLines
	case depthOf(try.Process) > 0 && !isVisible(try.class):
		return childrensMinorCalls
	case try.isStartUp:
		return startUp
	default:
		return mainRound
	}
}

// placeInQueue puts the program's own lines before those of its dependencies, and of each the
// first times before the second. A call is tried plainly before any with a hold.
func (t Try) placeInQueue() (place int) {
	if t.origin == probes.Dependency || t.origin == probes.Standard {
		place += 2
	}
	if t.IsLine() && t.N > 1 || !t.IsLine() && t.Hold > 0 {
		place++
	}
	return place
}
