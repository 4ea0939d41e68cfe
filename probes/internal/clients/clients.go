//go:build linux

// Package clients keeps the programs busy while they are stopped.
//
// Each kind of client is a small package below this one. To add a kind, write a
// [Client], give it a field in [wire.Client], and name both in [New]. It reaches the
// programs by [isolate.Box.Dial], which a library may call from any goroutine.
package clients

import (
	"context"
	"errors"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/command"
	"github.com/racewindow/racewindow/probes/internal/clients/httpload"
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
	// Stopping is called just before a program is asked to stop.
	Stopping()
	// Finish ends it, and records what it saw. It is called when the programs are
	// gone, whether or not it was started.
	// If the context has ended, so has the trial, and nothing is waited for.
	Finish(context.Context, *probes.Trial)
}

// All is the clients of one trial, used as one.
type All []Client

// Trial is what a client may ask of the trial that it runs in, from any thread.
type Trial interface {
	httpload.Trial
	command.Trial
}

// New returns the clients that a plan asks for.
func New(specs []wire.Client, box *isolate.Box, helpers *helper.Group, trial Trial) (all All, err error) {
	for _, spec := range specs {
		switch {
		case spec.HTTP != nil:
			all = append(all, httpload.New(*spec.HTTP, box, trial))
		case len(spec.Command) > 0:
			all = append(all, command.New(spec.Command, spec.Patience, helpers, trial))
		default:
			return nil, errors.New("a client of the plan is empty")
		}
	}
	return all, nil
}

// Check returns the first error of [Client.Check].
func (all All) Check() error { return all.untilError(Client.Check) }

// Start starts the clients in turn, until one fails.
func (all All) Start() error { return all.untilError(Client.Start) }

func (all All) untilError(do func(Client) error) error {
	for _, client := range all {
		if err := do(client); err != nil {
			return err
		}
	}
	return nil
}

// Problem returns the first problem of any client.
func (all All) Problem() string {
	for _, client := range all {
		if problem := client.Problem(); problem != "" {
			return problem
		}
	}
	return ""
}

// Stopping tells every client.
func (all All) Stopping() {
	for _, client := range all {
		client.Stopping()
	}
}

// Finish finishes every client.
func (all All) Finish(ctx context.Context, trial *probes.Trial) {
	for _, client := range all {
		client.Finish(ctx, trial)
	}
}
