//go:build linux

package trial

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
)

// restart takes the plan's aftermath, if the first lives were stopped or have finished. It is given
// how those ended, and returns how the trial does.
func (t *trial) restart(ctx context.Context, record *probes.Trial, ending error) error {
	var halt *program.Halt
	hasFinished := errors.As(ending, &halt) && halt.Ending == probes.Finished
	if len(t.Plan.Aftermath) == 0 || ending != nil && !hasFinished {
		return ending
	}
	defer t.runner.EndLives()
	if err := t.renewNetworks(); err != nil {
		return err
	}
	served := t.clients.Served() // what a second life accepts, it has until its own stop to keep
	t.runner.Account = func(ctx context.Context) (*probes.Work, error) { return t.work.SoFar(ctx, t.Observer.Events(), served) }
	t.runner.LoadAgain = func(ctx context.Context, span time.Duration) (*probes.Unserved, error) {
		if unserved, err := t.callAgain(ctx, record.Clients); unserved != nil || err != nil {
			return unserved, err
		}
		return t.runAgain(ctx, record.Helpers, span)
	}
	err := t.runner.Take(ctx, t.Now(), t.Plan.Aftermath...)
	if hasFinished && (err == nil || errors.As(err, &halt)) {
		return ending
	}
	return err
}

// callAgain has each client that a first life served call the second. It returns the first that is not served.
func (t *trial) callAgain(ctx context.Context, first []probes.Client) (*probes.Unserved, error) {
	for _, client := range first {
		place := slices.IndexFunc(t.Plan.Clients, func(c wire.Client) bool { return c.Key == client.Key && c.Calls != nil })
		called := slices.IndexFunc(t.programs, func(p *program.Program) bool { return p.Name == client.Program })
		if client.FirstServed == 0 || called < 0 { // it leads to a service
			continue
		}
		address, err := url.Parse(strings.ReplaceAll(t.Plan.Clients[place].Calls.URL, wire.IDMark, "1"))
		if err != nil {
			return nil, err
		}
		var d destination
		if t.lone() == nil {
			d, _ = t.destinationOf(address)
		}
		switch fate, err := t.clients.CallAgain(ctx, place, t.backendAt(d, t.programs[called]), client); {
		case err != nil:
			return nil, err
		case fate != nil:
			return &probes.Unserved{Key: client.Key, Program: client.Program, Fate: *fate}, nil
		}
	}
	return nil, nil
}

// runAgain runs each command of the load that lasted until the stop, until it goes on for a span or
// ends well. Where work is counted it runs none, as a command would hand out the same ids again.
func (t *trial) runAgain(ctx context.Context, first []probes.Helper, span time.Duration) (*probes.Unserved, error) {
	if t.Plan.Work != nil || t.Plan.Check != "" || slices.ContainsFunc(t.Plan.Watches, func(w wire.Watch) bool { return w.Name == probes.Start }) {
		return nil, nil
	}
	events := t.Observer.Events()
	stop := slices.IndexFunc(events, func(e probes.Event) bool { return e.Name == probes.Stopped })
	for _, client := range t.Plan.Clients {
		lasted := func(h probes.Helper) bool { return h.Key == client.CommandKey() && h.Ended > events[stop].At }
		if stop < 0 || !slices.ContainsFunc(first, lasted) {
			continue
		}
		switch failure, err := t.runUntilWell(ctx, client, span); {
		case err != nil:
			return nil, err
		case failure != nil:
			return &probes.Unserved{Key: client.CommandKey(), Program: t.programs[0].Name, Failure: failure}, nil
		}
	}
	return nil, nil
}

// runUntilWell returns how the command last failed, if the context ends or the first program goes before then.
func (t *trial) runUntilWell(ctx context.Context, client wire.Client, span time.Duration) (failure *probes.Status, err error) {
	const pause, grace = 200 * time.Millisecond, time.Second
	for ; failure == nil || ctx.Err() == nil && !t.programs[0].Life().Gone(); time.Sleep(pause) {
		command, err := t.Helpers.Start(t.Helpers.In(client.RootFS, helper.Command{Key: client.CommandKey(), Argv: client.Command}))
		if err != nil {
			return nil, err
		}
		_, cut := command.WaitFor(ctx, span)
		status := command.Status()
		command.End(ctx, 0, grace)
		switch {
		case status != probes.Status{}:
			failure = &status
		case cut == nil:
			return nil, nil
		default:
			return failure, nil
		}
	}
	return failure, nil
}
