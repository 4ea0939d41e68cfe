//go:build linux

// Package clients keeps the programs busy while they are stopped.
//
// A client is a command of the user's, or one that racewindow plays itself. Of the latter,
// package pace says when operations begin, a package for each protocol makes them, link is
// their connections, and ledger places and counts them.
package clients

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/command"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/isolate"
)

// Client is one source of load. Its methods are called from the box's first
// thread, in the order given here.
type Client interface {
	// Check finds what would keep it from starting, without starting it.
	Check() error
	// Start is called when the programs are ready.
	Start() error
	// Problem says why it has not done its job up to now, if it has not.
	Problem() string
	// Hooking is called just before a hook that comes before the first request to stop.
	Hooking()
	// Stopping is called just before the first request to stop.
	Stopping()
	// Stopped gives the span within which that went out.
	Stopped(probes.Span)
	// Finish ends it, and records what it saw. It is called when the programs are
	// gone, whether or not it was started.
	// If the context has ended, so has the trial, and nothing is waited for.
	Finish(context.Context, *probes.Trial)
}

// Trial is what the clients may ask of the trial that they run in, from any thread.
type Trial interface {
	Now() time.Duration
	Epoch() time.Duration
	// TargetGone reports whether the target can run no more code of its own.
	TargetGone() bool
	// Mark and Note are the observer's, and are only for threads of the box.
	Mark() probes.Place
	Note(name probes.Name, text string, place probes.Place)
}

// All is the clients of one trial, used as one. It belongs to the box's first thread.
type All struct {
	clients []Client
	setting pace.Setting
	lookout *lookout
	stopped bool
	// accepting are the ledgers of those whose served requests count as accepted.
	accepting []*ledger.Ledger
}

// shared is the trial as the clients that racewindow plays see it.
type shared struct {
	Trial
	lookout *lookout
	lastID  atomic.Int64
}

func (s *shared) NextID() int                       { return int(s.lastID.Add(1)) }
func (s *shared) Saw(name probes.Name, text string) { s.lookout.saw(name, text) }

// New returns the clients that a plan asks for. Even with an error, the caller closes them.
func New(plan wire.Plan, box *isolate.Box, helpers *helper.Group, trial Trial) (*All, error) {
	all := &All{lookout: newLookout(plan.Drain, box, trial)}
	all.setting = pace.Setting{Dialer: box, Trial: &shared{Trial: trial, lookout: all.lookout}, Drain: plan.Drain}
	if plan.Inquiry != nil || slices.ContainsFunc(plan.Clients, func(c wire.Client) bool { return c.Calls != nil }) {
		all.setting.Kernel = link.OpenKernel()
	}
	for _, spec := range plan.Clients {
		switch {
		case spec.Calls != nil:
			client, err := pace.New(spec, all.setting)
			if err != nil {
				return all, err
			}
			all.clients = append(all.clients, client)
			all.lookout.add(client)
			if countsAsAccepted(plan, *spec.Calls) {
				client.Ledger.KeepServed()
				all.accepting = append(all.accepting, client.Ledger)
			}
		case len(spec.Command) > 0:
			all.clients = append(all.clients, command.New(spec, helpers, trial))
		default:
			return all, errors.New("a client of the plan is empty")
		}
	}
	return all, nil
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

// Setting returns what it takes to make further clients.
func (all *All) Setting() pace.Setting { return all.setting }

// Close frees what they share.
func (all *All) Close() {
	if all.setting.Kernel != nil {
		all.setting.Kernel.Close()
	}
}

// Check returns the first error of [Client.Check].
func (all *All) Check() error { return all.untilError(Client.Check) }

// Start starts the clients in turn, until one fails.
func (all *All) Start() error {
	all.lookout.start()
	return all.untilError(Client.Start)
}

func (all *All) untilError(do func(Client) error) error {
	for _, client := range all.clients {
		if err := do(client); err != nil {
			return err
		}
	}
	return nil
}

// Problem returns the first problem of any client.
func (all *All) Problem() string {
	for _, client := range all.clients {
		if problem := client.Problem(); problem != "" {
			return problem
		}
	}
	return ""
}

// Hooking tells every client that a hook is about to run.
func (all *All) Hooking() {
	if all.stopped {
		return
	}
	for _, client := range all.clients {
		client.Hooking()
	}
}

// Stopping tells every client of the trial's first request to stop.
func (all *All) Stopping() {
	if all.stopped {
		return
	}
	all.lookout.stopping()
	for _, client := range all.clients {
		client.Stopping()
	}
}

// Stopped tells them within which span that went out.
func (all *All) Stopped(stop probes.Span) {
	if all.stopped {
		return
	}
	all.stopped = true
	for _, client := range all.clients {
		client.Stopped(stop)
	}
	all.lookout.stopped(stop.From)
}

// Finish finishes every client.
func (all *All) Finish(ctx context.Context, trial *probes.Trial) {
	all.lookout.stopLooking(trial)
	for _, client := range all.clients {
		client.Finish(ctx, trial)
	}
	all.lookout.end()
	sumUp(trial)
}

// sumUp fills in the fields that count the operations of all clients together.
func sumUp(trial *probes.Trial) {
	for _, client := range trial.Clients {
		if trial.Earlier == nil {
			trial.Earlier = map[int]int{}
		}
		for _, tally := range client.Tallies {
			if tally.Timing != probes.Earlier {
				trial.Requests = append(trial.Requests, probes.Requests{
					InFlight: tally.Timing == probes.InFlight,
					Answer:   tally.Answer,
					Status:   tally.Status,
					Count:    tally.Count,
					First:    tally.First,
					Last:     tally.Last,
				})
			} else if tally.Status != 0 {
				trial.Earlier[tally.Status] += tally.Count
			}
		}
	}
}
