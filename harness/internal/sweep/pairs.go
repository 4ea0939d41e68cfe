package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Some races need two stalls: a worker that has passed its check, and a Close that has passed its
// wait. So a thread that is about to meet others is paired with the shutdown just after each of its
// own meetings on the same state.

const (
	// A sweep tries so many pairs, or one for so many single tries if that is more.
	leastPairs    = 60
	triesForAPair = 3
	mostPins      = 48
	// One thread waits so long for the other, which may look at a flag only once a second.
	longestForPair = 1500 * time.Millisecond
)

// Chain is the pairs of one point with one other thread, in the order in which that comes to their
// lines. Once it does not come to one, as it waits for the first thread, the rest need no try.
type Chain []probes.Aim

// meeting is a step from which pairs are made.
type meeting struct {
	*call
	aim probes.Aim // with the first hold
}

// isPartner reports whether the shutdown can be held there as the second of a pair.
func (m meeting) isPartner() bool {
	return m.aim.Phase == probes.Shutdown && m.IsLine() && m.Within == ""
}

// canJoin reports whether the other is a partner, and of another strand, as far as that is known.
func (m meeting) canJoin(other meeting) bool {
	isApart := m.aim.Phase == probes.Running || m.strand.profile == other.strand.profile && m.strand != other.strand
	return other.isPartner() && other.Process == m.Process && isApart && (!m.TakesSignals || !other.TakesSignals)
}

func (m meeting) with(other meeting) probes.Aim {
	aim := m.aim
	aim.Pinned = true
	aim.Then = probes.Partner{Site: other.Site, N: other.N, Anchor: other.Anchor, Wait: min(waitFor(other.Step), longestForPair)}
	return aim
}

// noteMeeting is told of each step that recurs, whether or not it is a point.
func (p *planner) noteMeeting(phase probes.Phase, c *call) {
	isWork := phase == probes.Shutdown && !p.stakes.stopping[c.Call]
	if len(p.Holds) > 0 && !p.Kills && !c.Alone && !c.ExitOnly && !isWork && c.Site.Line > 0 {
		point := probes.Point{Phase: phase, Call: c.Call, Edge: probes.Entry}
		p.meetings = append(p.meetings, meeting{c, c.try(point, probes.Aim{Hold: p.Holds[0]}).Aim})
	}
}

func (p *Plan) chains(o Options) []Chain {
	isTried := map[probes.Point]bool{}
	for _, try := range p.Tries {
		isTried[try.Point] = true
	}
	type ranked struct {
		Chain
		rank int
	}
	var all []ranked
	for _, first := range p.meetings {
		if !isMeeting(first.Step) || !isTried[first.aim.Point] || first.N > 1 && first.aim.Phase == probes.Running {
			continue
		}
		index := map[strand]int{}
		for _, second := range p.meetings {
			touched := stateAt(second.afterward.Site)
			if !first.canJoin(second) || !stateAt(first.Site).mayBe(touched) || second.N > 1 && !o.All {
				continue
			}
			if _, begun := index[second.strand]; !begun {
				index[second.strand] = len(all)
				all = append(all, ranked{rank: unlikeliness(first, touched)})
			}
			chain := &all[index[second.strand]]
			chain.Chain = append(chain.Chain, first.with(second))
			chain.rank = min(chain.rank, unlikeliness(first, touched))
		}
		if last, isSlow := p.lastOfSlowShutdown(first); isSlow {
			all = append(all, ranked{Chain{first.with(last)}, unlikeliness(first, stateAt(first.Site))})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	var chains []Chain
	for _, chain := range all {
		chains = append(chains, chain.Chain)
	}
	// A tool has no shutdown with lines to pair. Its handler may run on another thread, and end in an exit.
	for _, try := range p.Tries {
		if o.Finishes && try.Hold > 0 && try.Hold == o.Holds[0] && !try.IsLine() && try.Site != (probes.Location{}) {
			try.Pinned, try.LateExit = true, true
			chains = append(chains, Chain{try.Aim})
		}
	}
	return chains
}

// lastOfSlowShutdown is for an own line of Java, Python or Node, which stands for the state of whatever library it calls.
// A shutdown that outlasts the holds may get to that state at any of its steps, so the line is paired with the last.
func (p *Plan) lastOfSlowShutdown(first meeting) (last meeting, isSlow bool) {
	if !first.Managed || first.Origin != probes.Own || first.aim.Phase != probes.Running {
		return last, false
	}
	latest := LongHold
	for _, second := range p.meetings {
		if first.canJoin(second) && second.N == 1 && second.At > latest {
			last, latest, isSlow = second, second.At, true
		}
	}
	return last, isSlow
}

// unlikeliness puts the methods of one type first, then an act that follows a check, and then a worker
// before a part of the shutdown.
func unlikeliness(first meeting, touched state) (rank int) {
	if stateAt(first.Site) != touched || touched.kind == "" {
		rank += 4
	}
	if !first.followsCheck {
		rank += 2
	}
	if first.aim.Phase == probes.Shutdown {
		rank++
	}
	return rank
}

// MostPairs returns how many are to be tried.
func (p Plan) MostPairs() int { return max(leastPairs, len(p.Tries)/triesForAPair) }

// Pins returns pairs that may force the order which a hold at some points gives only by chance: each
// goes on once the shutdown is at a line, or waits at its own line for another thread to go first. The
// plan's own pairs on the same state follow.
func (p Plan) Pins(points []probes.Point) []probes.Aim {
	type pin struct {
		probes.Aim
		distance int
	}
	var pins []pin
	for i, point := range points {
		at := slices.IndexFunc(p.meetings, func(m meeting) bool { return m.aim.Point == point })
		if at < 0 {
			continue
		}
		held := p.meetings[at]
		for _, other := range p.meetings {
			distance := i
			if here := stateAt(held.Site); !here.mayBe(stateAt(other.Site)) && !here.mayBe(stateAt(other.afterward.Site)) {
				distance += len(points)
			}
			if held.canJoin(other) && (other.Meets || other.afterward.Site.Line > 0) {
				pins = append(pins, pin{held.with(other), distance})
			}
			if other.aim.Phase == probes.Shutdown && other.canJoin(held) && (isMeeting(other.Step) || other.Site.Line == other.Anchor.First) {
				pins = append(pins, pin{other.with(held), distance})
			}
		}
	}
	slices.SortStableFunc(pins, func(a, b pin) int { return cmp.Compare(a.distance, b.distance) })
	var aims []probes.Aim
	add := func(aim probes.Aim, most int) {
		if len(aims) < most && !slices.Contains(aims, aim) {
			aims = append(aims, aim)
		}
	}
	for _, pin := range pins {
		add(pin.Aim, mostPins)
	}
	for _, aim := range slices.Concat(p.Pairs...) {
		if slices.ContainsFunc(points, func(point probes.Point) bool { return stateAt(point.Site) == stateAt(aim.Site) }) {
			add(aim, 3*mostPins)
		}
	}
	return aims
}
