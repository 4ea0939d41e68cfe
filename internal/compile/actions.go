package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says what is done to the programs: their start, their stop, and a restart.

const (
	defaultReadyWait = 30 * time.Second
	// longestFreeHook bounds a hook that its stopper would wait for without end.
	longestFreeHook = 30 * time.Second
	// The kubelet counts in whole seconds, and gives a hook at least one.
	kubeletUnit = time.Second
	// headStart is about how long the kubelet takes to see that a sidecar runs, and start the next container.
	headStart = time.Second
)

// programs is a scenario with the programs of one side.
type programs struct {
	source
	whole   *topology.Topology
	outline *topology.Outline
}

// declared returns the zero Program for a lone target, of which the scenario alone tells.
func (p programs) declared(name string) *topology.Program {
	return cmp.Or(p.whole.Program(name), &topology.Program{})
}

// phase puts together what each program does in one of its lives. A new replica has no part in it.
func (p programs) phase(life int, actionsOf func(topology.Member) []wire.Action) wire.Phase {
	return slices.DeleteFunc(p.phaseOfAll(life, actionsOf), func(a wire.Action) bool { return p.outline.Member(a.Program).IsNew() })
}

func (p programs) phaseOfAll(life int, actionsOf func(topology.Member) []wire.Action) (phase wire.Phase) {
	for _, name := range p.outline.FocusFirst() {
		for _, action := range actionsOf(p.outline.Member(name)) {
			action.Program = name
			action.Life = life
			phase = append(phase, action)
		}
	}
	return phase
}

// launches has each program launched once those that it waits for have got far enough.
func (p programs) launches(life int, launchOf func(topology.Member) wire.Launch) wire.Phase {
	return p.phase(life, func(m topology.Member) []wire.Action {
		return append(awaiting(p.waitsToLaunch(p.declared(m.Name))...), wire.Action{Launch: new(launchOf(m))})
	})
}

// awaiting leaves out the waits for nothing.
func awaiting(waits ...wire.Await) (actions []wire.Action) {
	for _, wait := range waits {
		if len(wait.Programs) > 0 || wait.Then > 0 {
			actions = append(actions, wire.Action{Await: &wait})
		}
	}
	return actions
}

// waitsToLaunch is for others to be ready, except that the kubelet waits only until they have started.
func (p programs) waitsToLaunch(program *topology.Program) []wire.Await {
	if p.whole.Origin != topology.Kubernetes {
		return []wire.Await{{Programs: program.AwaitedAtStart(), Until: wire.Ready}}
	}
	unprobed := slices.DeleteFunc(slices.Clone(program.StartsAfter), func(name string) bool {
		return !p.declared(name).Sidecar || len(p.declared(name).Probes) > 0
	})
	return []wire.Await{
		{Programs: program.StartsAfter, Until: wire.Started},
		{Programs: unprobed, Until: wire.Ready, Limit: headStart},
		{Programs: program.Needs, Until: wire.Ready},
	}
}

func (p programs) launchOf(m topology.Member) wire.Launch {
	timeout := time.Duration(*cmp.Or(p.Expect.ReadyWithin, new(scenarios.Duration(defaultReadyWait))))
	if !p.outline.IsLone() { // a failure to get ready would end the run, and break no rule
		timeout = max(timeout, defaultReadyWait, p.declared(m.Name).ReadyWithin)
	}
	return wire.Launch{
		ReadyAtExec:  p.Finishes() && p.Ready == nil || p.mustComplete(m) && len(p.declared(m.Name).Probes) == 0 && !p.saysReady(m),
		ReadyTimeout: timeout,
		Trace:        wire.Trace{Forks: p.Workers.DatedBy == scenarios.ByFork && m.Name == p.outline.Focus},
	}
}

// restart launches all programs again, waits for them to recover, and stops them plainly.
func (p programs) restart() []wire.Phase {
	const life = 1
	if p.Restart == nil {
		return nil
	}
	within, until := time.Duration(*p.Restart.Within), p.Restart.Until
	wait := wire.Action{
		Program: p.outline.Lead().Name,
		Life:    life,
		Recover: &wire.Recover{Within: within, Finishes: p.Finishes(), Quiet: quietAfterRestart},
	}
	if until != nil && !p.outline.Member(until.Of).Finishes {
		wait.Program = cmp.Or(until.Of, wait.Program)
	} else if until == nil {
		wait.Recover.Watch = time.Duration(*cmp.Or(p.Restart.Watch, new(scenarios.Duration)))
		wait.Recover.MostLost, wait.Recover.MostDoubled = p.Expect.Lost, p.mostDoubled()
	}
	// For a lone target, to go idle is a sign of life only if there is no better one.
	atExec := p.outline.IsLone() && p.Ready == nil && (p.Finishes() || until != nil)
	launch := func(topology.Member) wire.Launch { return wire.Launch{ReadyAtExec: atExec, ReadyTimeout: within} }
	return []wire.Phase{p.launches(life, launch), {wait}, p.plainStop(life)}
}

