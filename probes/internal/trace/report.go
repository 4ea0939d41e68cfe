//go:build linux

package trace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Report adds what was traced to the trial. Any thread may call it once Run has returned.
func (t *Tracer) Report(trial *probes.Trial) {
	for _, step := range t.profile.steps {
		trial.Steps = append(trial.Steps, *step)
	}
	trial.FoldedSteps += t.profile.folded
	trial.Signalled = append(trial.Signalled, slices.Sorted(maps.Keys(t.profile.signalled))...)
	if t.profile.cut {
		trial.StepsCut = fmt.Sprintf("it came to over %d calls and lines that repeat no loop", maxSteps)
	}
	if t.lines != nil {
		outcome := t.lines.Outcome()
		trial.NoLines = outcome.NoLines
		trial.BuildRoots = outcome.BuildRoots
		trial.Moved = outcome.Moved
		trial.Steps = slices.DeleteFunc(trial.Steps, func(s probes.Step) bool {
			return s.IsLine() && outcome.Withdrawn[s.Process]
		})
	}
	if t.phases.slowed != nil {
		trial.Slowed = t.phases.slowed
	}
	trial.Held = append(trial.Held, t.injection.pauses...)
	if t.injection.hit != nil {
		trial.Hit = t.injection.hit
		trial.Stack = t.injection.stack
	}
	if t.Activity {
		trial.Activity = t.activity.report()
	}
}
