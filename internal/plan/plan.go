// Package plan is the one place where the probe's plans are made.
//
// A [Template] is what all trials of one side share. Each of its methods
// returns the plan for one kind of trial: it says when the stop comes, what is
// traced, and which waits are cut short. Nothing else edits a plan.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const (
	// shutdownAfter is how long the target runs, in its own time, before the signal whose
	// shutdown is swept.
	shutdownAfter = 10 * time.Millisecond
	// idleWait is how long a program with no ready has to go idle before its shutdown is swept.
	idleWait = 5 * time.Second
	// lastChance is how much of its own time a program gets, once a point is overdue.
	lastChance = 20 * time.Millisecond
)

// Template is what all trials of one side share. It is a value: no method
// changes it, so it is safe for concurrent use.
type Template struct {
	// Base has the target as its first program. Its steps are the stopper's, and
	// do not yet say when the stop comes.
	Base wire.Plan
	// Delay is the range of times from ready to the stop.
	Delay Range
	// PlainStop is the stopper's steps with no KILL before the grace is over.
	PlainStop []wire.Step

	// Outline is nil for a lone target. In a stack, the first program stands for the target.
	Outline *topology.Outline

	Finishes bool          // the target ends by itself
	RunTime  time.Duration // after so long, if that was measured
}

// Range is all times from Min to Max.
type Range struct{ Min, Max time.Duration }

// Trial is a plan, with the params under which what it shows is stored.
type Trial struct {
	Params probes.Params
	Plan   wire.Plan
}

// Holding is how calls are held until what they make is watched.
type Holding struct {
	Folders       bool // every new folder is, and not only those that are missing at the launch
	NoInterceptor bool // by ptrace
	// Untagged holds no connections, and so may leave open which program of a stack made one.
	Untagged bool
}

// With returns the trial with that holding.
func (t Trial) With(holding Holding) Trial {
	t.Plan.Programs = slices.Clone(t.Plan.Programs)
	for i := range t.Plan.Programs {
		t.Plan.Programs[i].Trace.Folders = holding.Folders
		t.Plan.Programs[i].Trace.NoInterceptor = holding.NoInterceptor
		t.Plan.Programs[i].Trace.Untagged = holding.Untagged
	}
	return t
}

// Machine is what a plan owes to the place where it runs, and not to the scenario.
type Machine struct {
	Dir     string // where the target's files appear; empty for none
	Env     []string
	Secrets map[string]string
	Clients []wire.Client // the scenario's, with their variables filled in
	// ServiceEnvs is the variables of each service.
	ServiceEnvs [][]string

	ImageCommand []string // ENTRYPOINT and CMD, for a target with no command
	ImageWorkdir string

	// Stack is the programs of one, by their names, but for what the template has of each.
	Stack map[string]Placed
}

// Placed is where and how a program of a stack runs.
type Placed struct {
	Command []string
	Shell   wire.Shell
	Member  *wire.Member
	Base    string // where the relative paths of its evidence start
}

// On returns the template as it runs on a machine.
func (t Template) On(m Machine) Template {
	t = t.clone()
	if t.Outline == nil {
		t.placeTarget(m)
	} else {
		t.placeStack(m)
	}
	t.Base.Secrets = m.Secrets
	t.Base.Services = slices.Clone(t.Base.Services)
	for i, env := range m.ServiceEnvs {
		t.Base.Services[i].Env = env
	}
	return t.withCalls(m.Clients)
}

func (t *Template) placeStack(m Machine) {
	t.Base.Shell = wire.Shell{Cwd: m.Dir, Env: m.Env}
	for i := range t.Base.Programs {
		p := &t.Base.Programs[i]
		placed := m.Stack[p.Name]
		p.Command = placed.Command
		p.Shell = placed.Shell
		p.Member = placed.Member
	}
	t.Base.Watches = slices.Clone(t.Base.Watches)
	for i, w := range t.Base.Watches {
		t.Base.Watches[i].Base = m.Stack[w.Program].Base
	}
}

