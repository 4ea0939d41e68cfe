//go:build linux

package trace

import (
	"sync/atomic"

	"github.com/racewindow/racewindow/probes"
)

const (
	// iterationsListed is how many iterations of a loop a profile lists. A sweep uses fewer.
	iterationsListed = 20
	// maxSteps bounds a profile of a program that does ever new things.
	maxSteps = 100_000
)

// profile is the steps of a phase. Loops are folded as they go, so that whatever follows
// one is listed, however long it was.
type profile struct {
	steps      []*probes.Step
	iterations map[iteration]int
	lines      map[probes.Call]bool // those that are listed
	signalled  map[string]bool      // by lineage
	// lastTurns has, of each call on the disk, the latest if that is not listed. It often differs from the others.
	lastTurns map[probes.Call]*probes.Step
	folded    int
	cut       bool
	usesRing  bool
	lastNews  atomic.Int64 // the time of the last step that was the first of its kind
}

func newProfile() *profile {
	return &profile{iterations: map[iteration]int{}, lines: map[probes.Call]bool{}, signalled: map[string]bool{}, lastTurns: map[probes.Call]*probes.Step{}}
}

// iteration is a call in its context: the same three calls in a row are a loop.
type iteration struct {
	process string
	site    probes.Location
	within  string
	calls   recentCalls
}

// recentCalls are a thread's last three calls, each with its subject and message.
type recentCalls [3][3]string

// add returns a call's step as it is listed, or nil. The calls before a goroutine's are no
// context for it, and a wait that may be the runtime's is none for those after it.
func (p *profile) add(th *thread, step probes.Step) *probes.Step {
	words := [3]string{step.Name, step.Detail, step.Sent}
	here := iteration{process: step.Process, site: step.Site, within: step.Within, calls: recentCalls{words}}
	if !step.Unordered && !step.IsSharedWait() {
		th.recent = recentCalls{th.recent[1], th.recent[2], words}
		here.calls = th.recent
	}
	if p.iterations[here] >= iterationsListed {
		if !step.IsSharedWait() {
			p.folded++
		}
		return nil
	}
	listed := p.list(step)
	if listed != nil {
		p.iterations[here]++
	}
	return listed
}

// markOnDisk does nothing if there is no step.
func (p *profile) markOnDisk(step *probes.Step, isUnlisted bool) {
	if step == nil {
		return
	}
	step.OnDisk = true
	kind := probes.Call{Process: step.Process, Name: step.Name, Detail: step.Detail}
	if delete(p.lastTurns, kind); isUnlisted {
		step.Returned, p.lastTurns[kind] = true, step
	}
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
	if step.N == 1 {
		p.lastNews.Store(int64(step.At))
	}
	p.steps = append(p.steps, &step)
	return &step
}
