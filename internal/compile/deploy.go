package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says what a reload, a rollout and a Job come to.

const (
	// latestBeginning allows for a program that looks only every five seconds whether it is to reload.
	latestBeginning = 6 * time.Second
	// betweenWorkers is the longest that a master is taken to pause between the starts of two.
	betweenWorkers = 300 * time.Millisecond
	// recreating is about the least that Docker takes from one container's exit to the start of the next.
	recreating = 50 * time.Millisecond
	// swarmDrain is how long a swarm waits between taking a task out of its service and signalling it.
	swarmDrain = 2 * time.Second
	// After a rollout the clients must be served again within servedAgain, and then go on for afterRollout.
	servedAgain  = 10 * time.Second
	afterRollout = 100 * time.Millisecond
	afterChange  = time.Second // in its place, if the version is another
	longestJob   = 2 * time.Minute
	// idleServer is how long a container of a Job may listen with nothing to do, once another has finished.
	idleServer = 10 * time.Second
)

// withDeploy puts the deploy, if there is one, in the place of a template's stop.
func (p programs) withDeploy(t plan.Template) plan.Template {
	if p.outline.Deploy == "" {
		return t
	}
	t.Deploy = &plan.Deploy{Kind: p.outline.Deploy, RunsOn: p.RunsOn(), Stop: t.Stop, Closing: p.closing()}
	lead := p.outline.Lead()
	switch p.outline.Deploy {
	case probes.Reload:
		t.Base.Start = append(t.Base.Start, wire.Action{Program: lead.Name, Settle: &wire.Settle{Quiet: betweenWorkers}})
		t.Stop, t.Then = p.reload(lead), t.Stop
		if p.Reload.InterruptedBy == "" {
			t.Then = nil
		} else if t.Deploy.Latest = time.Duration(p.Stop.Again.Max); p.RunsOn() {
			t.Then = p.reload(lead)
		}
	case probes.Rollout:
		t.Stop = p.phaseOfAll(0, p.replace)
		t.Then = wire.Phase{{Program: lead.Name, Serve: &wire.Serve{Within: servedAgain, Watch: afterRollout}}}
		if p.Rollout.To != "" {
			t.Then[0].Serve.Watch = afterChange
		}
	case probes.Job:
		t.Stop, t.Then = p.phase(0, p.complete), t.Stop
	}
	return t
}

func (p programs) reload(m topology.Member) wire.Phase {
	follow := &wire.Follow{Watch: time.Duration(*p.Reload.Watch), Within: m.Grace}
	if p.Reload.Until == nil {
		follow.Begins = latestBeginning
	}
	return wire.Phase{
		{Program: m.Name, Reload: &wire.Reload{Signal: p.Reload.Signal, Command: p.Reload.Command, IsInterrupted: p.Reload.InterruptedBy != ""}},
		{Program: m.Name, Follow: follow},
	}
}

// closing stops the programs that may hold back, until then, what a rule is to judge. A stop that
// nothing depends on is left out, and so is not judged.
func (p programs) closing() wire.Closing {
	needsAll := p.Workers.Done != nil || p.files() != nil || len(p.Expect.Leftovers) > 0
	return wire.Closing{IfOwed: !needsAll, Actions: p.phaseOfAll(0, func(m topology.Member) []wire.Action {
		if needsAll || m.IsNew() || p.Reload != nil && m.Name == p.outline.Lead().Name {
			return p.plainStopOf(m)
		}
		return nil
	})}
}

// copies names the programs of a workload's old or new replicas, from one number up to another.
func (p programs) copies(w topology.Workload, isNew bool, from, to int) (names []string) {
	for _, m := range p.outline.Members {
		if r := m.Replica; r != nil && r.Workload == w.Name && r.New == isNew && from <= r.Number && r.Number <= to {
			names = append(names, m.Name)
		}
	}
	return names
}

// replace returns what a rollout does to one program. With a surge of S and U unavailable, new
// replica k starts once old replica k-S is out of the way, and old replica j stops once new replica
// j-U is available.
func (p programs) replace(m topology.Member) []wire.Action {
	if m.Replica == nil {
		return nil
	}
	w := *p.outline.WorkloadOf(m)
	earlier := wire.Await{Until: wire.Done}
	for _, other := range p.outline.Workloads {
		if slices.Contains(w.After, other.Name) {
			earlier.Programs = append(earlier.Programs, p.copies(other, true, 0, other.Replicas)...)
		}
	}
	switch {
	case m.IsNew():
		return slices.Concat(awaiting(earlier), p.bringIn(m, w))
	case m.Finishes || m.Replica.Number >= w.Replicas-w.Kept:
		return nil
	}
	return slices.Concat(awaiting(earlier), p.takeOut(m, w))
}

