//go:build linux

package trace

import (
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
	steps     []*probes.Step
	turns     map[turn]int
	lines     map[probes.Call]bool // those that are listed
	signalled map[string]bool      // by lineage
	folded    int
	cut       bool
}

func newProfile() profile {
	return profile{turns: map[turn]int{}, lines: map[probes.Call]bool{}, signalled: map[string]bool{}}
}

// turn is a call in its context: the same three calls in a row are a loop.
type turn struct {
	process string
	site    probes.Location
	within  string
	calls   trail
}

// trail is a thread's last three calls, each with its subject and message.
type trail [3][3]string

// add returns a call's step as it is listed, or nil. The calls before a goroutine's are no
// context for it, and a wait that may be the runtime's is none for those after it.
func (p *profile) add(th *thread, step probes.Step) *probes.Step {
	words := [3]string{step.Name, step.Detail, step.Sent}
	here := turn{process: step.Process, site: step.Site, within: step.Within, calls: trail{words}}
	if !step.Unordered && !step.IsSharedWait() {
		th.trail = trail{th.trail[1], th.trail[2], words}
		here.calls = th.trail
	}
	if p.turns[here] >= turnsListed {
		if !step.IsSharedWait() {
			p.folded++
		}
		return nil
	}
	listed := p.list(step)
	if listed != nil {
		p.turns[here]++
	}
	return listed
}

// addLine lists a line once, though a signal may make a thread come to it again.
func (p *profile) addLine(step probes.Step) {
	if !p.lines[step.Call] && p.list(step) != nil {
		p.lines[step.Call] = true
	}
}

func (p *profile) list(step probes.Step) *probes.Step {
	if len(p.steps) >= maxSteps {
		p.cut = true
		return nil
	}
	p.steps = append(p.steps, &step)
	return &step
}
