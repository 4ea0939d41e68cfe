//go:build linux

// Package command is the client that the user brings: a program that feeds the target.
package command

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	// leastPatience is how long the command is left alone once the programs are gone, to
	// act on their last answers.
	leastPatience = 100 * time.Millisecond
	// grace is how long it then has, from TERM, to write its report.
	grace = 5 * time.Second
)

// Trial is the trial that the command runs in.
type Trial interface{ Epoch() time.Duration }

// Client runs one command. It belongs to the sandbox's first thread.
type Client struct {
	command  helper.Command
	helpers  *helper.Group
	trial    Trial
	patience time.Duration
	started  *helper.Helper
}

// New returns a client that runs its command as one of the helpers.
func New(spec wire.Client, helpers *helper.Group, trial Trial) *Client {
	return &Client{
		command:  helpers.In(spec.RootFS, helper.Command{Key: spec.CommandKey(), Argv: spec.Command}),
		helpers:  helpers,
		trial:    trial,
		patience: max(spec.Patience, leastPatience),
	}
}

// Check looks for the command's program.
func (c *Client) Check() error { return c.helpers.Check(c.command) }

// Start starts the command.
func (c *Client) Start() (err error) {
	c.started, err = c.helpers.Start(c.command)
	return err
}

// Problem tells of a command that has failed. One that ended well has done its job.
func (c *Client) Problem() string {
	if !c.started.Failed() {
		return ""
	}
	key := c.command.Key
	what := key + " failed before the signal with " + c.started.Status().String()
	return c.started.Refusal(key, what).Message
}

// Finish has the command end, so that the check sees all that it had to say.
func (c *Client) Finish(ctx context.Context, trial *probes.Trial) {
	if c.started == nil {
		return
	}
	sent := c.started.End(ctx, c.patience, grace)
	record := c.started.Record(c.trial.Epoch())
	record.Sent = sent
	trial.Helpers = append(trial.Helpers, record)
}