func (t *Template) placeTarget(m Machine) {
	target := &t.Base.Programs[0]
	cwd := m.Dir
	if len(target.Command) == 0 {
		target.Command = m.ImageCommand
		cwd = cmp.Or(m.ImageWorkdir, m.Dir, "/")
	}
	if asked := target.Shell.Cwd; asked != "" {
		cwd = paths.From(cmp.Or(m.Dir, cwd), asked)
	}
	target.Shell = wire.Shell{Cwd: cwd, Env: m.Env}
	t.Base.Shell = target.Shell
}

// Target returns the program under test or, of a stack, the first.
func (t Template) Target() wire.Program { return t.Base.Programs[0] }

// Build returns the request that builds the target in the folder dir.
func (t Template) Build(script, dir string) wire.Build {
	return wire.Build{
		Key:     "target.build",
		Script:  script,
		Shell:   wire.Shell{Cwd: dir, Env: t.Base.Shell.Env},
		Secrets: t.Base.Secrets,
	}
}

// Timed returns a trial whose stop comes after the params' delay.
func (t Template) Timed(params probes.Params) Trial { return t.Exactly(params, false) }

// Aimed returns a trial that acts at the point of the params' aim.
func (t Template) Aimed(params probes.Params) Trial {
	t, params.Delay = t.inPhase(params.Aim.Phase)
	return t.Exactly(params, false)
}

// Listing is what a profile lists.
type Listing struct {
	Phase probes.Phase
	Calls bool
	Lines bool
	// Limit, if not 0, is the longest that the phase is listed for.
	Limit time.Duration
}

// Profile returns a trial that lists the steps of a phase.
func (t Template) Profile(l Listing) Trial {
	params := probes.Params{Purpose: probes.Profile, Phase: l.Phase}
	t, params.Delay = t.inPhase(l.Phase)
	if l.Limit > 0 && l.Phase == probes.Shutdown {
		t.limitGrace(l.Limit)
	}
	t.Base.Programs[0].Trace.NoCalls = !l.Calls
	t.Base.Programs[0].Trace.Lines = l.Lines
	t.skipAftermath()
	t.lookAtNoHang()
	trial := t.Exactly(params, false)
	for _, step := range trial.Plan.Steps {
		if step.Point != nil { // it was made for this trial
			step.Point.Limit = l.Limit
			step.Point.ToEnd = t.SpansRun()
		}
	}
	return trial
}

// Control returns an untraced trial of a sweep, whose stop comes at no point.
func (t Template) Control(delay time.Duration) Trial {
	t, _ = t.inPhase(probes.Shutdown)
	return t.Exactly(probes.Params{Purpose: probes.Control, Delay: delay}, false)
}

// Diagnosis says how a trial is to differ so that it shows what the target does.
type Diagnosis struct {
	Delay       time.Duration
	ReadyLimit  time.Duration // the longest wait for ready; 0 keeps the scenario's
	GraceLimit  time.Duration // likewise, for the grace
	ReadyAtExec bool
	Forks       bool // record who wrote each start marker
	Terminal    bool // give the target one, on which it does not buffer its lines
}

// Diagnostic returns a trial that records the target's activity, and that no
// statistic counts.
func (t Template) Diagnostic(d Diagnosis) Trial {
	return t.changedBy(d).Exactly(probes.Params{Purpose: probes.Diagnose, Delay: d.Delay}, true)
}

// Pair returns two diagnostic trials that differ only in that the second has a terminal.
func (t Template) Pair(d Diagnosis) []Trial {
	onPipe := t.changedBy(d).Exactly(probes.Params{Purpose: probes.OnPipe, Delay: d.Delay}, true)
	d.Terminal = true
	return []Trial{onPipe, t.changedBy(d).Exactly(probes.Params{Purpose: probes.OnTerminal, Delay: d.Delay}, true)}
}

// Settled returns an untraced trial with no load, whose delay counts from when the target
// first goes idle.
func (t Template) Settled(d Diagnosis) Trial {
	t = t.changedBy(d)
	t.Base.Watches = nil
	t.Base.Clients = nil
	t.Base.Drain = wire.Drain{}
	t.Base.Steps = t.Base.Steps[t.askIndex():]
	t.Base.Programs[0].Trace.Forks = false
	return t.Exactly(probes.Params{Purpose: probes.Settled, Delay: d.Delay}, false)
}

