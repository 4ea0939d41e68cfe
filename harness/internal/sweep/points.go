package sweep

import (
	"maps"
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
	// What a profile met so soon may have been racing with the sign that the target is ready.
	justAfterReady = 50 * time.Millisecond
)

// Try is one trial of a sweep.
type Try struct {
	probes.Aim
	class  probes.Class
	origin probes.Origin // of a line
	// StandsAlone is set unless a long hold at the next meeting stands for one here.
	StandsAlone bool
	// MayPrecede is set if its line runs once, and may do so before the target is ready. A trial that
	// misses it then shows only that it is no point.
	MayPrecede bool
	meets      bool
	isStartUp  bool
}

// addPoints lists the points of one phase, and adds what to try at them.
//
// A step is a point if most profiles saw it, since one that came by chance cannot be aimed
// at, and if it is no mere repeat. In a process that does not get the signal, a step that
// nobody else can see marks no moment of its own, and is no point either.
//
// A line can always be aimed at, so one that came by chance is only rare, like the many that
// no profile ran. In the shutdown, that is also true of work which the signal found under way.
func (p *planner) addPoints(phase probes.Phase, seen listing) {
	p.List.Folded += seen.folded
	calls := seen.merge()
	isWork := maps.Clone(p.recurs)
	for _, c := range calls {
		p.recurs[kindOf(c.Call)] = p.recurs[kindOf(c.Call)] || seen.isMost(c.seenIn)
	}
	comesAgain := map[probes.Call]bool{}
	for _, c := range calls {
		comesAgain[codeOf(c.Call)] = comesAgain[codeOf(c.Call)] || c.N > 1
	}
	up := p.upAt(phase, calls)
	for i, c := range calls {
		c.mayPrecede = phase == probes.Running && !p.FromExec && !p.Finishes && c.IsLine() && c.At < justAfterReady && !comesAgain[codeOf(c.Call)]
		c.isStartUp = i < up
		c.far = seen.folded > longLoops && c.At > longWay && (c.Class != probes.MinorCall || c.followsNotable())
		byChance := !seen.isMost(c.seenIn)
		passingWork := isWork[kindOf(c.Call)] && c.seenIn < len(seen.steps)
		if !byChance && !c.repeat && !p.isInert(c) {
			p.noteMeeting(phase, c)
		}
		switch {
		case byChance && (seen.beyondSpan(c.At) || c.IsSharedWait()): // out of the sweep's scope
		case c.repeat, byChance && p.recurs[kindOf(c.Call)]: // one more turn than the others made
			p.List.Folded++
		case p.isInert(c):
			p.List.Inert++
		case !p.canMatter(phase, c):
			p.List.Spared++
		case c.IsLine() && (byChance || passingWork):
			p.addRare(probes.Point{Phase: phase, Call: c.Call, Edge: probes.Entry}, c)
		case byChance && p.liesAmongLines(c) && p.stakes.isManaged[c.Process]: // its runtime makes it as it sees fit
			p.List.Spared++
		case byChance:
			if len(p.aimsAt(probes.Point{Phase: phase, Edge: probes.Exit}, c)) > 0 && p.Only.match(c) {
				p.List.Unstable++
			}
		default:
			if !c.ExitOnly {
				p.addPoint(probes.Point{Phase: phase, Call: c.Call, Edge: probes.Entry}, c)
			}
			// Right after its exec, the target is in the loader.
			isOwnExec := strings.HasPrefix(c.Name, "execve") && depthOf(c.Process) == 0
			if seen.isMost(c.returnedIn) && !c.IsSharedWait() && !isOwnExec && (!p.liesAmongLines(c) || c.ExitOnly || p.Again) {
				p.addPoint(probes.Point{Phase: phase, Call: c.Call, Edge: probes.Exit}, c)
			}
		}
	}
}

