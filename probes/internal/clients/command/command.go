//go:build linux

// Package command is the client that the user brings: a program that feeds the target.
package command

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/helper"
)

const key = "load.command"

// Client runs one command. It belongs to the box's first thread.
type Client struct {
	command helper.Command
	helpers *helper.Group
	started *helper.Helper
}

// New returns a client that runs argv as one of the helpers.
func New(argv []string, helpers *helper.Group) *Client {
	return &Client{command: helper.Command{Key: key, Argv: argv}, helpers: helpers}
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
	what := key + " failed before the signal with " + c.started.Status().String()
	return c.started.Refusal(key, what).Message
}

// Stopping does nothing: the command is not told.
func (c *Client) Stopping() {}

// Finish kills the command, so that the check sees files at rest.
func (c *Client) Finish(*probes.Trial) {
	if c.started != nil {
		c.started.Kill()
	}
}
