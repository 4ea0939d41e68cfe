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
// turns has every such pair in both orders, and ends with a trial in which none goes first.
//
// A signal is never held back for longer than the skew. A stopper's own delays are short, so a
// hook that sleeps for longer does order two programs, and a trial must not undo that.

// Once the first has exited, the others run on for a part of the skew, to use it if they would.
const (
	lingerShare   = 4
	longestLinger = 25 * time.Millisecond
)

// Ordering is how the trials of several programs differ in their order.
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

// putFirst has the programs that nothing orders against the first wait for it. It is called on a clone.
func (t *Template) putFirst(order probes.Order) {
	if order.First == "" || !slices.Contains(t.Outline.Stopped(), order.First) {
		return
	}
	for _, name := range t.Outline.Unordered(order.First) {
		wait := &wire.Await{Programs: []string{order.First}, Until: wire.Done, Limit: order.Within, Then: order.Linger}
		t.insert(name, wire.Action{Await: wait}, isAny)
	}
}

// stopFirst has some programs stopped at once, and the others when those have ended. It is called on a clone.
func (t *Template) stopFirst(first []string) {
	t.Stop = slices.DeleteFunc(t.Stop, func(a wire.Action) bool { return a.Await != nil && slices.Contains(first, a.Program) })
	for _, name := range t.Outline.Stopped() {
		if len(first) > 0 && !slices.Contains(first, name) {
			t.insert(name, wire.Action{Await: &wire.Await{Programs: first, Until: wire.Done}}, isAny)
		}
	}
}
