package evidence

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"syscall"
	"time"
)

// The two kinds that look at a port.
const (
	TCP    Name = "tcp"    // seen when it accepts a connection
	Closed Name = "closed" // seen when it refuses one, having accepted one before
)

const (
	// lookTimeout bounds one look over the network.
	lookTimeout = time.Second
	// promptAnswer is long for loopback, which answers a connection within the call.
	promptAnswer = 5 * time.Millisecond
)

// PortChange is what can become of a port. The zero one is nothing.
type PortChange int

// The changes of a port.
const (
	PortOpens PortChange = iota + 1
	PortCloses
)

// Port returns the port in the address of a kind that shows a [PortChange], or 0.
func (s Spec) Port() int {
	_, text, _ := net.SplitHostPort(s.Address) // on failure the text is empty
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

type tcp struct{}

func (tcp) Name() Name            { return TCP }
func (tcp) Validate(s Spec) error { return validatePort(s) }
func (tcp) Traits() Traits        { return Traits{Polled: true, Port: PortOpens, ShowsService: true} }

func (tcp) Holds(ctx context.Context, m *Matcher, scene Scene) bool {
	return connect(ctx, m, scene) == nil
}

type closed struct{}

func (closed) Name() Name            { return Closed }
func (closed) Validate(s Spec) error { return validatePort(s) }
func (closed) Traits() Traits        { return Traits{Polled: true, Port: PortCloses} }

func (closed) Holds(ctx context.Context, m *Matcher, scene Scene) bool {
	return errors.Is(connect(ctx, m, scene), syscall.ECONNREFUSED)
}

func validatePort(s Spec) error {
	if s.Port() == 0 {
		return errors.New("a port is from 1 to 65535")
	}
	return nil
}

// connect connects, and hangs up at once. An attempt that crosses the closing of the
// listener can get no answer at all, and the kernel would repeat it only after a second.
// So one that is not answered promptly is made again.
func connect(ctx context.Context, m *Matcher, scene Scene) error {
	err := knockOnce(ctx, m, scene, promptAnswer)
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return knockOnce(ctx, m, scene, lookTimeout)
	}
	return err
}

func knockOnce(ctx context.Context, m *Matcher, scene Scene, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := scene.Dial(ctx, m.Spec.Address)
	if err == nil {
		_ = conn.Close() // it has answered either way
	}
	return err
}
