package sweep

import (
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

const (
	// leastWait is added to twice the time at which a profile met a point.
	leastWait = 60 * time.Millisecond
	// A point is far if it came after so long, in a profile that left out so many calls.
	longWay   = 100 * time.Millisecond
	longLoops = 2000
)

// Try is one trial of a sweep.
type Try struct {
	probes.Aim
	rank int // the lower, the sooner
}

// addPoints lists the points of one phase, and adds what to try at them.
//
// A call is a point if most profiles saw it, since one that came by chance cannot be aimed
// at, and if it is no mere repeat. In a process that does not get the signal, a call that
// nobody else can see marks no moment of its own, and is no point either.
func (p *Plan) addPoints(phase probes.Phase, seen profiles, o Options) {
	p.List.Folded += seen.folded
	calls := merge(seen.steps)
	for _, c := range calls {
		p.recurs[c.kind()] = p.recurs[c.kind()] || seen.isMost(c.seenIn)
	}
	for _, c := range calls {
		c.far = seen.folded > longLoops && c.At > longWay && (c.Class != probes.MinorCall || c.followsNotable())
		byChance := !seen.isMost(c.seenIn)
		switch {
		case byChance && seen.beyondSpan(c.At): // out of the sweep's scope
		case c.repeat, byChance && p.recurs[c.kind()]: // one more turn than the others made
			p.List.Folded++
		case o.To == probes.ToProcess && c.depth() > 0 && !c.visible():
			p.List.Inert++
		case byChance:
			if len(aimsAt(probes.Point{Phase: phase, Edge: probes.Exit}, c, o)) > 0 {
				p.List.Unstable++
			}
		default:
			if !c.ExitOnly {
				p.addPoint(probes.Point{Phase: phase, Call: c.Call, Edge: probes.Entry}, c, o)
			}
			if seen.isMost(c.returnedIn) {
				p.addPoint(probes.Point{Phase: phase, Call: c.Call, Edge: probes.Exit}, c, o)
			}
		}
	}
}

func (p *Plan) addPoint(point probes.Point, c *call, o Options) {
	aims := aimsAt(point, c, o)
	if len(aims) == 0 {
		return
	}
	p.List.Points = append(p.List.Points, store.ListedPoint{Point: point, Next: c.next, Tries: len(aims)})
	for _, aim := range aims {
		aim.Point = point
		aim.Far = c.far
		aim.Wait = 2*c.At.Round(time.Millisecond) + leastWait
		p.Tries = append(p.Tries, Try{Aim: aim, rank: rank(c, aim)})
	}
}

func aimsAt(point probes.Point, c *call, o Options) (aims []probes.Aim) {
	if point.Phase == probes.Running {
		aims = append(aims, probes.Aim{})
	} else if o.Again {
		aims = append(aims, probes.Aim{Again: true})
	}
	// A hold matters only if something else can run, and a fork makes it so. At a minor
	// call it is the same as at the next notable one.
	othersRun := !c.Alone || c.Class == probes.ForkCall && point.Edge == probes.Exit
	if o.Hold > 0 && othersRun && c.Class != probes.MinorCall {
		aims = append(aims, probes.Aim{Hold: o.Hold})
	}
	return aims
}

// classRanks puts first the calls by which races lie.
var classRanks = map[probes.Class]int{
	probes.ForkCall:   0,
	probes.ChangeCall: 0,
	probes.WaitCall:   1,
	probes.SignalCall: 2,
	probes.LookupCall: 4,
	probes.MinorCall:  6,
}

// rank puts the target before its descendants, and a try with a hold right after those
// like it without.
func rank(c *call, aim probes.Aim) int {
	const deepest = 3
	rank := 2 * (classRanks[c.Class] + min(c.depth(), deepest))
	if aim.Hold > 0 {
		rank++
	}
	return rank
}

// depth is how many generations below the target the call's process is.
func (c *call) depth() int { return strings.Count(c.Process, ">") }

// kind is the call, whichever occurrence it is.
func (c *call) kind() probes.Call {
	return probes.Call{Process: c.Process, Name: c.Name, Detail: c.Detail}
}

// followsNotable reports whether a minor call is counted from another call, and not from
// the beginning of its process or phase.
func (c *call) followsNotable() bool {
	return c.Since != "" && !strings.HasPrefix(c.Since, "its start")
}

// visible reports whether another process could tell that the call was made.
func (c *call) visible() bool { return c.Class != probes.MinorCall && c.Class != probes.LookupCall }
