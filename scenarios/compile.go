package scenarios

import (
	"time"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/wire"
)

// Compile is for racewindow's own use; no other module can make its argument. It says
// the scenario in the terms of the probe and of the judge.
func (s *Scenario) Compile(into *compiled.Slot) {
	filled := s.WithDefaults(Defaults{})
	compiled.Fill(into, compiled.Scenario{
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
			MayBeKilled:  filled.Expect.allowsKill(),
			StopsHarshly: filled.Stop.Signal == killSignal || filled.Stop.Again != nil,
			Finishes:     filled.finishes(),
			OwnEndings:   filled.ownEndings(),
			Until:        filled.until(),

			ChecksReplaced: filled.Expect.checksReplaced(),
		},
	})
}

// The methods below need a scenario with its defaults.

func (s *Scenario) template() plan.Template {
	base := wire.Plan{
		Network:   s.Target.Network,
		Setup:     s.Target.Setup,
		Programs:  []wire.Program{s.program()},
		Clients:   s.clients(),
		Drain:     s.drain(),
		Steps:     s.Stop.steps(!s.Expect.allowsKill()),
		Chaos:     s.Chaos.planned(),
		Watches:   s.watches(),
		Files:     s.files(),
		Restart:   s.restart(),
		Work:      s.work(),
		Leftovers: s.Expect.Leftovers,
		Check:     s.Expect.Check,
	}
	base.MovableFolders = s.finishes() || base.Files != nil || base.Restart != nil || base.Work != nil
	for i, service := range s.Services {
		planned := wire.Service{Key: serviceKey(i), Command: service.Command, Build: service.Build, User: service.User}
		if service.Ready != nil {
			planned.Ready = new(service.Ready.spec())
		}
		base.Services = append(base.Services, planned)
	}
	return plan.Template{
		Base:      base,
		Delay:     s.Stop.Delay.planned(),
		PlainStop: s.Stop.plain().steps(false),
		Finishes:  s.finishes(),
	}
}

func (s *Scenario) program() wire.Program {
	readyTimeout := defaultReadyWait
	if limit := s.Expect.ReadyWithin; limit != nil {
		readyTimeout = time.Duration(*limit)
	}
	return wire.Program{
		Command:      s.Target.Command,
		Shell:        wire.Shell{Cwd: s.Target.Cwd},
		TTY:          s.Target.TTY,
		PID1:         *s.Stop.PID1,
		ReadyAtExec:  s.finishes() && s.Ready == nil,
		ReadyTimeout: readyTimeout,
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
