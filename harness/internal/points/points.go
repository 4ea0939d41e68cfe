// Package points turns the steps that profiles saw into the points of a sweep,
// and orders what to try at them.
package points

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

const (
	// turnsKept is how many turns of a loop get points: the first often differs from the rest.
	turnsKept = 2
	// leastWait is added to twice the time at which a profile met a point.
	leastWait = 60 * time.Millisecond
)

// Options is what to try at each point.
type Options struct {
	Hold  time.Duration
	Again bool // a second signal, in the shutdown
	To    probes.Scope
}

// Try is one trial of a sweep.
type Try struct {
	probes.Aim
	rank int
}

// sighting is what the profiles together saw of one call.
type sighting struct {
	probes.Step
	next              string
	repeat            bool
	profiles, returns int
}

func (s *sighting) inChild() bool { return strings.Contains(s.Process, ">") }

// visible reports whether another process could tell that the call was made.
func (s *sighting) visible() bool { return s.Class != probes.MinorCall && s.Class != probes.LookupCall }

// Add puts the points of one phase on the chart, and returns what to try at them.
//
// A call is a point if most profiles saw it, since one that came by chance
// cannot be aimed at, and if it is no mere repeat: a call that the same two
// calls have led to before. In a process that does not get the signal, a call
// that nobody else can see marks no moment of its own, and is no point either.
func Add(chart *reports.Chart, phase probes.Phase, profiles [][]probes.Step, o Options) (tries []Try) {
	for _, s := range merge(profiles) {
		switch {
		case s.repeat:
			chart.Folded++
		case 2*s.profiles <= len(profiles):
			chart.Unstable++
		case o.To == probes.ToProcess && s.inChild() && !s.visible():
			chart.Inert++
		default:
			var edges []probes.Edge
			if !s.ExitOnly {
				edges = append(edges, probes.Entry)
			}
			if 2*s.returns > len(profiles) {
				edges = append(edges, probes.Exit)
			}
			for _, edge := range edges {
				point := probes.Point{Phase: phase, Call: s.Call, Edge: edge}
				if here := triesAt(point, s, o); len(here) > 0 {
					chart.Points = append(chart.Points, reports.ChartPoint{Point: point, Next: s.next, Tries: len(here)})
					tries = append(tries, here...)
				}
			}
		}
	}
	return tries
}

func merge(profiles [][]probes.Step) (all []*sighting) {
	type context struct{ process, call, last, beforeLast string }
	known := map[probes.Call]*sighting{}
	turns := map[context]int{}
	for _, steps := range profiles {
		type trail struct {
			last, beforeLast string
			step             *sighting
		}
		trails := map[int]trail{}
		for _, step := range steps {
			t, call := trails[step.Thread], strings.TrimSpace(step.Name+" "+step.Detail)
			s := known[step.Call]
			if s == nil {
				here := context{step.Process, call, t.last, t.beforeLast}
				turns[here]++
				s = &sighting{Step: step, repeat: turns[here] > turnsKept}
				known[step.Call], all = s, append(all, s)
			}
			s.profiles, s.At, s.Alone = s.profiles+1, max(s.At, step.At), s.Alone && step.Alone
			s.ExitOnly = s.ExitOnly || step.ExitOnly
			if step.Returned {
				s.returns++
			}
			if t.step != nil && t.step.next == "" {
				t.step.next = call
			}
			trails[step.Thread] = trail{call, t.last, s}
		}
	}
	return all
}

func triesAt(point probes.Point, s *sighting, o Options) (tries []Try) {
	add := func(aim probes.Aim) {
		aim.Point, aim.Wait = point, 2*s.At.Round(time.Millisecond)+leastWait
		tries = append(tries, Try{aim, rank(s.Step, aim)})
	}
	if point.Phase == probes.Running {
		add(probes.Aim{})
	} else if o.Again {
		add(probes.Aim{Again: true})
	}
	// A hold matters only if something else can run, and a fork makes it so.
	// At a minor call it is the same as at the next notable one.
	if o.Hold > 0 && s.Class != probes.MinorCall && (!s.Alone || s.Class == probes.ForkCall && point.Edge == probes.Exit) {
		add(probes.Aim{Hold: o.Hold})
	}
	return tries
}

// rank puts first the points where races are: by forks, file changes, signal
// set-up and waits, and in the target before its descendants.
func rank(step probes.Step, aim probes.Aim) int {
	byClass := map[probes.Class]int{probes.ForkCall: 0, probes.ChangeCall: 0, probes.WaitCall: 1, probes.SignalCall: 2, probes.LookupCall: 4, probes.MinorCall: 6}
	rank := 2 * (byClass[step.Class] + min(strings.Count(step.Process, ">"), 3))
	if aim.Hold > 0 {
		rank++
	}
	return rank
}

// Sort puts the most promising tries first.
func Sort(tries []Try) {
	slices.SortStableFunc(tries, func(a, b Try) int { return cmp.Compare(a.rank, b.rank) })
}
