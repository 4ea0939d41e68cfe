//go:build linux

package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

// This file gives a system call its names, and so makes it a step of the profile, or the
// aim's point.

func (t *Tracer) nameStep(th *thread, c *call) {
	start := t.inSoughtPhase()
	if start == nil {
		return
	}
	c.counted = true
	toName := naming.Call{
		Name:    c.name,
		Subject: c.detail,
		Fixed:   c.subject == aSignal,
		Minor:   c.class == probes.MinorCall,
		Noise:   c.noise,
	}
	if !t.counts(th.process, c) {
		t.namer.Pass(th.process.Process, toName)
		return
	}
	plain, hasPlain := t.namer.Name(th.process.Process, toName)
	if t.Aim != nil && (c.name != t.Aim.Name || hasPlain && plain.Detail != t.Aim.Detail) {
		return
	}
	refined, hasRefined := t.namer.Refine(th.process.Process, toName, t.refinement(th, c))
	if t.Aim != nil {
		c.aimedAt = plain == t.Aim.Call || refined == t.Aim.Call
		return
	}
	step := t.newStep(th, start, plain, c.class)
	if hasRefined {
		step.Call = refined
		step.Plain = plain.N
		step.Unordered = refined.Site != probes.Location{} && t.codeOf(th.process).isGo
	}
	if hasPlain || hasRefined {
		c.step = t.profile.add(th, step)
	}
}

func (t *Tracer) newStep(th *thread, start *phaseStart, name probes.Call, class probes.Class) probes.Step {
	return probes.Step{
		Call:   name,
		Class:  class,
		At:     t.observer.Now() - start.at,
		Thread: th.id,
		Alone:  len(t.threads) == 1,
	}
}

// refinement reads what tells a call from others of its kind.
func (t *Tracer) refinement(th *thread, c *call) (by naming.Refinement) {
	p := th.process
	if p.Threaded && c.noise && !t.mayBeRealWait(p, c) || !p.Threaded && c.class == probes.MinorCall {
		return by
	}
	t.readSocket(th, c)
	by.Peer = c.peer
	by.Message = c.message
	if p.Threaded && (t.Aim == nil || t.Aim.Site != probes.Location{}) {
		by.Site, by.Within = t.siteOf(th)
	}
	return by
}

// mayBeRealWait reports whether a call of a kind that runtimes make may be the program's own
// wait. A goroutine waits in the runtime, at a line.
func (t *Tracer) mayBeRealWait(p *process, c *call) bool {
	switch {
	case c.class != probes.WaitCall, c.name == "futex" && !c.waitsOnFutex():
		return false
	case c.name == "futex", strings.HasSuffix(c.name, "nanosleep"):
		return !t.codeOf(p).isGo
	default:
		return true
	}
}

// siteOf returns where the thread's call is made; see [probes.Call]. An aim with no line takes
// any in its function.
func (t *Tracer) siteOf(th *thread) (site probes.Location, within string) {
	registers, err := stacks.RegistersOf(th.id)
	if err != nil {
		return probes.Location{}, "" // it has died
	}
	code := t.codeOf(th.process)
	frame := code.Site(registers)
	if frame == (probes.Frame{}) {
		return probes.Location{}, ""
	}
	if frame.Origin != probes.Standard && (t.Aim == nil || t.Aim.Within != "") {
		within = functionOf(outermost(code.Stack(registers, false)))
	}
	if frame.Line == 0 || t.Aim != nil && t.Aim.Site.Line == 0 {
		return probes.Location{Function: functionOf(frame)}, within
	}
	return frame.Location, within
}

func functionOf(frame probes.Frame) string { return cmp.Or(frame.Function, frame.String()) }

// outermost returns that of the program's own frames or, if it has none, of its dependencies'.
// Where some have lines, those without are only the code that starts a program.
func outermost(stack []probes.Frame) probes.Frame {
	hasLines := slices.ContainsFunc(stack, func(f probes.Frame) bool {
		return f.Line > 0 && f.Origin != probes.Standard
	})
	for _, origin := range []probes.Origin{probes.Own, probes.Dependency} {
		for _, frame := range slices.Backward(stack) {
			if frame.Origin == origin && (frame.Line > 0 || !hasLines) {
				return frame
			}
		}
	}
	return probes.Frame{}
}
