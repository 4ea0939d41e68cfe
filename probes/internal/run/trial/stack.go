//go:build linux

package trial

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/actions"
	"github.com/racewindow/racewindow/probes/internal/run/startup"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/watch/capture"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file runs a trial of several programs, and puts their records together.

func addresses(plan wire.Plan) (all []netip.Addr) {
	for _, p := range plan.Programs {
		if address := p.Member.Address; address.IsValid() && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

func (t *trial) sharedNetworks() (shared []*isolate.Network) {
	for _, p := range t.programs {
		if p.SharesNetwork() && !slices.Contains(shared, p.Network()) {
			shared = append(shared, p.Network())
		}
	}
	return shared
}

// driveStack is [trial.drive] for a stack.
func (t *trial) driveStack(ctx context.Context, witnesses *witnesses, result *wire.Result) error {
	whole := t.Observer.NextLife("")
	t.whole = whole
	t.tap.Start(t.Observer.Date())
	if err := t.openDoors(); err != nil {
		return err
	}
	witnesses.startPoll()
	if err := startup.Start(ctx, t.Sandbox, t.programs); err != nil {
		return err
	}
	if err := t.leadClients(ctx, result); err != nil {
		return err
	}
	whole.Note(probes.Ready, "all programs")
	if err := t.clients.Start(); err != nil {
		return err
	}
	return actions.TakeAll(ctx, t.Plan.Steps, actions.Stack{
		Stack:    *t.Plan.Stack,
		Sandbox:  t.Sandbox,
		Programs: t.programs,
		LoadOf:   func(program string) actions.Load { return t.clients.Of(program) },
		Beginning: func() {
			t.tap.Begin()
			t.clients.Beginning()
		},
	})
}

// recordUses comes once the events are in the record, and still have their plain names.
func (t *trial) recordUses(record *probes.Trial) {
	if t.tap == nil {
		return
	}
	cast := capture.Cast{Strangers: t.Plan.RunsHelpers()}
	for _, p := range t.programs {
		life := p.Life()
		party := capture.Party{
			Name:    p.Name(),
			Address: p.Member().Address,
			Hops:    p.Hops(),
			Tagged:  life.IsTagged(),
			TCP:     life.Listeners().TCP,
			UDP:     life.Listeners().UDP,
		}
		for _, e := range record.Events {
			switch {
			case e.Program != p.Name():
			case e.Name == probes.Exited:
				party.Exited = e.At
				party.Stopping = cmp.Or(party.Stopping, e.At)
			case e.Name == probes.Stopped:
				party.Stopping = cmp.Or(party.Stopping, e.At)
			}
		}
		cast.Parties = append(cast.Parties, party)
	}
	t.tap.Close(cast, record)
}

// ofALife are the events that each program has for itself.
var ofALife = []probes.Name{
	probes.Ready, probes.Relaunched, probes.PreStop, probes.Stopped, probes.Again, probes.Killed,
	probes.Exited, probes.Survivors,
}

// sumUp gives each program's events their full names, and the trial as a whole those of a lone
// target: the focus's or, with none, the first hook, signal and kill, and the last exit.
func sumUp(record *probes.Trial, focus string) {
	wasSignalled := func(e probes.Event) bool { return e.Program == focus && e.Name == probes.Stopped }
	if !slices.ContainsFunc(record.Events, wasSignalled) {
		focus = ""
	}
	own := map[probes.Name]probes.Event{}
	for i, e := range record.Events {
		if e.Program == "" || !slices.Contains(ofALife, e.Name) {
			continue
		}
		record.Events[i].Name = e.Name.Of(e.Program)
		_, known := own[e.Name]
		inFocus := focus == "" || e.Program == focus
		byChaos := e.Name == probes.Exited && recordOf(record, e.Program).Course == probes.FrozenByChaos
		if inFocus && !byChaos && (!known || e.Name == probes.Exited) {
			own[e.Name] = e
		}
	}
	for _, name := range []probes.Name{probes.PreStop, probes.Stopped, probes.Again, probes.Killed, probes.Exited} {
		if e, happened := own[name]; happened {
			record.Events = append(record.Events, e)
		}
	}
	slices.SortStableFunc(record.Events, func(a, b probes.Event) int { return cmp.Compare(a.Seq, b.Seq) })

	first := recordOf(record, cmp.Or(focus, own[probes.Killed].Program, own[probes.Exited].Program))
	record.Target = first.AtSignal
	record.AtKill = first.AtKill
	record.Exit = first.Exit
}

func recordOf(t *probes.Trial, name string) probes.Program {
	if i := slices.IndexFunc(t.Programs, func(p probes.Program) bool { return p.Name == name }); i >= 0 {
		return t.Programs[i]
	}
	return probes.Program{}
}
