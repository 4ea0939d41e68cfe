package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// This file has the points of a power cut and of a full disk. Between two of them, nothing happens that either could tell.

// mostOfAKind bounds the points of one call on one file, by whether its phase has an end. Where threads take turns, the
// calls before it do not show that it repeats.
var mostOfAKind = map[bool]int{false: 4, true: 24}

func (p *planner) addDiskPoints(phase probes.Phase, seen listing) {
	if p.Disk == probes.PowerCut && phase == probes.Running && len(p.Only) == 0 {
		p.addDiskPoint(probes.OwnEnd, &call{Step: probes.Step{Class: probes.ChangeCall}})
	}
	calls := slices.DeleteFunc(seen.merge(), func(c *call) bool { return len(p.edgesOf(c)) == 0 })
	// The last turn of a loop is often another's work, as when a close flushes what is left.
	last := map[probes.Call]*call{}
	kind := func(c *call) probes.Call { return probes.Call{Process: c.Process, Name: c.Name, Detail: c.Detail} }
	for _, c := range calls {
		if seen.isMost(c.seenIn) {
			last[kind(c)] = c
		}
	}
	hasEnd := p.Finishes || phase == probes.Shutdown
	isWork, taken := maps.Clone(p.recurs), map[probes.Call]int{}
	for _, c := range calls {
		p.recurs[kindOf(c.Call)] = true
		isRepeat := c.repeat || taken[kindOf(c.Call)] >= mostOfAKind[hasEnd]
		switch byChance := !seen.isMost(c.seenIn); {
		case isWork[kindOf(c.Call)]: // which the signal found under way
			p.List.Folded++
		case byChance && (seen.beyondSpan(c.At) || !c.OnDisk):
		case byChance && last[kind(c)] == nil:
			p.List.Unstable++
		case byChance, isRepeat && (!hasEnd || last[kind(c)] != c):
			p.List.Folded++
		case !p.Only.match(c):
			p.List.Excluded++
		default:
			taken[kindOf(c.Call)]++
			c.far = seen.folded > longLoops && c.At > longWay
			for _, edge := range p.edgesOf(c) {
				p.addDiskPoint(probes.Point{Phase: phase, Call: c.Call, Edge: edge}, c)
			}
		}
	}
}

// edgesOf returns those of a call that are points. A disk fills just before a call that needs room. The power is cut after
// each change, before each sync, and after what may be an acknowledgement.
func (p *planner) edgesOf(c *call) (edges []probes.Edge) {
	mayAcknowledge := p.Counts && c.Class == probes.ChangeCall && (strings.HasPrefix(c.Name, "write") || strings.HasPrefix(c.Name, "send"))
	if c.OnDisk && !c.ExitOnly && (p.Disk == probes.FullDisk || strings.Contains(c.Name, "sync")) {
		edges = append(edges, probes.Entry)
	}
	if p.Disk == probes.PowerCut && c.returnedIn > 0 && (c.OnDisk || mayAcknowledge) {
		edges = append(edges, probes.Exit)
	}
	return edges
}

// addDiskPoint gives it one try. That shows which other states there are to try.
func (p *planner) addDiskPoint(point probes.Point, c *call) {
	p.List.Points = append(p.List.Points, store.ListedPoint{Point: point, Previous: c.previous, Next: c.next, Tries: 1})
	try := c.try(point, probes.Aim{Disk: p.Disk.States()[0]})
	try.class = probes.ChangeCall // so that they keep the order of the program
	p.Tries = append(p.Tries, try)
}

// plainestFirst orders the trials that showed a finding by their states, and then as the program came to them.
func plainestFirst(shown []probes.Params) []probes.Params {
	rank := func(params probes.Params) []int {
		isEnd := map[bool]int{true: 1}[params.Aim.Point == probes.OwnEnd]
		return []int{params.Aim.Disk.Rank(), isEnd, params.Index}
	}
	sorted := slices.SortedFunc(slices.Values(shown), func(a, b probes.Params) int { return slices.Compare(rank(a), rank(b)) })
	return sorted[:min(len(sorted), 2*mostCandidates)]
}
