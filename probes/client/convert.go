package client

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
)

// This file says the released types in those of the wire.

func workspaceOf(w probes.Workspace) wire.Workspace {
	workspace := wire.Workspace{Image: w.Image, Dir: w.Dir, User: w.User, Groups: w.Groups}
	for _, mount := range w.Mounts {
		workspace.Mounts = append(workspace.Mounts, wire.Mount{Source: mount.Source, Link: mount.Link, Path: mount.Path})
	}
	return workspace
}

func templateOf(p probes.Plan) plan.Template {
	shell := wire.Shell{Cwd: p.Cwd, Env: p.Env}
	base := wire.Plan{
		Network: p.Network,
		Secrets: p.Secrets,
		Shell:   shell,
		Setup:   p.Setup,
		Programs: []wire.Program{{
			Command:      p.Command,
			Shell:        shell,
			TTY:          p.TTY,
			PID1:         p.Stop.PID1,
			ReadyAtExec:  p.ReadyAtExec,
			ReadyTimeout: p.ReadyTimeout,
			Trace:        wire.Trace{Folders: p.HoldFolders, Forks: p.FollowForks, NoGate: true},
		}},
		Clients: clientsOf(p.Load),
		Steps:   stepsOf(p.Stop),
		Chaos: wire.Chaos{
			Neighbours: p.Chaos.Neighbours,
			CPUs:       p.Chaos.CPUs,
			PauseMin:   p.Chaos.PauseMin,
			PauseMax:   p.Chaos.PauseMax,
		},
		Leftovers: p.Leftovers,
		Check:     p.Check,
	}
	for i, service := range p.Services {
		converted := wire.Service{Key: fmt.Sprintf("services.%d", i), Command: service.Command}
		if service.Ready != nil {
			converted.Ready = new(evidenceOf(*service.Ready))
		}
		base.Services = append(base.Services, converted)
	}
	for _, w := range p.Watches {
		base.Watches = append(base.Watches, wire.Watch{Name: w.Name, Evidence: evidenceOf(w)})
	}
	return plan.Template{Base: base}
}

func evidenceOf(w probes.Watch) evidence.Spec {
	return evidence.Spec{
		Kind:    evidence.Name(w.Kind),
		Path:    w.Path,
		Pattern: w.Regexp,
		Address: w.Address,
		Status:  w.Status,
	}
}

func clientsOf(load probes.Load) (clients []wire.Client) {
	if load.URL != "" {
		calls := &wire.Calls{Protocol: probes.ProtocolHTTP, URL: load.URL, Reuse: wire.NewEach, Workers: load.Concurrency}
		clients = append(clients, wire.Client{Key: "load", Calls: calls})
	}
	if len(load.Command) > 0 {
		clients = append(clients, wire.Client{Key: "load", Command: load.Command})
	}
	return clients
}

func stepsOf(stop probes.Stop) (steps []wire.Step) {
	if stop.PreStop != "" {
		steps = append(steps, wire.Step{Hook: &wire.Hook{Script: stop.PreStop, Limit: stop.Grace}})
	}
	steps = append(steps, wire.Step{Ask: &wire.Ask{
		Signal:  stop.Signal,
		To:      stop.To,
		File:    stop.File,
		Command: stop.Command,
		Grace:   stop.Grace,
		Least:   stop.Least,
	}})
	sooner := func(a, b probes.FollowUp) int { return cmp.Compare(a.After, b.After) }
	for _, next := range slices.SortedStableFunc(slices.Values(stop.Then), sooner) {
		signal := &wire.Signal{Signal: next.Signal, To: stop.To, After: next.After}
		steps = append(steps, wire.Step{Signal: signal})
	}
	return append(steps, wire.Step{Kill: &wire.Kill{Settle: stop.Settle}})
}
