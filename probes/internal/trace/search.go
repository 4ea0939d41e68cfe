//go:build linux

package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// search gives calls and lines their names, and so finds the steps of a profile, or the aim's
// point. It knows at which calls the program must stop for that.
type search struct {
	aim     *probes.Aim // nil in a profile
	noCalls bool
	callers bool
	phases  *phases
	family  *family
	profile *profile

	active bool // there are still steps to list, or a point to come to

	passedWithin map[probes.Call]bool // the lines of a profile at which threads meet, with each kind of work that came there
	laterPasses  int
}

const (
	// timesListed is how many of the times that a line is reached are steps of a profile.
	timesListed = 2
	// mostLaterPasses is how many further ones, of all lines together, it looks at for other kinds of work.
	mostLaterPasses = 4000
)

// seeksCalls reports whether it is active, and looks for system calls.
func (s *search) seeksCalls() bool {
	return s.active && !s.noCalls && (s.aim == nil || !s.aim.IsLine())
}

// stopsAtEveryCall reports whether a process is to. An aim leaves its calls to the filter, but
// for the minor ones that it counts.
func (s *search) stopsAtEveryCall(p *process) bool {
	switch {
	case !s.seeksCalls(): // on the way to a line, only to keep the pace of a profile
		return s.active && s.aim != nil && s.aim.IsLine() && s.aim.Stepped && s.phases.inSought() != nil
	case s.aim == nil, s.aim.Stepped && !s.phases.begun():
		return true
	case p.Lineage != s.aim.Process:
		return false
	default:
		return s.aim.Stepped || s.aim.Since != "" && p.Since() == s.aim.Since
	}
}

// awaitsExit reports whether it must see the end of a call. That of a call which is counted it
// must, so that its restart is not counted as another.
func (s *search) awaitsExit(c *call) bool {
	return c.aimedAt || s.seeksCalls() && c.class != probes.LookupCall && s.counts(c)
}

// ignores reports whether it needs nothing to be read of a call.
func (s *search) ignores(c *call) bool {
	return !s.seeksCalls() || s.phases.inSought() == nil || !s.counts(c) && c.thread.process.Lineage != s.aim.Process
}

// counts reports whether a call may be counted on the way to the aim's point, or be a step
// of the profile. An exec is made under another name than its process has afterwards.
func (s *search) counts(c *call) bool {
	if s.aim == nil {
		return true
	}
	if c.name != s.aim.Name && c.name != countedCall(s.aim) {
		return false
	}
	return c.thread.process.Lineage == s.aim.Process || strings.HasPrefix(c.name, "execve")
}

// nameCall lists a call in the profile, or marks it as that of the aim.
func (s *search) nameCall(c *call) {
	th := c.thread
	start := s.phases.inSought()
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
	if !s.counts(c) {
		s.phases.namer.Pass(th.process.Process, toName)
		return
	}
	plain, hasPlain := s.phases.namer.Name(th.process.Process, toName)
	if s.aim != nil && (c.name != s.aim.Name || hasPlain && plain.Detail != s.aim.Detail) {
		return
	}
	refined, hasRefined := s.phases.namer.Refine(th.process.Process, toName, s.refinement(c))
	if s.aim != nil {
		c.aimedAt = plain == s.aim.Call || refined == s.aim.Call
		return
	}
	step := s.newStep(th, start, plain, c.class)
	if hasRefined {
		step.Call = refined
		step.Plain = plain.N
		step.Unordered = refined.Site != probes.Location{} && th.process.code().isGo
	}
	isStep, exitOnly := th.process.start.admits(c)
	if !isStep || !hasPlain && !hasRefined {
		return
	}
	step.ExitOnly, step.Quiet = exitOnly, c.isQuiet()
	if c.step = s.profile.add(th, step); c.step == nil {
		c.unlisted = &step
		return
	}
	c.step.Strand = th.strand()
	if s.callers {
		c.step.From = th.callers()
	}
}

// callers returns the places at which a finding would put the thread's call.
func (th *thread) callers() (from []probes.Location) {
	stack, _ := th.stack(false) // what it lacks, a finding would lack too
	for _, origin := range []probes.Origin{probes.Own, probes.Dependency} {
		if i := slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Origin == origin }); i >= 0 {
			from = append(from, stack[i].Location)
		}
	}
	return from
}

