// Package client speaks to a running probe over its standard input and output.
//
// Deprecated: Describe a trial in a scenario, and run it with package harness. This
// package keeps working, for plans with one program and one life.
package client

import (
	"context"
	"errors"
	"io"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
)

// ErrLost is wrapped by every error that means the probe no longer answers.
var ErrLost = wire.ErrLost

// Client is safe for concurrent use; concurrent plans run side by side.
type Client struct{ conn *wire.Conn }

// New starts reading the probe's replies, until its output ends.
func New(stdout io.Reader, stdin io.Writer) *Client { return &Client{wire.NewConn(stdout, stdin)} }

// Open prepares the workspace. It returns the probe's kernel release and the
// inode of each mount's source, as the probe sees it.
func (c *Client) Open(
	ctx context.Context, w probes.Workspace,
) (kernel string, inodes []uint64, err error) {
	host, err := c.conn.Open(ctx, workspaceOf(w))
	if err != nil {
		return "", nil, released(err)
	}
	return host.Kernel, host.Inodes, nil
}

// Upload sends the content of the workspace's Dir, or of a mount with no
// source, as the tar stream that archive writes. If it fails, so has the client.
func (c *Client) Upload(ctx context.Context, path string, archive func(io.Writer) error) error {
	return released(c.conn.Upload(ctx, path, archive))
}

// Run runs one trial. Bad input is reported as a [*probes.SetupError].
func (c *Client) Run(ctx context.Context, plan probes.Plan) (*probes.Trial, error) {
	trial, err := c.run(ctx, plan)
	if err != nil {
		return nil, released(err)
	}
	trial.Format = probes.Format
	trial.Shot = plan.Shot
	return trial, nil
}

func (c *Client) run(ctx context.Context, plan probes.Plan) (*probes.Trial, error) {
	template := templateOf(plan)
	if plan.Purpose == probes.Build {
		return &probes.Trial{}, c.conn.Build(ctx, template.Build(plan.Setup, plan.Cwd))
	}
	planned := template.Exactly(plan.Shot, plan.Purpose == probes.Diagnose).Plan
	if plan.Purpose == probes.Rehearse {
		rehearsal, err := c.conn.Rehearse(ctx, planned)
		if err != nil {
			return nil, err
		}
		if rehearsal.NewFolders && rehearsal.Tracing == probes.Untraced {
			rehearsal.Tracing = probes.TraceFolders // which tells the caller to set HoldFolders
		}
		return &probes.Trial{Tracing: rehearsal.Tracing}, nil
	}
	result, err := c.conn.Run(ctx, planned)
	if err != nil {
		return nil, err
	}
	if check := result.Trial.Check; check != nil && check.Problem != "" && check.Status.Code != 0 {
		return nil, &wire.Refusal{Key: wire.CheckKey, Message: check.Problem}
	}
	return &result.Trial, nil
}

// released gives a refusal the very type that callers may assert.
func released(err error) error {
	var refusal *probes.SetupError
	if errors.As(err, &refusal) {
		return refusal
	}
	return err
}
