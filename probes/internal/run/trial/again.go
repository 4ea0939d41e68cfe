//go:build linux

package trial

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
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
	t.runner.LoadAgain = func(ctx context.Context) (*probes.Unserved, error) { return t.loadAgain(ctx, record.Clients) }
	err := t.runner.Take(ctx, t.Now(), t.Plan.Aftermath...)
	if hasFinished && (err == nil || errors.As(err, &halt)) {
		return ending
	}
	return err
}

// loadAgain has each client that a first life served call the second. It returns the first that is not served.
func (t *trial) loadAgain(ctx context.Context, first []probes.Client) (*probes.Unserved, error) {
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
		switch fate, err := t.clients.CallAgain(ctx, place, d.backendAt(t.programs[called]), client); {
		case err != nil:
			return nil, err
		case fate != nil:
			return &probes.Unserved{Key: client.Key, Program: client.Program, Fate: *fate}, nil
		}
	}
	return nil, nil
}
