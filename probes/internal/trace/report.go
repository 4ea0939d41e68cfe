//go:build linux

package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Report adds what was traced to the record of the life. Any thread may call it once Run has returned.
func (t *Tracer) Report(life *probes.Life) {
	trace := &life.Trace
	trace.Level = t.Level
	lastTurns := slices.SortedFunc(maps.Values(t.profile.lastTurns), func(a, b *probes.Step) int { return cmp.Compare(a.At, b.At) })
	for _, step := range slices.Concat(t.profile.steps, lastTurns) {
		trace.Steps = append(trace.Steps, *step)
	}
	trace.FoldedSteps += t.profile.folded
	trace.Signalled = append(trace.Signalled, slices.Sorted(maps.Keys(t.profile.signalled))...)
	if t.storm.Count > longestStorm {
		trace.Storm = t.storm
	}
	trace.UsesRing = t.profile.usesRing
	if t.profile.cut {
		trace.StepsCut = fmt.Sprintf("it came to over %d calls and lines that repeat no loop", maxSteps)
	}
	if t.lines != nil {
		outcome := t.lines.Outcome()
		trace.NoLines = outcome.NoLines
		trace.BuildRoots = outcome.BuildRoots
		trace.Moved = outcome.Moved
		trace.Steps = slices.DeleteFunc(trace.Steps, func(s probes.Step) bool {
			return s.IsLine() && outcome.Withdrawn[s.Process]
		})
	}
	t.guests.report(trace)
	if t.phases.slowed != nil {
		trace.Slowed = t.phases.slowed
	}
	life.Paused = append(life.Paused, t.injection.pauses...)
	if t.injection.hit != nil {
		trace.Hit = t.injection.hit
		trace.Stack = t.injection.stack
		if lack := t.injection.lack; lack != nil {
			trace.StackProblem = lack.Error()
		}
	}
	if t.Activity {
		trace.Activity = t.activity.report()
	}
}