func (p programs) stop() wire.Phase {
	return p.phase(0, func(m topology.Member) []wire.Action {
		if p.isHarmed(m.Name) {
			return nil
		}
		return p.stopOf(m, !p.Expect.AllowsKill())
	})
}

// plainStop is the stop as it is when nothing goes wrong: with no KILL before the grace is over.
func (p programs) plainStop(life int) wire.Phase {
	return p.phase(life, func(m topology.Member) []wire.Action {
		if life == 0 && p.isHarmed(m.Name) {
			return nil
		}
		return p.plainStopOf(m)
	})
}

func (p programs) plainStopOf(m topology.Member) []wire.Action {
	if stopper := topology.Stoppers[p.outline.Stopper]; m.Signal == probes.Kill {
		m.Signal = cmp.Or(p.declared(m.Name).Signal, stopper.Signal, "TERM")
		if m.To != probes.ToChildren {
			m.To = cmp.Or(stopper.To, probes.ToProcess)
		}
	}
	return p.stopOf(m, false)
}

// stopOf returns the stop of one program: its hooks, the wait for its turn, its signals and the KILL.
func (p programs) stopOf(m topology.Member, killIsFault bool) []wire.Action {
	if m.Finishes {
		return nil
	}
	stopper := topology.Stoppers[p.outline.Stopper]
	hooks := p.hooksOf(m, stopper)
	var waits []wire.Action
	// Not only the next before it: that one may have ended long ago, or be frozen.
	if before := p.outline.Before(m.Name); len(before) > 0 {
		wait := &wire.Await{Programs: before, Until: wire.Done}
		if stopper.SharesGrace {
			wait.InGrace, wait.Limit, wait.Unit = true, m.Grace, kubeletUnit
		}
		waits = []wire.Action{{Await: wait}}
	}
	actions := slices.Concat(waits, hooks)
	if stopper.SharesGrace {
		actions = slices.Concat(hooks, waits)
	}

	if m.Signal == probes.Kill && m.To == probes.ToChildren { // no wrapper stands in the way of KILL
		m.To = probes.ToAll
	}
	ask := &wire.Ask{Signal: m.Signal, To: m.To, File: m.File, Command: m.Command, Grace: m.Grace}
	ask.AgainSignal, ask.AgainTo = cmp.Or(p.Stop.AgainSignal, m.Signal), m.To
	if p.Stop.AgainSignal == probes.Kill { // as when a grace runs out
		ask.AgainTo = probes.ToAll
	}
	if len(hooks) > 0 || !p.outline.IsLone() {
		ask.Least = stopper.Least
	}
	actions = append(actions, wire.Action{Ask: ask})
	for _, signal := range stopper.Then {
		signal.To = m.To
		actions = append(actions, wire.Action{Signal: &signal})
	}
	kill := &wire.Kill{Settle: m.Settle, Look: killIsFault}
	if p.Reload != nil && m.Name == p.outline.Lead().Name && m.Settle > 0 { // the old processes may be draining
		kill.Settle = max(m.Settle, m.Grace)
	}
	if stopper.WaitsForSurvivors(m.To) {
		kill.Survivors = slices.Concat([]probes.Signal{cmp.Or(m.Signal, stopper.Signal)}, stopper.Survivors)
	}
	return append(actions, wire.Action{Kill: kill})
}

func (p programs) hooksOf(m topology.Member, stopper topology.Stopper) (hooks []wire.Action) {
	hook := wire.Hook{Limit: m.Grace, Free: stopper.HookHasOwnGrace}
	if stopper.HookHasNoLimit {
		hook = wire.Hook{Limit: max(m.Grace, longestFreeHook), Free: true}
	}
	hook.MustEnd = stopper.AbortsOnHook
	if hook.Script = p.Stop.PreStop; hook.Script != "" {
		return []wire.Action{{Hook: &hook}}
	}
	if stopper.SharesGrace {
		hook.Limit, hook.Unit = max(hook.Limit, kubeletUnit), kubeletUnit
	}
	for _, handler := range p.declared(m.Name).PreStop {
		hook.Handler = &handler
		hooks = append(hooks, wire.Action{Hook: new(hook)})
	}
	return hooks
}
