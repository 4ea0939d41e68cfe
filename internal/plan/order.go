package plan

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// Where a stopper leaves the order of two programs open, either may be the slower one. So trials
// take turns: in each, one program goes ahead of all that nothing orders against it. One round of
// turns has every such pair in both orders, and ends with a trial that leans no way.
//
// A signal is never held back for longer than the skew. A stopper's own delays are short, so a
// hook that sleeps for longer does order two programs, and a trial must not undo that.

// Once the first has exited, the others run on for a part of the skew, to use it if they would.
const (
	lingerShare   = 4
	longestLinger = 25 * time.Millisecond
)

// Ordering is how the trials of a stack differ in their order.
type Ordering struct {
	Leaders []string
	Skew    time.Duration
}

func (o Ordering) deal(draws []probes.Params, random *rand.Rand) {
	var turns []string
	if o.Skew > 0 {
		turns = slices.Clone(o.Leaders)
	}
	random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	turns = append(turns, "")
	longest := min(o.Skew/lingerShare, longestLinger)
	for i, linger := range (Range{Min: longest / 2, Max: longest}).cover(len(draws), random) {
		draws[i].Order = &probes.Order{}
		if first := turns[i%len(turns)]; first != "" {
			draws[i].Order = &probes.Order{First: first, Within: o.Skew - longest, Linger: linger}
		}
	}
}

// The methods below change the template, and are called only on a clone.

// lean has the programs that nothing orders against the first wait for it.
func (t *Template) lean(order probes.Order) {
	if t.Outline == nil || !slices.Contains(t.Outline.Stopped(), order.First) {
		return
	}
	for _, name := range t.Outline.Unordered(order.First) {
		wait := &wire.Await{Programs: []string{order.First}, Limit: order.Within, Then: order.Linger}
		t.insert(name, wire.Step{Await: wait}, func(wire.Step) bool { return true })
	}
}

// holdOthersForPoint keeps the wait for a point from letting the other programs get ahead of the
// swept one. If that is the first to act, the whole stop waits; else only their signals do.
func (t *Template) holdOthersForPoint(isFirstToAct bool) {
	swept := t.Target().Name
	for _, name := range t.Outline.Stopped() {
		if name != swept && !t.Outline.Precedes(name, swept) {
			wait := &wire.Await{Programs: []string{swept}, Asked: true}
			t.insert(name, wire.Step{Await: wait}, func(step wire.Step) bool { return isFirstToAct || step.Ask != nil })
		}
	}
}

// insert puts a step before the first of a program's that fits.
func (t *Template) insert(program string, step wire.Step, fits func(wire.Step) bool) {
	step.Program = program
	place := slices.IndexFunc(t.Base.Steps, func(other wire.Step) bool { return other.Program == program && fits(other) })
	t.Base.Steps = slices.Insert(t.Base.Steps, place, step)
}
