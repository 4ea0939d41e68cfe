//go:build linux

// Package clients keeps the programs busy while they are stopped.
//
// A client is a command of the user's, or one that racewindow plays itself. Of the latter,
// package pace says when operations begin, a package for each protocol makes them, link is
// their connections, and ledger places and counts them.
package clients

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/command"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
)

// Client is one source of load. Its methods are called from the sandbox's first
// thread, in the order given here.
type Client interface {
	// Check finds what would keep it from starting, without starting it.
	Check() error
	// Start is called when the programs are ready.
	Start() error
	// Problem says why it has not done its job up to now, if it has not.
	Problem() string
	// Finish ends it, and records what it saw. It is called when the programs are
	// gone, whether or not it was started.
	// If the context has ended, so has the trial, and nothing is waited for.
	Finish(context.Context, *probes.Trial)
}

// Trial is what the clients may ask of the trial that they run in, from any thread.
type Trial interface {
	Now() time.Duration
	Epoch() time.Duration
	// These are the observer's, and are only for threads of the sandbox.
	CatchUp() int
	Mark() probes.Place
	Note(name probes.Name, text string, place probes.Place)
}

// All is the clients of one trial. It belongs to the sandbox's first thread.
type All struct {
	plan    wire.Plan
	sandbox *isolate.Sandbox
	trial   Trial
	clients []Client // as in the plan; one that racewindow plays is nil until it is led somewhere
	groups  []*Group
	// accepting are the ledgers of those whose served requests count as accepted.
	accepting []*ledger.Ledger

	// Any goroutine may use these.
	lastID   atomic.Int64
	diverted atomic.Int64 // from when on no connection is made; 0 for never
}

// New returns the clients that a plan asks for. The caller closes them.
func New(plan wire.Plan, sandbox *isolate.Sandbox, helpers *helper.Group, trial Trial) *All {
	all := &All{plan: plan, sandbox: sandbox, trial: trial, clients: make([]Client, len(plan.Clients))}
	for i, spec := range plan.Clients {
		if spec.Calls == nil {
			all.clients[i] = command.New(spec, helpers, trial)
		}
	}
	return all
}

// Lead makes a client that racewindow plays, by its place in the plan, and has it call a backend.
func (all *All) Lead(place int, backend Backend) error {
	group, err := all.groupOf(backend)
	if err != nil {
		return err
	}
	spec := all.plan.Clients[place]
	client, err := pace.New(spec, all.settingFor(group, backend))
	if err != nil {
		return err
	}
	all.clients[place] = client
	group.clients = append(group.clients, client)
	group.monitor.add(client)
	if countsAsAccepted(all.plan, *spec.Calls) {
		client.Ledger.KeepServed()
		all.accepting = append(all.accepting, client.Ledger)
	}
	return nil
}

// Setting returns what it takes to make further clients of a backend.
func (all *All) Setting(backend Backend) (pace.Setting, error) {
	group, err := all.groupOf(backend)
	return all.settingFor(group, backend), err
}

// countsAsAccepted leaves out a client whose ids the server is not told, unless that is all of them.
func countsAsAccepted(plan wire.Plan, calls wire.Calls) bool {
	carriesID := func(c wire.Client) bool { return c.Calls != nil && c.Calls.CarriesID() }
	isWanted := plan.Check != "" || plan.Work != nil
	return isWanted && (calls.CarriesID() || !slices.ContainsFunc(plan.Clients, carriesID))
}

// Served returns the requests that count as accepted, by their ids. The clients must have finished.
func (all *All) Served() (served []ledger.Served) {
	for _, account := range all.accepting {
		served = append(served, account.Served()...)
	}
	slices.SortFunc(served, func(a, b ledger.Served) int { return a.ID - b.ID })
	return served
}

// Close frees what they share.
func (all *All) Close() {
	for _, group := range all.groups {
		group.kernel.Close()
	}
}

func (all *All) made() []Client {
	return slices.DeleteFunc(slices.Clone(all.clients), func(c Client) bool { return c == nil })
}

// Check returns the first error of [Client.Check].
func (all *All) Check() error { return all.untilError(Client.Check) }

// Start starts the clients in turn, until one fails.
func (all *All) Start() error {
	for _, group := range all.groups {
		group.monitor.start()
	}
	return all.untilError(Client.Start)
}

// AwaitServed follows [All.Start]. It waits until each client that racewindow plays has been served
// once, and returns when the last of them was; with none, 0. The wait is bounded.
func (all *All) AwaitServed(ctx context.Context) (at time.Duration) {
	for _, group := range all.groups {
		for _, client := range group.clients {
			at = max(at, client.AwaitServed(ctx))
		}
	}
	return at
}

func (all *All) untilError(do func(Client) error) error {
	for _, client := range all.made() {
		if err := do(client); err != nil {
			return err
		}
	}
	return nil
}

// Problem returns the first problem of any client.
func (all *All) Problem() string {
	for _, client := range all.made() {
		if problem := client.Problem(); problem != "" {
			return problem
		}
	}
	return ""
}

// Beginning tells the clients that the stop is about to begin, with a program that tells its own.
// For those that lead to a service, that is the signal.
func (all *All) Beginning(program string) {
	for _, group := range all.groups {
		if group != all.Of(program) {
			group.Hooking()
		}
		if group.backend.IsService {
			group.Stopping()
			group.Stopped(probes.Span{From: all.trial.Now(), To: all.trial.Now()})
		}
	}
}

// Deploying tells every client that a deploy is about to begin. It returns what to call once that has, with the span in which.
func (all *All) Deploying() (begun func(probes.Span)) {
	for _, group := range all.groups {
		group.Stopping()
	}
	return func(span probes.Span) {
		for _, group := range all.groups {
			group.Stopped(span)
		}
	}
}

// StoppingReplica has the clients note which requests are in hand. Those that call no replica themselves
// do so only if the deploy has a gap. Any thread may call it.
func (all *All) StoppingReplica(hasGap bool) {
	for _, group := range all.groups {
		for _, client := range group.clients {
			if group.backend.Replicas != nil {
				client.Ledger.NoteStages()
			} else if hasGap {
				client.Ledger.NotePassedOn()
			}
		}
	}
}

// AwaitServedAgain waits until each client that racewindow plays is served once more, or the context ends.
func (all *All) AwaitServedAgain(ctx context.Context) {
	since := all.trial.Now()
	for _, group := range all.groups {
		for _, client := range group.clients {
			client.Ledger.AwaitServedAgain(ctx, since)
		}
	}
}

// Finish finishes every client.
func (all *All) Finish(ctx context.Context, trial *probes.Trial) {
	for _, group := range all.groups {
		group.monitor.stopLooking(trial)
		for _, client := range group.clients {
			client.Gone()
		}
	}
	for _, client := range all.made() {
		client.Finish(ctx, trial)
	}
	for _, group := range all.groups {
		group.monitor.end()
	}
}