func (p programs) bringIn(m topology.Member, w topology.Workload) []wire.Action {
	surge, _ := w.Fences()
	number := m.Replica.Number
	room := wire.Await{Programs: p.copies(w, false, number-surge, number-surge), Until: wire.Routed}
	if w.WaitsForExit() {
		room.Until = wire.Done
	}
	if w.Strategy == topology.Recreate {
		room.Programs = p.copies(w, false, 0, w.Replicas)
	}
	launch := p.launchOf(m)
	launch.FirstProbe = p.declared(m.Name).FirstProbe
	launch.ReadyAtExec = p.isReadyAtLaunch(m)
	launching := append(awaiting(p.waitsToLaunch(p.declared(m.Name))...), wire.Action{Launch: &launch})
	route := []wire.Action{{Route: &wire.Route{}}}
	available := awaiting(wire.Await{Then: w.MinReady})
	if w.Strategy == topology.StopFirst { // nothing keeps traffic from it while it starts
		room.Then = recreating
		return slices.Concat(awaiting(room), route, launching, available)
	}
	podReady := wire.Await{Programs: p.copies(w, true, number, number), Until: wire.Ready}
	return slices.Concat(awaiting(room), launching, awaiting(podReady), route, available)
}

// isReadyAtLaunch reports whether the controller of a new replica has no way to tell that it is not.
func (p programs) isReadyAtLaunch(m topology.Member) bool {
	w := p.outline.WorkloadOf(m)
	return m.IsNew() && !m.HasProbe && !m.Finishes && w.Strategy != topology.StopFirst
}

func (p programs) takeOut(m topology.Member, w topology.Workload) []wire.Action {
	_, unavailable := w.Fences()
	number := m.Replica.Number
	actions := awaiting(wire.Await{Programs: p.copies(w, true, 0, number-unavailable), Until: wire.Done})
	actions = append(actions, wire.Action{Route: &wire.Route{Lag: w.Lag, UntilGone: w.Strategy == topology.StopFirst}})
	if w.Strategy == topology.StartFirst {
		actions = append(actions, awaiting(wire.Await{Then: swarmDrain})...)
	}
	for _, action := range p.stopOf(m, !p.Expect.AllowsKill()) {
		if wait := action.Await; wait != nil { // only the containers of its own pod stop with it
			wait.Programs = slices.DeleteFunc(wait.Programs, func(name string) bool { return !p.outline.Member(name).Replica.IsWith(m.Replica) })
			if len(wait.Programs) == 0 {
				continue
			}
		}
		actions = append(actions, action)
	}
	return actions
}

// mustComplete reports whether a program is an ordinary container of a Job. What the scenario adds is none.
func (p programs) mustComplete(m topology.Member) bool {
	return p.outline.Deploy == probes.Job && !m.Sidecar && !m.Finishes && topology.WorkloadOf(p.whole.Workloads, m.Name) != nil
}

func (p programs) complete(m topology.Member) []wire.Action {
	if !p.mustComplete(m) {
		return nil
	}
	wait := &wire.Complete{Within: longestJob, Idle: m.Grace, IdleIfListens: min(m.Grace, idleServer)}
	if p.Stop.Grace != nil {
		wait.IdleIfListens = m.Grace
	}
	for _, other := range p.outline.Members {
		if isOrdinary := !other.Sidecar && other.MayFinish; isOrdinary && other.Name != m.Name {
			wait.Others = append(wait.Others, other.Name)
		}
	}
	return []wire.Action{{Complete: wait}}
}

func (p programs) saysReady(m topology.Member) bool {
	return slices.ContainsFunc(p.Programs, func(given scenarios.Program) bool { return given.Name == m.Declared() && given.Ready != nil })
}

// ownWatches gives each replica the watches of its program. Its files are watched only once, as they may be shared.
func (p programs) ownWatches() (all []wire.Watch) {
	for _, w := range p.watches() {
		copies := p.outline.Copies(w.Program)
		if !p.whole.Rolled || len(copies) == 0 {
			all = append(all, w)
			continue
		}
		for i, m := range copies {
			w.Program = m.Name
			// A controller goes by the file alone.
			isUnheeded := m.IsNew() && m.Place.File != "" && p.outline.WorkloadOf(m).Strategy != topology.StopFirst
			if w.Name == probes.Ready && !isUnheeded || w.Name != probes.Ready && (i == 0 || w.Evidence.Path == "") {
				all = append(all, w)
			}
		}
	}
	if p.Reload != nil && p.Reload.Until != nil {
		all = append(all, wire.Watch{Name: probes.Reloaded, Program: cmp.Or(p.Reload.Until.Of, p.outline.Lead().Name), Evidence: p.Reload.Until.Spec()})
	}
	return all
}
