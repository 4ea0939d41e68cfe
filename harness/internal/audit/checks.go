package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file has the checks that stop at random times.

// The most trials of a step. A slow program has fewer.
const (
	manyTrials = 20
	fewTrials  = 5
)

const waitsForCure = "this cannot be told until the faults above are mended"

// stop is made again as long as a cure lets the signal get further, since that can bring out the next fault.
func (p *planner) stop(ctx context.Context) error {
	if err := p.Turn(ctx, p.plain()); err != nil {
		return err
	}
	if p.record.Finishes = p.Session().RunTime > 0; p.record.Finishes {
		p.given.Target.Finishes = new(true)
		if stop := p.given.Stop; len(stop.As) == 0 && stop.Signal == "" && stop.File+stop.Command == "" {
			p.given.Stop.As = scenarios.Stoppers{"ctrl-c"}
		}
	}
	for isCured := true; isCured; {
		s := p.plain()
		if !p.record.Finishes {
			s.Stop.Delay = cmp.Or(s.Stop.Delay, between(0, 100*time.Millisecond))
		}
		// The order of several programs has its own check.
		if s.HasPrograms() {
			s.Stop.Skew = new(scenarios.Duration(0))
		}
		step := Step{Step: store.Step{Check: store.CheckStop}, Scenario: s, Trials: manyTrials, Time: p.share / 2}
		run, further, err := p.make(ctx, step)
		if run == nil || err != nil {
			return err
		}
		failsAlone := slices.ContainsFunc(run.NotCovered, func(g gap.Gap) bool { return g.Code == gap.FailsAlone })
		if p.stopped, isCured = run, further; run.Trials == run.Inconclusive || failsAlone {
			return ErrNeverUp
		}
	}
	return nil
}

// order gives each program one turn to go first.
func (p *planner) order(ctx context.Context) error {
	outline := p.Session().Model.Outline
	if len(outline.Stopped()) < 2 {
		return p.needless(store.CheckOrder, "there is one program")
	}
	round := len(outline.Leaders()) + 1
	step := Step{Step: store.Step{Check: store.CheckOrder}, Scenario: p.loaded(), Trials: 3 * round, Least: max(1, round-1)}
	step.Ignored = []scenarios.Rule{"dropped_requests", "cut_streams", "load_exit"} // which drain judges, in the right order
	run, _, err := p.make(ctx, step)
	if run != nil && len(run.Uses) == 0 && run.Verdict == scenarios.Held {
		last := &p.record.Steps[len(p.record.Steps)-1]
		last.Irrelevance = "no program was seen to use another"
	}
	return err
}

func (p *planner) drain(ctx context.Context) error {
	hasLoad := len(p.load()) > 0 || p.asksMore()
	if hasLoad {
		if err := p.drainLoad(ctx); err != nil {
			return err
		}
	}
	s := p.plain()
	s.Load = p.given.Load
	guessedRules := p.withMarkers(s)
	speaker := slices.IndexFunc(p.guessed.Ports, func(port wire.Port) bool { return port.Speaks != "" })
	switch {
	case guessedRules != nil && p.given.Workers.Start == nil:
		s.Stop.Delay = cmp.Or(s.Stop.Delay, between(0, max(p.guessed.FewJobs, 100*time.Millisecond)))
		step := store.Step{Check: store.CheckDrain, IsExtra: true, Guessed: guessedRules, Advised: []scenarios.Rule{"late_starts"}}
		return p.run(ctx, Step{Step: step, Scenario: s, Trials: 2 * manyTrials, Least: 3})
	case hasLoad:
		return nil
	case p.guessed.problem != "":
		return p.hindered(store.Step{Check: store.CheckDrain}, p.guessed.problem)
	case speaker >= 0:
		return p.hindered(store.Step{Check: store.CheckDrain},
			p.guessed.Ports[speaker].Speaks+" served nothing that is safe to ask; give a request with --load URL")
	case p.record.Finishes:
		return p.needless(store.CheckDrain, "it ends by itself, and serves no port")
	}
	ports := "it serves no port"
	isOwn := func(port wire.Port) bool { return slices.Contains(p.Session().Own(), port.Program) }
	if i := slices.IndexFunc(p.guessed.Ports, isOwn); i >= 0 {
		ports = fmt.Sprintf("port %d speaks neither HTTP nor gRPC, so it needs a client of yours, under load.command", p.guessed.Ports[i].Number)
	}
	return p.needless(store.CheckDrain, ports+". No job was checked, as none showed its start and its end; if it has jobs, see workers in the manual")
}

