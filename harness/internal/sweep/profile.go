package sweep

import (
	"cmp"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

const (
	profilesPerPhase = 3
	outputShown      = 10 // lines, of a profile that failed
	// hangMargin is how long a shutdown that is known to hang is profiled beyond its last new step.
	hangMargin = time.Second
)

// Profiler profiles one side's target.
type Profiler struct {
	Model judge.Model
	// Begin is told of each phase before it is profiled.
	Begin func(probes.Phase)
	// Run runs one profile. A limit other than 0 takes the place of the grace.
	Run func(phase probes.Phase, limit time.Duration) (*probes.Trial, error)
}

// profiles is what was seen of one phase.
type profiles struct {
	steps  [][]probes.Step // of each
	took   []time.Duration // to cover the span, for each that has one and got to its end
	folded int             // the most calls that one left out as later turns of loops
	cut    string          // why one ended before the phase did
	failed *probes.Trial
}

func (p Profiler) profile(phase probes.Phase) (seen profiles, err error) {
	var limit time.Duration
	for range profilesPerPhase {
		trial, err := p.Run(phase, limit)
		if err != nil {
			return profiles{}, err
		}
		if !p.coversPhase(trial) {
			return profiles{failed: trial}, nil
		}
		seen.steps = append(seen.steps, trial.Steps)
		if trial.SpanTook > 0 {
			seen.took = append(seen.took, trial.SpanTook)
		}
		seen.folded = max(seen.folded, trial.FoldedSteps)
		seen.cut = cmp.Or(seen.cut, trial.StepsCut)
		if trial.AtKill == nil || limit > 0 {
			continue
		}
		if judge.SlowedToDeath(trial) {
			seen.cut = p.Model.Unfitness(trial)
		}
		limit = hangMargin
		if last := len(trial.Steps) - 1; last >= 0 {
			limit += 2 * trial.Steps[last].At
		}
	}
	return seen, nil
}

// isMost reports whether so many are most of the profiles.
func (p profiles) isMost(n int) bool { return 2*n > len(p.steps) }

// beyondSpan reports whether most profiles had covered their span by a time. Each goes at
// least that far, and one that goes further meets calls that the others had no time for.
func (p profiles) beyondSpan(at time.Duration) bool {
	over := 0
	for _, took := range p.took {
		if took < at {
			over++
		}
	}
	return p.isMost(over)
}

// coversPhase reports whether a profile got as far as it was meant to. One of the running
// phase aims at nothing, and so ends as unreached. It may go on beyond its span, where the
// target is free to end.
func (p Profiler) coversPhase(t *probes.Trial) bool {
	ready, wasReady := t.First(probes.Ready)
	end, _ := t.First(probes.Exited)
	outlastedSpan := t.Phase == probes.Running && wasReady && end.At-ready.At > p.Model.LongestDelay
	return t.Ending == probes.Complete || t.Ending == probes.Unreached || t.Ending == probes.ExitedEarly && outlastedSpan
}

func (p Profiler) explain(failed *probes.Trial) string {
	problem := p.Model.Unfitness(failed)
	for _, line := range failed.Output[max(0, len(failed.Output)-outputShown):] {
		problem += "\n" + line.Stream + ": " + line.Text
	}
	return problem
}
