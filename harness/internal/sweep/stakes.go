package sweep

import (
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// This file says which steps can show what others cannot. The default points are those.
//
// Between two lines at which threads meet, a thread does nothing that another can tell, unless
// the program has a data race. So a hold at the second stands for all before it. The program's
// own lines are points even so.

// longStretch is how many quiet calls in a row, as in a search of folders or an interpreter's
// imports, are taken for one state of the program.
const longStretch = 16

// midwayInStretches marks, by their indexes, the steps of such stretches but for their first and last.
func midwayInStretches(steps []probes.Step) map[int]bool {
	midway := map[int]bool{}
	open := map[int][]int{} // by thread
	end := func(thread int) {
		if stretch := open[thread]; len(stretch) > longStretch {
			for _, i := range stretch[1 : len(stretch)-1] {
				midway[i] = true
			}
		}
		delete(open, thread)
	}
	for i, step := range steps {
		if step.Quiet {
			open[step.Thread] = append(open[step.Thread], i)
		} else if !step.Brief {
			end(step.Thread)
		}
	}
	for thread := range open {
		end(thread)
	}
	return midway
}

// isMeeting reports whether other threads can tell of a step that has a place in the source.
func isMeeting(step probes.Step) bool {
	return step.Meets || step.Site.Line > 0 && (step.Class == probes.ChangeCall || step.Class == probes.ForkCall)
}

// state is what the code at a place is taken to share with other code.
type state struct {
	unit string // its Go package, or else its file
	kind string // the type of which it is a method; in Go, only if it is one of a pointer
}

func stateAt(at probes.Location) state {
	if !strings.HasSuffix(at.File, ".go") {
		return state{at.File, at.Function[:max(0, strings.IndexByte(at.Function, '.'))]}
	}
	folders := strings.LastIndexByte(at.Function, '/') + 1
	unit, rest, _ := strings.Cut(at.Function[folders:], ".")
	_, method, _ := strings.Cut(rest, "(*")
	kind, _, _ := strings.Cut(method, ")")
	return state{at.Function[:folders] + unit, kind}
}

// mayBe takes a plain function to be given any of the types around it.
func (s state) mayBe(other state) bool {
	return s.unit == other.unit && (s.kind == other.kind || s.kind == "" || other.kind == "")
}

// stakes is what the profiles say of the shutdown.
type stakes struct {
	hasLines, isManaged map[string]bool // by process
	// stopping has the steps of the shutdown itself: those of a strand that has come to a line
	// which runs only then. The rest is work that the signal found under way.
	stopping map[probes.Call]bool
	touched  map[state]bool // by those; nil if the shutdown was not profiled
}

func stakesOf(running, shutdown listing) stakes {
	s := stakes{hasLines: map[string]bool{}, isManaged: map[string]bool{}, stopping: map[probes.Call]bool{}}
	for _, step := range slices.Concat(slices.Concat(running.steps, shutdown.steps)...) {
		s.isManaged[step.Process] = s.isManaged[step.Process] || step.Managed
	}
	ran := map[probes.Call]bool{}
	for _, steps := range running.steps {
		for _, step := range steps {
			ran[codeOf(step.Call)], ran[kindOf(step.Call)] = true, true
			s.hasLines[step.Process] = s.hasLines[step.Process] || step.IsLine()
		}
	}
	if len(shutdown.steps) > 0 {
		s.touched = cutOffByExit(running)
	}
	steady := shutdown.steadyKinds()
	for _, steps := range shutdown.steps {
		stops := map[uint64]bool{}
		for _, step := range steps {
			isNew := !ran[codeOf(step.Call)]
			stops[step.Strand] = stops[step.Strand] || isNew && step.IsLine() && steady[kindOf(step.Call)]
			s.stopping[step.Call] = s.stopping[step.Call] || isNew || stops[step.Strand]
			// A thread that has run a handler goes back to its work, so only what is new to it is the shutdown's.
			if stops[step.Strand] && step.IsLine() && (!step.TakesSignals || !ran[kindOf(step.Call)]) {
				s.hasLines[step.Process] = true
				s.touched[stateAt(step.Site)] = true
				s.touched[state{unit: stateAt(step.Site).unit}] = true
			}
		}
	}
	return s
}

// cutOffByExit returns the state of the threads that only a managed library runs, such as a log's writer. The
// shutdown need not know of them to end them, and their runtime lets them finish a system call.
func cutOffByExit(running listing) map[state]bool {
	states := map[state]bool{}
	for _, steps := range running.steps {
		runsOwn := map[uint64]bool{}
		for _, step := range steps {
			runsOwn[step.Strand] = runsOwn[step.Strand] || step.Origin == probes.Own || step.TakesSignals
		}
		for _, step := range steps {
			if step.Managed && step.Origin == probes.Dependency && !runsOwn[step.Strand] {
				states[stateAt(step.Site)] = true
			}
		}
	}
	return states
}

// codeOf returns the kind of a step, and of a line whatever work came there.
func codeOf(name probes.Call) probes.Call {
	if name.IsLine() {
		name.Within = ""
	}
	return kindOf(name)
}

// takesAll reports whether a step is a point, and is tried in every way, whatever it can show.
func (p *planner) takesAll(c *call) bool {
	return p.All || len(p.Only) > 0 || p.Suspects[c.Site.Function]
}

// canMatter reports whether a step can show what the other points cannot.
func (p *planner) canMatter(phase probes.Phase, c *call) bool {
	isWork := phase == probes.Shutdown && !p.stakes.stopping[c.Call]
	switch {
	case p.takesAll(c):
		return true
	case c.midway:
		return false
	case p.stakes.isManaged[c.Process] && (c.Quiet || c.Name == "futex" && c.Site.Line == 0): // its runtime's own business
		return false
	case phase == probes.Shutdown && !p.Again && c.Sole && c.Origin != probes.Own: // other processes see only its calls
		return false
	case isWork && !p.Again && (c.IsLine() || p.liesAmongLines(c)): // the running phase has it held there
		return false
	case c.Managed && !c.TakesSignals && c.Origin != probes.Own && c.N > 1: // its first pass has been one for each kind of work
		return false
	case c.Origin == probes.Dependency, c.Origin == probes.Standard:
		return c.Waits || c.Meets && (p.stakes.touched == nil || p.stakes.touched[stateAt(c.Site)])
	default:
		return c.Class != probes.MinorCall || p.Again || !p.liesAmongLines(c)
	}
}

// liesAmongLines reports whether a step is a call that, like a line, needs only a hold before it. Go and the
// runtimes of other languages take a signal in their own time, and not where the kernel delivers it.
func (p *planner) liesAmongLines(c *call) bool {
	takesItLater := c.Unordered && p.stakes.hasLines[c.Process] || p.stakes.isManaged[c.Process] && !c.IsLine()
	return takesItLater && len(p.Holds) > 0 && !p.Kills && !p.takesAll(c)
}