func (p *planner) drainLoad(ctx context.Context) error {
	s := p.whole()
	if len(p.hung) > 0 && p.hasRequests() && s.Expect.KeepsServing == nil { // or its KILL would drop what came meanwhile
		s.Stop.Lag = cmp.Or(s.Stop.Lag, new(scenarios.Duration(0)))
	}
	run, _, err := p.make(ctx, Step{Step: store.Step{Check: store.CheckDrain}, Scenario: s, Trials: manyTrials, Least: 2})
	if p.drained = run; run == nil || err != nil || len(p.hung) > 0 || run.Violated > 0 {
		return err
	}
	return p.holdAnswers(ctx, run)
}

func (p *planner) hasRequests() bool {
	return slices.ContainsFunc(p.load(), func(t scenarios.Traffic) bool { return t.HTTP+t.GRPC != "" })
}

func (p *planner) idleClients(ctx context.Context) error {
	var clients []scenarios.Traffic
	for _, client := range p.load() {
		if client.HTTP+client.GRPC == "" {
			continue
		}
		client.Command, client.Image, client.Host = nil, "", false
		client.Idle, client.Concurrency, client.Rate, client.OnlyIdle = 1, 2, 0, false
		if client.HTTP != "" && client.Connections != scenarios.HTTP2 {
			client.Connections = scenarios.KeepAlive
		}
		clients = append(clients, client)
	}
	step := Step{Step: store.Step{Check: store.CheckIdleClients}, Scenario: p.plain(), Trials: 2 * fewTrials, Time: p.share / 2}
	switch {
	case len(clients) == 0:
		return p.needless(store.CheckIdleClients, "it is sent no requests")
	case p.hung[""], p.hung[p.loadedProgram()]:
		return p.hindered(step.Step, waitsForCure)
	}
	step.Scenario.Load, step.Scenario.Expect.DroppedRequests = traffic(clients), p.given.Expect.DroppedRequests
	// An idle client must have had its one answer, even from a server that takes them in turn.
	settled := 100*time.Millisecond + 3*p.latency()
	step.Scenario.Stop.Delay = between(settled, settled+100*time.Millisecond)
	return p.run(ctx, step)
}

// latency returns the longest usual one of any client, as the runs so far have shown it.
func (p *planner) latency() (longest time.Duration) {
	for _, run := range p.runs {
		for _, client := range cmp.Or(run.Requests, &analysis.Requests{}).Clients {
			if client.Before != nil {
				longest = max(longest, time.Duration(client.Before.Median*float64(time.Millisecond)))
			}
		}
	}
	return longest
}

// loadedProgram returns the one that the first client calls.
func (p *planner) loadedProgram() string {
	for _, run := range p.runs {
		if run.Requests == nil {
			continue
		}
		if t := p.FirstTrial(run); t != nil && len(t.Clients) > 0 {
			return t.Clients[0].Program
		}
	}
	return ""
}

func (p *planner) restart(ctx context.Context) error {
	restarted := func(s *scenarios.Scenario, when string) Step {
		s.Restart = cmp.Or(p.given.Restart, &scenarios.Restart{})
		return Step{Step: store.Step{Check: store.CheckRestart, When: when}, Scenario: s, Trials: 2, Time: p.share / 2}
	}
	afterStop := restarted(p.loaded(), store.AfterStop)
	afterStop.Ignored = []scenarios.Rule{"dropped_requests", "cut_streams", "load_exit"}
	afterKill := restarted(p.killed(p.loaded()), "after KILL")
	if p.record.Finishes { // KILL leaves it no way to clear up, and its user can
		afterStop.Trials, afterKill.Trials, afterKill.IsAdvice = manyTrials, manyTrials, true
	}
	afterKill.Advised = []scenarios.Rule{"intact"}
	if err := p.run(ctx, afterStop); err != nil {
		return err
	}
	return p.run(ctx, afterKill)
}

// killed has a scenario stop every program by KILL, and leaves it only the rules that can then be kept.
func (p *planner) killed(s *scenarios.Scenario) *scenarios.Scenario {
	s.Stop.File, s.Stop.Command, s.Stop.PreStop = "", "", ""
	for _, name := range p.Session().Model.Outline.Stopped() {
		edit(s, name, func(stop *scenarios.ProgramStop) {
			if name != "" && stop.Signal+probes.Signal(stop.File+stop.Command) != "" {
				stop.Signal, stop.File, stop.Command = probes.Kill, "", ""
			}
		})
	}
	s.Stop.Signal = probes.Kill
	s.Expect = scenarios.Expect{Intact: s.Expect.Intact}
	return s
}

