// Package client speaks to a running probe over its standard input and output.
package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/wire"
)

// ErrLost is wrapped by every error that means the probe no longer answers.
var ErrLost = errors.New("lost the connection to the probe")

// Client is safe for concurrent use; concurrent plans run side by side.
type Client struct {
	sending sync.Mutex
	out     *bufio.Writer

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan wire.Reply

	lost    chan struct{}
	lostErr error
}

// New starts reading the probe's replies, until its output ends.
func New(stdout io.Reader, stdin io.Writer) *Client {
	c := &Client{out: bufio.NewWriterSize(stdin, 256<<10), waiting: map[int]chan wire.Reply{}, lost: make(chan struct{})}
	go c.read(stdout)
	return c
}

// Open prepares the workspace. It returns the probe's kernel release and the
// inode of each mount's source, as the probe sees it.
func (c *Client) Open(ctx context.Context, w probes.Workspace) (kernel string, inodes []uint64, err error) {
	reply, err := c.call(ctx, wire.Request{Open: &w}, nil)
	if err != nil {
		return "", nil, err
	}
	return reply.Host.Kernel, reply.Host.Inodes, nil
}

// Upload sends the content of the workspace's Dir, or of a mount with no
// source, as the tar stream that archive writes. If it fails, so has the client.
func (c *Client) Upload(ctx context.Context, path string, archive func(io.Writer) error) error {
	_, err := c.call(ctx, wire.Request{Upload: path}, archive)
	return err
}

// Run runs one trial. Bad input is reported as a [*probes.SetupError].
func (c *Client) Run(ctx context.Context, plan probes.Plan) (*probes.Trial, error) {
	reply, err := c.call(ctx, wire.Request{Plan: &plan}, nil)
	return reply.Trial, err
}

func (c *Client) call(ctx context.Context, req wire.Request, body func(io.Writer) error) (wire.Reply, error) {
	if ctx.Err() != nil {
		return wire.Reply{}, context.Cause(ctx)
	}
	answer := make(chan wire.Reply, 1)
	c.mu.Lock()
	c.lastID++
	req.ID = c.lastID
	c.waiting[req.ID] = answer
	c.mu.Unlock()

	if err := c.send(req, body); err != nil {
		return wire.Reply{}, err
	}
	var reply wire.Reply
	select {
	case reply = <-answer:
	case <-ctx.Done():
		_ = c.send(wire.Request{Cancel: req.ID}, nil) // a probe that is gone has nothing to cancel
		return reply, context.Cause(ctx)
	case <-c.lost:
		if len(answer) == 0 {
			return reply, c.lostErr
		}
		reply = <-answer
	}
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

func (c *Client) send(req wire.Request, body func(io.Writer) error) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	err := json.NewEncoder(c.out).Encode(req)
	if err == nil && body != nil {
		err = body(c.out)
	}
	if broken := c.out.Flush(); broken != nil { // a write error sticks to the writer
		return fmt.Errorf("%w: %w", ErrLost, broken)
	}
	return err
}

func (c *Client) read(r io.Reader) {
	replies := json.NewDecoder(r)
	for {
		var reply wire.Reply
		if err := replies.Decode(&reply); err != nil {
			c.lostErr = fmt.Errorf("%w: %w", ErrLost, err)
			close(c.lost)
			return
		}
		c.mu.Lock()
		if answer, ok := c.waiting[reply.ID]; ok {
			answer <- reply
			delete(c.waiting, reply.ID)
		}
		c.mu.Unlock()
	}
}
