package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// BufferSize is how much either end reads or writes at a time.
const BufferSize = 256 << 10

// ErrLost is wrapped by every error that means the probe no longer answers.
var ErrLost = errors.New("lost the connection to the probe")

// Conn is the harness's end of the wire. It is safe for concurrent use, and
// concurrent requests run side by side. Bad input comes back as a [*Refusal].
type Conn struct {
	sending sync.Mutex // held for a whole request, with its archive
	out     *bufio.Writer

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan Reply

	lost    chan struct{} // closed when the replies end
	lostErr error         // set before that
}

// NewConn starts reading the probe's replies, until its output ends.
func NewConn(stdout io.Reader, stdin io.Writer) *Conn {
	c := &Conn{
		out:     bufio.NewWriterSize(stdin, BufferSize),
		waiting: map[int]chan Reply{},
		lost:    make(chan struct{}),
	}
	go c.readReplies(stdout)
	return c
}

// Open prepares the workspace.
func (c *Conn) Open(ctx context.Context, workspace Workspace) (*Host, error) {
	reply, err := c.call(ctx, Request{Open: &workspace}, nil)
	return reply.Host, err
}

// Upload sends the content of the workspace's Dir, or of a mount with no
// source, as the tar stream that archive writes. If it fails, so has the Conn.
func (c *Conn) Upload(ctx context.Context, path string, archive func(io.Writer) error) error {
	_, err := c.call(ctx, Request{Upload: path}, archive)
	return err
}

// Build runs the script that builds the target.
func (c *Conn) Build(ctx context.Context, build Build) error {
	_, err := c.call(ctx, Request{Build: &build}, nil)
	return err
}

// Prepare runs the builds of the plan's services.
func (c *Conn) Prepare(ctx context.Context, plan Plan) error {
	_, err := c.call(ctx, Request{Prepare: &plan}, nil)
	return err
}

// Rehearse does all of the plan that comes before the launch.
func (c *Conn) Rehearse(ctx context.Context, plan Plan) (*Rehearsal, error) {
	reply, err := c.call(ctx, Request{Rehearse: &plan}, nil)
	return reply.Rehearsal, err
}

// Run runs one trial.
func (c *Conn) Run(ctx context.Context, plan Plan) (*Result, error) {
	reply, err := c.call(ctx, Request{Run: &plan}, nil)
	return reply.Result, err
}

// AwaitIdle returns once the machine has room for another trial.
func (c *Conn) AwaitIdle(ctx context.Context, idle Idle) error {
	_, err := c.call(ctx, Request{Idle: &idle}, nil)
	return err
}

func (c *Conn) call(ctx context.Context, request Request, body func(io.Writer) error) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	answer := make(chan Reply, 1)
	c.mu.Lock()
	c.lastID++
	request.ID = c.lastID
	c.waiting[request.ID] = answer
	c.mu.Unlock()

	if err := c.send(request, body); err != nil {
		return Reply{}, err
	}
	var reply Reply
	select {
	case reply = <-answer:
	case <-ctx.Done():
		_ = c.send(Request{Cancel: request.ID}, nil) // a probe that is gone has nothing to cancel
		return Reply{}, context.Cause(ctx)
	case <-c.lost:
		if len(answer) == 0 {
			return Reply{}, c.lostErr
		}
		reply = <-answer // it came just before the end
	}
	if reply.Error != nil {
		return Reply{}, reply.Error
	}
	return reply, nil
}

func (c *Conn) send(request Request, body func(io.Writer) error) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	err := json.NewEncoder(c.out).Encode(request)
	if err == nil && body != nil {
		err = body(c.out)
	}
	// A write error sticks to the writer, so this tells a lost probe from a failed body.
	if broken := c.out.Flush(); broken != nil {
		return fmt.Errorf("%w: %w", ErrLost, broken)
	}
	return err
}

func (c *Conn) readReplies(stdout io.Reader) {
	replies := json.NewDecoder(stdout)
	for {
		var reply Reply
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