// startUp stops the programs that no other waits for, anywhere from their launch until they are up.
func (p *planner) startUp(ctx context.Context) error {
	const leastWait = 500 * time.Millisecond // a start with less sleep in it only loads the program
	step := Step{Step: store.Step{Check: store.CheckStartUp, Loading: map[string]time.Duration{}}, Scenario: p.plain(), Trials: manyTrials, Time: p.share / 2}
	step.Ignored = []scenarios.Rule{"stopped_in_use", "leftovers"}
	first, session := p.FirstTrial(p.stopped), p.Session()
	if p.record.Finishes || first == nil {
		return p.needless(store.CheckStartUp, "it ends by itself, so stop covers all of its run")
	}
	var longest time.Duration
	isHidden := false
	for _, name := range session.Own() {
		ready, _ := first.FirstOf(name, 0, probes.Ready)
		took := ready.At - first.Life(name, 0).Launched
		if isHidden = isHidden || p.hung[name] || p.wrapped[name]; p.hung[name] || p.wrapped[name] || session.IsAwaited(name) {
			continue
		}
		longest = max(longest, took, time.Millisecond)
		if asleep := session.Up(name).Asleep; asleep >= leastWait {
			step.Loading[name], step.Least = max(0, took-asleep), 3
		}
		if atOnce := (&scenarios.Evidence{Exec: "."}); name == "" {
			step.Scenario.Ready = atOnce
		} else {
			editProgram(step.Scenario, name, func(p *scenarios.Program) { p.Ready = atOnce })
		}
	}
	switch {
	case longest == 0 && isHidden:
		return p.hindered(step.Step, waitsForCure)
	case longest == 0:
		return p.needless(store.CheckStartUp, "other programs wait for each of its own to start")
	}
	step.Scenario.Stop.Delay = between(0, longest.Round(time.Millisecond))
	if step.Scenario.HasPrograms() {
		step.Scenario.Stop.Skew = new(scenarios.Duration(0))
	}
	return p.run(ctx, step)
}

// secondSignal lets a program end in any way, as many take a second signal for an order to give up.
func (p *planner) secondSignal(ctx context.Context) error {
	step := Step{Step: store.Step{Check: store.CheckSecondSignal, When: "after a second signal", IsAdvice: true}, Scenario: p.plain(), Trials: 2 * fewTrials, Time: p.share / 3}
	step.Ignored = []scenarios.Rule{"exit", "stopped_in_use"}
	outline := p.Session().Model.Outline
	switch {
	case len(p.hung) > 0:
		return p.hindered(step.Step, waitsForCure)
	case !outline.IsLone() || outline.Lead().Signal == "" || topology.Stoppers[outline.Stopper].PID1:
		return p.needless(store.CheckSecondSignal, "its stopper sends one signal")
	case !p.record.Finishes && len(p.stopped.Exhibits.WithoutHandler) > 0:
		return p.needless(store.CheckSecondSignal, "the first signal ends it at once")
	}
	longest := time.Millisecond
	for _, row := range p.stopped.Exhibits.Rows {
		longest = max(longest, min(time.Second, *cmp.Or(row.Exit, new(time.Duration))))
	}
	step.Scenario.Stop.Again = between(0, longest.Round(100*time.Microsecond))
	return p.run(ctx, step)
}

// dependency freezes the programs that are used and use no other, such as a database.
func (p *planner) dependency(ctx context.Context) error {
	var users, used []string
	for _, run := range p.runs {
		for _, use := range run.Uses {
			users, used = append(users, use.From), append(used, use.To)
		}
	}
	used = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(used))), func(name string) bool { return slices.Contains(users, name) })
	if len(used) == 0 {
		return p.needless(store.CheckDependency, "no program was seen to use another")
	}
	s := p.loaded()
	s.Chaos.Freeze, s.Stop.Skew, s.Stop.Aim = new(scenarios.Names(used)), new(scenarios.Duration(0)), ""
	s.Expect.DroppedRequests, s.Expect.CutStreams, s.Expect.LoadExit = nil, nil, nil
	step := store.Step{Check: store.CheckDependency, When: "with " + words.All(used) + " hung", IsAdvice: true}
	if grace := p.Session().Template.Grace(); p.Left() < 2*grace {
		return p.hindered(step, "the budget had no room for a whole grace; raise --budget")
	}
	return p.run(ctx, Step{Step: step, Scenario: s, Trials: 1})
}

func hasTested(run *reports.Summary, rule scenarios.Rule) bool {
	return slices.ContainsFunc(run.Rules, func(r analysis.RuleResult) bool { return r.Rule == rule && r.Tested > 0 })
}
