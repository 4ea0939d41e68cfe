// Package compile says a scenario in the terms of those who act on it: a template for the probe's
// plans, and a model for the judge.
package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const defaultReadyWait = 30 * time.Second

// Scenario is a compiled scenario.
type Scenario struct {
	Template   plan.Template
	Sampling   plan.Sampling
	Model      judge.Model
	ProtoFiles ProtoFiles
	Roots      []HelperRootFS
	Shared     []string // the paths, from target.dir, that both sides take from the working tree
}

// HelperRootFS is files, other than the target's, that some helper runs on.
type HelperRootFS struct {
	Name  string
	Image string // empty for the host's
	Key   string // in the scenario, of the first that asks for that image
}

// HostRootFS is the name of the one with the host's files.
const HostRootFS = "@host"

// Given is what one side knows of a scenario's programs: all of it in a run, and its outline after.
type Given struct {
	Stack   *topology.Topology
	Outline *topology.Outline
}

// ProtoFiles is the path of each .proto file on this machine, by the key of its client.
type ProtoFiles map[string]string

// source is a scenario with its defaults.
type source struct{ *scenarios.Scenario }

// Of compiles a valid scenario that has at most one stopper.
func Of(s *scenarios.Scenario) Scenario { return With(s, Given{}) }

// With is [Of] for one side.
func With(s *scenarios.Scenario, given Given) Scenario {
	filled := source{s.WithDefaults(scenarios.Defaults{})}
	scenario := Scenario{
		Roots:      filled.helperRoots(),
		Shared:     filled.sharedPaths(),
		Template:   filled.template(),
		Sampling:   filled.sampling(),
		ProtoFiles: filled.protoFiles(),
		Model: judge.Model{
			Rules:        rules.Bind(s),
			Evidence:     filled.watched(),
			Signal:       filled.Stop.Signal,
			StopsByFile:  filled.Stop.File != "",
			LongestDelay: time.Duration(filled.Stop.Delay.Max),
			DatedByFork:  filled.Workers.DatedBy == scenarios.ByFork,
			OnTerminal:   filled.Target.TTY,
			Clients:      filled.clients(),
			ServesFor:    filled.drain().Span,
			TrafficStops: filled.Stop.Lag != nil,
			MayBeKilled:  filled.Expect.AllowsKill(),
			StopsHarshly: filled.Stop.Signal == probes.Kill || filled.Stop.Again != nil,
			Finishes:     filled.Finishes(),
			OwnEndings:   filled.ownEndings(),
			Until:        filled.until(),

			Work:           filled.work(),
			Files:          filled.files(),
			Patience:       patienceForIDs,
			ChecksReplaced: filled.Expect.ChecksReplaced(),
		},
	}
	if s.HasPrograms() {
		filled.addStack(&scenario, given)
	}
	return scenario
}

func (s source) addStack(into *Scenario, given Given) {
	outline := given.Outline
	if given.Stack != nil {
		outline = s.Outline(given.Stack)
	}
	if outline == nil {
		return
	}
	first := outline.Member(outline.FocusFirst()[0])
	into.Model.Stack = outline
	into.Model.Signal = first.Signal
	into.Model.StopsHarshly = first.Signal == probes.Kill
	if given.Stack == nil {
		return
	}
	upset := slices.Concat(s.Chaos.Freeze.List(), s.Chaos.Kill.List())
	leaders := slices.DeleteFunc(outline.Leaders(), func(name string) bool { return slices.Contains(upset, name) })
	into.Sampling.Order = &plan.Ordering{Leaders: leaders, Skew: time.Duration(*s.Stop.Skew)}

	t := &into.Template
	t.Outline = outline
	t.Base.Stack = &wire.Stack{Focus: outline.Focus, Freeze: s.Chaos.Freeze.List(), Kill: s.Chaos.Kill.List()}
	t.Base.Steps = s.stackSteps(given.Stack, outline)
	t.PlainStop = t.Base.Steps
	for _, name := range outline.FocusFirst() {
		p := given.Stack.Program(name)
		t.Base.Programs = append(t.Base.Programs, wire.Program{
			Name:         name,
			TTY:          p.TTY,
			PID1:         outline.Member(name).PID1,
			ReadyTimeout: max(defaultReadyWait, p.ReadyWithin, s.readyTimeout()),
			Trace:        wire.Trace{Forks: s.Workers.DatedBy == scenarios.ByFork && name == outline.Focus},
		})
	}
}

func (s source) template() plan.Template {
	base := wire.Plan{
		Network:     s.Target.Network,
		Setup:       s.Target.Setup,
		Clients:     s.clients(),
		Drain:       s.drain(),
		Chaos:       plannedChaos(s.Chaos),
		Watches:     s.watches(),
		Files:       s.files(),
		Restart:     s.restart(),
		Work:        s.work(),
		Leftovers:   s.Expect.Leftovers,
		Check:       s.Expect.Check,
		CheckRootFS: rootfsOf(s.Expect.CheckOn),
	}
	base.MovableFolders = s.Finishes() || base.Files != nil || base.Restart != nil || base.Work != nil
	for i, service := range s.Services {
		planned := wire.Service{Key: wire.ServiceKey(i), Command: service.Command, Build: service.Build, User: service.User}
		planned.RootFS = rootfsOf(service.Files())
		if service.Ready != nil {
			planned.Ready = new(service.Ready.Spec())
		}
		base.Services = append(base.Services, planned)
	}
	t := plan.Template{Base: base, Delay: plannedRange(*s.Stop.Delay), Finishes: s.Finishes()}
	if !s.HasPrograms() {
		t.Base.Programs = []wire.Program{s.program()}
		t.Base.Steps = steps(s.Stop, !s.Expect.AllowsKill())
		t.PlainStop = steps(s.Stop.Plain(), false)
	}
	return t
}

func (s source) readyTimeout() time.Duration {
	return time.Duration(*cmp.Or(s.Expect.ReadyWithin, new(scenarios.Duration(defaultReadyWait))))
}

func (s source) program() wire.Program {
	return wire.Program{
		Command:      s.Target.Command,
		Shell:        wire.Shell{Cwd: s.Target.Cwd},
		TTY:          s.Target.TTY,
		PID1:         *s.Stop.PID1,
		ReadyAtExec:  s.Finishes() && s.Ready == nil,
		ReadyTimeout: s.readyTimeout(),
		Trace:        wire.Trace{Forks: s.Workers.DatedBy == scenarios.ByFork},
	}
}

func (s source) sampling() plan.Sampling {
	sampling := plan.Sampling{Trials: s.Trials, Delay: plannedRange(*s.Stop.Delay)}
	if s.Stop.Again != nil {
		sampling.Again = new(plannedRange(*s.Stop.Again))
	}
	return sampling
}

func plannedChaos(c scenarios.Chaos) wire.Chaos {
	chaos := wire.Chaos{Neighbours: c.CPU, CPUs: c.CPUs}
	if c.Pause != nil {
		chaos.PauseMin = time.Duration(c.Pause.Min)
		chaos.PauseMax = time.Duration(c.Pause.Max)
	}
	return chaos
}

func plannedRange(r scenarios.Range) plan.Range {
	return plan.Range{Min: time.Duration(r.Min), Max: time.Duration(r.Max)}
}

func (s source) watched() (all []judge.Evidence) {
	for _, e := range s.Declared() {
		all = append(all, judge.Evidence{Spec: e.Spec(), Name: e.Name, Key: e.Key})
	}
	return all
}
