//go:build linux

package trace

import (
	"fmt"

	"github.com/racewindow/racewindow/probes"
)

const (
	// turnsListed is how many turns of a loop a profile lists. A sweep uses fewer.
	turnsListed = 20
	// maxSteps bounds a profile of a program that does ever new things.
	maxSteps = 100_000
)

// profile is the steps of a phase. Loops are folded as they go, so that whatever follows
// one is listed, however long it was. It belongs to the tracer's thread.
type profile struct {
	steps  []*probes.Step
	turns  map[turn]int
	folded int
	cut    bool
}

// turn is a call in its context: the same three calls in a row are a loop.
type turn struct {
	process string
	calls   trail
}

// trail is a thread's last three calls, each with its subject.
type trail [3][2]string

// add returns the step as it is listed, or nil.
func (p *profile) add(th *thread, step probes.Step) *probes.Step {
	th.trail = trail{th.trail[1], th.trail[2], {step.Name, step.Detail}}
	here := turn{process: step.Process, calls: th.trail}
	switch {
	case p.turns[here] >= turnsListed:
		p.folded++
		return nil
	case len(p.steps) >= maxSteps:
		p.cut = true
		return nil
	}
	p.turns[here]++
	p.steps = append(p.steps, &step)
	return &step
}

func (p *profile) report(trial *probes.Trial) {
	for _, step := range p.steps {
		trial.Steps = append(trial.Steps, *step)
	}
	trial.FoldedSteps += p.folded
	if p.cut {
		trial.StepsCut = fmt.Sprintf("it made over %d calls that repeat no loop", maxSteps)
	}
}
