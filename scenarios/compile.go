package scenarios

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes/wire"
)

// Compile is for racewindow's own use; no other module can make its argument. It says
// the scenario in the terms of the probe and of the judge.
func (s *Scenario) Compile(into *compiled.Slot) {
	filled := s.WithDefaults(Defaults{})
	scenario := compiled.Scenario{
		Roots:      filled.helperRoots(),
		Shared:     filled.sharedPaths(),
		Template:   filled.template(),
		Sampling:   filled.sampling(),
		ProtoFiles: filled.protoFiles(),
		Model: judge.Model{
			Rules:        bindRules(s, filled),
			Evidence:     filled.evidence(),
			Signal:       filled.Stop.Signal,
			StopsByFile:  filled.Stop.File != "",
			LongestDelay: time.Duration(filled.Stop.Delay.Max),
			DatedByFork:  filled.Workers.DatedBy == ByFork,
			OnTerminal:   filled.Target.TTY,
			Clients:      filled.clients(),
			ServesFor:    filled.drain().Span,
			TrafficStops: filled.Stop.Lag != nil,
			MayBeKilled:  filled.Expect.allowsKill(),
			StopsHarshly: filled.Stop.Signal == killSignal || filled.Stop.Again != nil,
			Finishes:     filled.finishes(),
			OwnEndings:   filled.ownEndings(),
			Until:        filled.until(),

			ChecksReplaced: filled.Expect.checksReplaced(),
		},
	}
	if s.isStack() {
		scenario.ReadStack = s.readStack
		filled.addStack(&scenario, compiled.GivenIn(into))
	}
	compiled.Fill(into, scenario)
}

// The methods below need a scenario with its defaults.

func (s *Scenario) addStack(into *compiled.Scenario, given compiled.Given) {
	outline := given.Outline
	if given.Stack != nil {
		outline = s.outline(given.Stack)
	}
	if outline == nil {
		return
	}
	first := outline.Member(outline.FocusFirst()[0])
	into.Model.Stack = outline
	into.Model.Signal = first.Signal
	into.Model.StopsHarshly = first.Signal == killSignal
	if given.Stack == nil {
		return
	}
	upset := slices.Concat(s.Chaos.Freeze.list(), s.Chaos.Kill.list())
	leaders := slices.DeleteFunc(outline.Leaders(), func(name string) bool { return slices.Contains(upset, name) })
	into.Sampling.Order = &plan.Ordering{Leaders: leaders, Skew: time.Duration(*s.Stop.Skew)}

	t := &into.Template
	t.Outline = outline
	t.Base.Stack = &wire.Stack{Focus: outline.Focus, Freeze: s.Chaos.Freeze.list(), Kill: s.Chaos.Kill.list()}
	t.Base.Steps = s.stackSteps(given.Stack, outline)
	t.PlainStop = t.Base.Steps
	for _, name := range outline.FocusFirst() {
		p := given.Stack.Program(name)
		t.Base.Programs = append(t.Base.Programs, wire.Program{
			Name:         name,
			TTY:          p.TTY,
			PID1:         outline.Member(name).PID1,
			ReadyTimeout: max(defaultReadyWait, p.ReadyWithin, s.readyTimeout()),
			Trace:        wire.Trace{Forks: s.Workers.DatedBy == ByFork && name == outline.Focus},
		})
	}
}

func (s *Scenario) template() plan.Template {
	base := wire.Plan{
		Network:     s.Target.Network,
		Setup:       s.Target.Setup,
		Clients:     s.clients(),
		Drain:       s.drain(),
		Chaos:       s.Chaos.planned(),
		Watches:     s.watches(),
		Files:       s.files(),
		Restart:     s.restart(),
		Work:        s.work(),
		Leftovers:   s.Expect.Leftovers,
		Check:       s.Expect.Check,
		CheckRootFS: s.Expect.CheckOn.rootfs(),
	}
	base.MovableFolders = s.finishes() || base.Files != nil || base.Restart != nil || base.Work != nil
	for i, service := range s.Services {
		planned := wire.Service{Key: serviceKey(i), Command: service.Command, Build: service.Build, User: service.User}
		planned.RootFS = service.files().rootfs()
		if service.Ready != nil {
			planned.Ready = new(service.Ready.spec())
		}
		base.Services = append(base.Services, planned)
	}
	t := plan.Template{Base: base, Delay: s.Stop.Delay.planned(), Finishes: s.finishes()}
	if !s.isStack() {
		t.Base.Programs = []wire.Program{s.program()}
		t.Base.Steps = s.Stop.steps(!s.Expect.allowsKill())
		t.PlainStop = s.Stop.plain().steps(false)
	}
	return t
}

func (s *Scenario) readyTimeout() time.Duration {
	return time.Duration(*cmp.Or(s.Expect.ReadyWithin, new(Duration(defaultReadyWait))))
}

func (s *Scenario) program() wire.Program {
	return wire.Program{
		Command:      s.Target.Command,
		Shell:        wire.Shell{Cwd: s.Target.Cwd},
		TTY:          s.Target.TTY,
		PID1:         *s.Stop.PID1,
		ReadyAtExec:  s.finishes() && s.Ready == nil,
		ReadyTimeout: s.readyTimeout(),
		Trace:        wire.Trace{Forks: s.Workers.DatedBy == ByFork},
	}
}

func (s *Scenario) sampling() plan.Sampling {
	sampling := plan.Sampling{Trials: s.Trials, Delay: s.Stop.Delay.planned()}
	if s.Stop.Again != nil {
		sampling.Again = new(s.Stop.Again.planned())
	}
	return sampling
}

func (c Chaos) planned() wire.Chaos {
	chaos := wire.Chaos{Neighbours: c.CPU, CPUs: c.CPUs}
	if c.Pause != nil {
		chaos.PauseMin = time.Duration(c.Pause.Min)
		chaos.PauseMax = time.Duration(c.Pause.Max)
	}
	return chaos
}

func (r Range) planned() plan.Range {
	return plan.Range{Min: time.Duration(r.Min), Max: time.Duration(r.Max)}
}