// upAt returns how many of the steps are the start-up: up to where the target last sets a handler for
// the stop, or begins to listen.
func (p *planner) upAt(phase probes.Phase, calls []*call) (up int) {
	for i, c := range calls {
		setsHandler := c.Name == "rt_sigaction" && c.Detail == string(p.Signal) && !c.Quiet && depthOf(c.Process) == 0
		if (setsHandler || c.Name == "listen") && !c.repeat && p.FromExec && phase == probes.Running && c.strand.profile == 0 {
			up = i
		}
	}
	return up
}

func (p *planner) isInert(c *call) bool {
	if p.To != probes.ToProcess || depthOf(c.Process) == 0 {
		return false
	}
	if c.IsLine() {
		return p.signalled != nil && !p.signalled[c.Process]
	}
	return !isVisible(c.Class)
}

func (p *planner) addPoint(point probes.Point, c *call) {
	aims := p.aimsAt(point, c)
	if len(aims) == 0 {
		return
	}
	if !p.Only.match(c) {
		p.List.Excluded++
		return
	}
	p.List.Points = append(p.List.Points, store.ListedPoint{
		StartUp: c.isStartUp,
		Point:   point, Previous: c.previous, Next: c.next, Tries: len(aims), Origin: c.Origin,
	})
	for _, aim := range aims {
		try := c.try(point, aim)
		try.StandsAlone = try.StandsAlone || p.takesAll(c)
		p.Tries = append(p.Tries, try)
	}
}

// addRare gives a line of the running phase one try. Those of a shutdown get none: the points
// of the running phase lead to all the shutdowns that there are.
func (p *planner) addRare(point probes.Point, c *call) {
	aims := p.aimsAt(point, c)
	if len(aims) == 0 || !p.Only.match(c) {
		return
	}
	p.List.Rare++
	if point.Phase == probes.Running && p.Shard.HasPoint(point) {
		p.Rare = append(p.Rare, c.try(point, aims[0]))
	}
}

func (c *call) try(point probes.Point, aim probes.Aim) Try {
	aim.Point = point
	aim.Far = c.far
	aim.Anchor = c.Anchor
	aim.Wait = waitFor(c.Step)
	return Try{
		Aim: aim, StandsAlone: c.Meets || !c.IsLine(), MayPrecede: c.mayPrecede,
		class: c.Class, origin: c.Origin, meets: c.Meets, isStartUp: c.isStartUp,
	}
}

func waitFor(step probes.Step) time.Duration { return 2*step.At.Round(time.Millisecond) + leastWait }

// AsRarePoint returns how a try of [Plan.Rare] is listed, once it has come to its line.
func (t Try) AsRarePoint() store.ListedPoint {
	return store.ListedPoint{Point: t.Point, Tries: 1, Origin: t.origin, Rare: true}
}

func (p *planner) aimsAt(point probes.Point, c *call) (aims []probes.Aim) {
	// A hold matters only if something else can run: another thread, a client, or the child of
	// a fork. At a minor call it is the same as at the next notable one.
	othersRun := !c.Alone || p.Loaded || c.Class == probes.ForkCall && point.Edge == probes.Exit
	withHold := len(p.Holds) > 0 && !p.Kills && othersRun && c.Class != probes.MinorCall
	switch {
	case point.Phase == probes.Shutdown && p.Again:
		aims = append(aims, probes.Aim{Again: true})
	case point.Phase == probes.Shutdown:
	case (c.IsLine() || p.liesAmongLines(c)) && withHold: // with no hold, the signal would be handled at some later line
	default:
		aims = append(aims, probes.Aim{})
	}
	if withHold {
		for _, hold := range p.Holds {
			aims = append(aims, probes.Aim{Hold: hold})
		}
	}
	return aims
}

// depthOf returns how many generations below the target a process is.
func depthOf(process string) int { return strings.Count(process, ">") }

// followsNotable reports whether a minor call is counted from another call, and not from
// the beginning of its process or phase.
func (c *call) followsNotable() bool {
	return c.Since != "" && !strings.HasPrefix(c.Since, "its start")
}

// isVisible reports whether another process could tell that such a call was made.
func isVisible(class probes.Class) bool {
	return class != probes.MinorCall && class != probes.LookupCall
}