// passLine counts the thread's coming to a line, if that matters. It reports whether the next
// time will.
func (s *search) passLine(th *thread, line runtimes.Point) (name probes.Call, again bool) {
	if !s.active || s.aim != nil && th.process.Lineage != s.aim.Process {
		return probes.Call{}, false
	}
	start := s.phases.inSought()
	if start == nil { // it is about to begin
		return probes.Call{}, true
	}
	name = s.phases.namer.NameLine(th.process.Process, probes.Call{Site: line.Location, Detail: line.Detail, Within: line.Within})
	if s.aim != nil {
		isAims := name.Site == s.aim.Site && (!s.aim.IsLine() || name.Detail == s.aim.Detail)
		if isAims && s.aim.IsLine() && s.aim.Within != "" && line.Work != nil && line.Work() == s.aim.Within {
			return s.aim.Call, true
		}
		return name, name.N < timesListed || isAims
	}
	list := func(name probes.Call) {
		step := s.newStep(th, start, name, probes.SourceLine)
		step.Strand, step.Meets, step.Origin, step.Anchor = line.Strand, line.Meets, line.Origin, line.Anchor
		step.Managed, step.TakesSignals, step.Waits = th.process.guest != nil, line.TakesSignals, line.Waits
		step.Sole = step.Managed && !th.process.Threaded
		s.profile.addLine(step)
	}
	if th.process.start.isOpening {
		return name, name.N < timesListed
	}
	if name.N <= timesListed {
		list(name)
	} else {
		s.laterPasses++
	}
	if !line.Meets || !th.process.Threaded || line.Work == nil || s.laterPasses >= mostLaterPasses {
		return name, name.N < timesListed
	}
	// A ticker may use up a helper's first passes before any request comes to it.
	firstOfKind := name
	firstOfKind.Within, firstOfKind.N = line.Work(), 1
	if name.N > 1 && firstOfKind.Within != "" && !s.passedWithin[firstOfKind] {
		list(firstOfKind)
	}
	s.passedWithin[firstOfKind] = true
	return name, true
}

// work returns the function with which the thread's work begins; see [probes.Call].
func (th *thread) work() string {
	stack, _ := th.stack(true) // what it lacks, it lacks in every trial
	if frame := outermost(stack); frame != (probes.Frame{}) {
		return functionOf(frame)
	}
	return ""
}

func (s *search) newStep(th *thread, start *phaseStart, name probes.Call, class probes.Class) probes.Step {
	return probes.Step{
		Call:   name,
		Class:  class,
		At:     s.phases.now() - start.at,
		Thread: th.id,
		Alone:  len(s.family.threads) == 1,
	}
}

// refinement reads what tells a call from others of its kind.
func (s *search) refinement(c *call) (by naming.Refinement) {
	p := c.thread.process
	if p.Threaded && c.noise && !c.mayBeRealWait() || !p.Threaded && c.class == probes.MinorCall {
		return by
	}
	c.readSocket(s.phases.namer)
	by.Peer = c.peer
	by.Message = c.message
	if p.Threaded && (s.aim == nil || s.aim.Site != probes.Location{}) {
		by.Site, by.Within = c.thread.site(s.aim)
	}
	return by
}

// mayBeRealWait reports whether a call of a kind that runtimes make may be the program's own
// wait. A goroutine waits in the runtime, at a line.
func (c *call) mayBeRealWait() bool {
	switch {
	case c.class != probes.WaitCall, c.name == "futex" && !c.waitsOnFutex():
		return false
	case c.name == "futex", strings.HasSuffix(c.name, "nanosleep"):
		return !c.thread.process.code().isGo
	default:
		return true
	}
}

// site returns where the thread's call is made; see [probes.Call]. An aim with no line takes
// any in its function.
func (th *thread) site(aim *probes.Aim) (site probes.Location, within string) {
	registers, err := stacks.RegistersOf(th.id)
	if err != nil {
		return probes.Location{}, "" // it has died
	}
	code := th.process.code()
	frame := code.Site(registers)
	if frame == (probes.Frame{}) {
		return probes.Location{}, ""
	}
	if frame.Origin != probes.Standard && (aim == nil || aim.Within != "") {
		stack, _ := code.Stack(registers, false) // what it lacks, it lacks in every trial
		within = functionOf(outermost(stack))
	}
	if frame.Line == 0 || aim != nil && aim.Site.Line == 0 {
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
