package sweep

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

const (
	// ProfilesPerPhase is how often each phase is profiled, if there is time.
	ProfilesPerPhase = 3
	outputShown      = 10 // lines, of a profile that failed
	// hangMargin is how long a shutdown that is known to hang is profiled beyond its last new step.
	hangMargin = time.Second
)

// Profiles is the trials that listed the steps of one side's target.
type Profiles struct {
	Model  judge.Model
	Trials map[probes.Phase][]*probes.Trial
	// Cut says why a phase was not listed to its end, where its trials do not.
	Cut map[probes.Phase]string
	// Fault is how the target failed in one, if it did.
	Fault string
}

// Covers reports whether a profile got as far as it was meant to. One of the running
// phase aims at nothing, and so ends as unreached. It may go on beyond its span, where the
// target is free to end.
func (p Profiles) Covers(t *probes.Trial) bool {
	ready, wasReady := t.First(probes.Ready)
	end, _ := t.First(probes.Exited)
	outlastedSpan := t.Phase == probes.Running && wasReady && end.At-ready.At > p.Model.LongestDelay
	if t.Ending != probes.ExitedEarly {
		return t.Ending == probes.Complete || t.Ending == probes.Unreached
	}
	if p.Model.Finishes {
		return t.Phase == probes.Running && wasReady && p.Model.EndsWell(*t.Main().Exit)
	}
	return outlastedSpan
}

// FailedAtWork reports whether the target got ready in a profile, and then failed with no signal.
func (p Profiles) FailedAtWork(t *probes.Trial) bool {
	_, wasReady := t.First(probes.Ready)
	return t.Phase == probes.Running && wasReady && !p.Covers(t)
}

// LimitAfter returns for how long to list further shutdowns, once this one has hung.
func LimitAfter(hung *probes.Trial) time.Duration {
	if last := len(hung.Trace().Steps) - 1; last >= 0 {
		return hangMargin + 2*hung.Trace().Steps[last].At
	}
	return hangMargin
}

// listing is what was seen of one phase.
type listing struct {
	steps  [][]probes.Step // of each profile
	took   []time.Duration // to cover the span, for each that has one and got to its end
	folded int             // the most calls that one left out as later turns of loops
	cut    string          // why one ended before the phase did
	failed *probes.Trial
}

func (p Profiles) of(phase probes.Phase) listing {
	seen := listing{cut: p.Cut[phase]}
	usable := slices.DeleteFunc(slices.Clone(p.Trials[phase]), func(t *probes.Trial) bool { return !p.Covers(t) })
	if all := p.Trials[phase]; len(usable) == 0 && len(all) > 0 {
		// One that finishes has been seen to end well, so this is a race, and its steps lead there.
		if !p.Model.Finishes || !p.FailedAtWork(all[0]) {
			return listing{failed: all[0]}
		}
		usable = all[:min(len(all), ProfilesPerPhase)]
	}
	for _, trial := range usable {
		seen.steps = append(seen.steps, trial.Trace().Steps)
		if trial.Trace().SpanTook > 0 {
			seen.took = append(seen.took, trial.Trace().SpanTook)
		}
		seen.folded = max(seen.folded, trial.Trace().FoldedSteps)
		seen.cut = cmp.Or(seen.cut, trial.Trace().StepsCut)
	}
	return seen
}

// isMost reports whether so many are most of the profiles.
func (l listing) isMost(n int) bool { return 2*n > len(l.steps) }

// beyondSpan reports whether most profiles had covered their span by a time. Each goes at
// least that far, and one that goes further meets calls that the others had no time for.
func (l listing) beyondSpan(at time.Duration) bool {
	over := 0
	for _, took := range l.took {
		if took < at {
			over++
		}
	}
	return l.isMost(over)
}

// programs is what all profiles together say of the target's processes.
type programs struct {
	noLines map[string]string
	unseen  []string // see [probes.Trace]
	// signalled is those that the stop was passed on to. It is nil if no shutdown was profiled.
	signalled map[string]bool
	roots     []string
	usesRing  bool
}

func (p Profiles) programs() programs {
	all := programs{noLines: map[string]string{}}
	if len(p.Trials[probes.Shutdown]) > 0 {
		all.signalled = map[string]bool{}
	}
	for _, trials := range p.Trials {
		for _, trial := range trials {
			maps.Copy(all.noLines, trial.Trace().NoLines)
			all.unseen = append(all.unseen, trial.Trace().Unseen...)
			all.roots = append(all.roots, trial.Trace().BuildRoots...)
			all.usesRing = all.usesRing || trial.Trace().UsesRing
			for _, process := range trial.Trace().Signalled {
				all.signalled[process] = true
			}
		}
	}
	return all
}

// Explain says how the target failed in a profile.
func (p Profiles) Explain(failed *probes.Trial) string {
	problem := p.Model.Unfitness(failed)
	for _, uncaught := range failed.Main().Uncaught { // its trace may push that out of the last lines
		problem += "\nuncaught: " + uncaught.Message
	}
	output, _ := failed.Output(0)
	for _, line := range output[max(0, len(output)-outputShown):] {
		problem += "\n" + line.Stream + ": " + line.Text
	}
	return problem
}
