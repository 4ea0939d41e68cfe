package evidence

import (
	"context"
	"errors"
	"net"
	"strconv"
	"syscall"
	"time"
)

// The two kinds that look at a port.
const (
	TCP    Name = "tcp"    // seen when it accepts a connection
	Closed Name = "closed" // seen when it refuses one
)

// lookTimeout bounds one look over the network.
const lookTimeout = time.Second

type tcp struct{}

func (tcp) Name() Name            { return TCP }
func (tcp) Validate(s Spec) error { return validatePort(s) }
func (tcp) Traits() Traits        { return Traits{Polled: true, ShowsService: true} }

func (tcp) Holds(ctx context.Context, m *Matcher, scene Scene) bool {
	return knock(ctx, m, scene) == nil
}

type closed struct{}

func (closed) Name() Name            { return Closed }
func (closed) Validate(s Spec) error { return validatePort(s) }
func (closed) Traits() Traits        { return Traits{Polled: true} }

func (closed) Holds(ctx context.Context, m *Matcher, scene Scene) bool {
	return errors.Is(knock(ctx, m, scene), syscall.ECONNREFUSED)
}

func validatePort(s Spec) error {
	_, text, _ := net.SplitHostPort(s.Address) // on failure the text is empty
	if port, err := strconv.ParseUint(text, 10, 16); err != nil || port == 0 {
		return errors.New("a port is from 1 to 65535")
	}
	return nil
}

// knock connects, and hangs up at once.
func knock(ctx context.Context, m *Matcher, scene Scene) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	conn, err := scene.Dial(ctx, m.Spec.Address)
	if err == nil {
		_ = conn.Close() // it has answered either way
	}
	return err
}