func (t Template) changedBy(d Diagnosis) Template {
	t = t.clone()
	target := &t.Base.Programs[0]
	target.ReadyAtExec = target.ReadyAtExec || d.ReadyAtExec
	for i, p := range t.Base.Programs {
		t.Base.Programs[i].TTY = p.TTY || d.Terminal
	}
	target.Trace.Forks = target.Trace.Forks || d.Forks
	if d.ReadyLimit > 0 {
		target.ReadyTimeout = min(target.ReadyTimeout, d.ReadyLimit)
	}
	if d.GraceLimit > 0 {
		t.limitGrace(d.GraceLimit)
	}
	t.skipAftermath()
	t.lookAtNoHang()
	return t
}

// Exactly returns the trial that the params describes, with nothing else changed.
// With activity, it also records what the target does.
func (t Template) Exactly(params probes.Params, activity bool) Trial {
	t = t.clone()
	t.Base.Chaos.Seed = params.Seed
	target := &t.Base.Programs[0]
	for i := range t.Base.Programs {
		t.Base.Programs[i].Trace.Activity = activity
	}
	target.Trace.Profile = params.Phase
	target.Trace.Aim = params.Aim
	target.Trace.Changes = params.Aim != nil && t.Base.Files != nil

	if params.Aim != nil || params.Phase != "" {
		t.Base.Drain.Listed = min(t.Base.Drain.Listed, listedAtPoints)
	}
	if params.Order != nil {
		t.lean(*params.Order)
	}
	if params.Again != nil {
		t.repeatSignal(*params.Again)
	}
	if params.Aim != nil {
		t.allowFor(longestPause(*params.Aim))
	}
	switch {
	case params.Aim != nil && params.Aim.Phase == probes.Running:
		t.stopAtPoint(wire.Point{Within: params.Aim.Wait, Own: lastChance})
	case params.Phase == probes.Running:
		t.stopAtPoint(wire.Point{Own: params.Delay})
	case params.Aim != nil, params.Phase == probes.Shutdown:
		own := min(params.Delay, shutdownAfter)
		t.stopAfter(wire.Wait{Delay: params.Delay - own, Own: own})
	default:
		t.stopAfter(wire.Wait{Delay: params.Delay})
	}
	return Trial{Params: params, Plan: t.Base}
}

// longestPause returns for how long the tracer may keep a thread at the aim's point.
func longestPause(aim probes.Aim) time.Duration {
	if aim.IsLine() && aim.Hold > 0 {
		return aim.Hold + wire.LongestWitnessWait
	}
	return aim.Hold
}

// inPhase returns the template and the delay of a trial that acts in, or profiles, a phase.
func (t Template) inPhase(phase probes.Phase) (Template, time.Duration) {
	t = t.clone()
	target := &t.Base.Programs[0]
	showsReady := slices.ContainsFunc(t.Base.Watches, func(w wire.Watch) bool {
		return w.Name == probes.Ready && w.Program == target.Name
	})
	showsReady = showsReady || t.Outline != nil // the others need it to be up
	if phase == probes.Running {
		target.ReadyAtExec = !showsReady // so that start-up is swept too
		return t, t.Delay.Max
	}
	if t.Finishes && !showsReady { // half-way, it is past its start-up if it ever is
		return t, (t.Delay.Min + t.Delay.Max) / 2
	}
	if t.Finishes {
		return t, min(t.Delay.Min+shutdownAfter, (t.Delay.Min+t.Delay.Max)/2)
	}
	if !showsReady {
		// A target that never goes idle has no settled moment to be stopped at.
		target.ReadyTimeout = t.Delay.Max + idleWait
	}
	return t, min(t.Delay.Min+shutdownAfter, t.Delay.Max)
}

// clone returns a template whose programs and list of steps can be changed.
// What a step points to is still shared, and is replaced rather than written to.
func (t Template) clone() Template {
	t.Base.Programs = slices.Clone(t.Base.Programs)
	t.Base.Steps = slices.Clone(t.Base.Steps)
	return t
}
