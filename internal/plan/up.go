package plan

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file plans for programs that do not say when they are up.

// lookAtStop is how long a stop is waited for, where it only has to show whether a program is up.
const lookAtStop = 500 * time.Millisecond

// Ups has, by their names, how programs are once they are up.
type Ups map[string]wire.Up

// Undeclared lists the programs that have no evidence and no probe to show when they are up.
func (t Template) Undeclared() (names []string) {
	for _, p := range t.Base.Programs {
		showsReady := slices.ContainsFunc(t.Base.Watches, func(w wire.Watch) bool { return w.Name == probes.Ready && w.Program == p.Name })
		launch := find(t.Base.Start, p.Name, isLaunch) // a new replica has none there
		if !showsReady && len(p.Probes) == 0 && !p.Finishes && !t.Finishes && launch >= 0 && !t.Base.Start[launch].Launch.ReadyAtExec {
			names = append(names, p.Name)
		}
	}
	return names
}

// WithUps returns the template with programs that are waited for until they are so, in every life.
func (t Template) WithUps(ups Ups) Template {
	t = t.clone()
	t.Base.Aftermath = clonePhases(t.Base.Aftermath)
	for _, action := range slices.Concat(t.Base.Start, t.Stop, slices.Concat(t.Base.Aftermath...)) {
		if action.Launch != nil {
			action.Launch.Up = ups[t.Outline.Copies(t.Outline.Declared(action.Program))[0].Name]
		}
	}
	return t
}

// StoppedWhenUp returns a trial with no load, no chaos and no hook, and with a plain stop as soon as all are ready.
func (t Template) StoppedWhenUp() Trial {
	t = t.clone()
	t.Stop = slices.DeleteFunc(clonePhase(t.PlainStop), func(a wire.Action) bool { return a.Hook != nil })
	t.limitGrace(lookAtStop)
	t.lookAtNoHang()
	for _, action := range t.Stop {
		if action.Kill != nil {
			action.Kill.Settle = min(action.Kill.Settle, lookAtStop)
		}
	}
	t.skipAftermath()
	t.Base.Clients, t.Base.Drain, t.Base.Chaos = nil, wire.Drain{}, wire.Chaos{}
	t.leadLaunch().Trace = wire.Trace{}
	t.Base.Loaded = []wire.Phase{t.Stop}
	return Trial{Params: probes.Params{Purpose: probes.Watched}, Plan: t.Base}
}

// WatchingStart is [Template.StoppedWhenUp], with the start of those programs watched to its end first.
func (t Template) WatchingStart(watch wire.WatchStart) Trial {
	t = t.clone()
	var watches wire.Phase
	for _, name := range t.Undeclared() {
		watches = append(watches, wire.Action{Program: name, WatchStart: &watch})
	}
	if t.Outline.IsLone() {
		t.leadLaunch().ReadyAtExec = true // it may never go idle
	}
	trial := t.StoppedWhenUp()
	trial.Plan.Loaded = slices.Insert(trial.Plan.Loaded, 0, watches)
	return trial
}
