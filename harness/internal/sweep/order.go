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
	slices.SortStableFunc(p.Tries, func(a, b Try) int { return cmp.Compare(a.placeInQueue(), b.placeInQueue()) })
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

func (p *planner) roundOf(try Try, changed map[string]map[int]bool) round {
	switch hold := slices.Index(p.Holds, try.Hold); {
	case hold > 0:
		return longerHolds + round(hold)
	case changed[try.Site.File][try.Site.Line]:
		return changedLines
	case depthOf(try.Process) > 0 && !isVisible(try.class):
		return childrensMinorCalls
	default:
		return mainRound
	}
}

// placeInQueue puts the program's own lines before those of its dependencies, and of each the
// first times before the second. A call is tried plainly before any is held.
func (t Try) placeInQueue() (place int) {
	if t.origin == probes.Dependency {
		place += 2
	}
	if t.IsLine() && t.N > 1 || !t.IsLine() && t.Hold > 0 {
		place++
	}
	return place
}
