//go:build linux

package pace

import (
	"context"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/grpc"
	"github.com/racewindow/racewindow/probes/internal/clients/http1"
	"github.com/racewindow/racewindow/probes/internal/clients/http2"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/internal/clients/websocket"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// Caller makes operations in one protocol, on connections of its own. It is called in a turn, and
// waits for anything but a link only by [turn.Without]. To add a protocol, write one, and name it
// in [Speaker.caller].
type Caller interface {
	Call(context.Context, *ledger.Attempt) ledger.Result
}

// Setting is what all clients of one program share.
type Setting struct {
	Dialer httpget.Dialer
	Kernel *link.Kernel
	Trial  ledger.Trial
	Drain  wire.Drain
	// Program is the one of a topology that they lead to.
	Program string
	// Proxied is set if a service may stand between them and it.
	Proxied bool
}

// Speaker is all of a client but its pace. It is safe for concurrent use.
type Speaker struct {
	Template *request.Template
	Links    *link.Set
	Ledger   *ledger.Ledger

	now     link.Clock
	method  *grpc.Method // nil for another protocol
	streams bool
}

// NewSpeaker refuses a client that could send nothing.
func NewSpeaker(spec wire.Client, setting Setting) (*Speaker, error) {
	template, err := request.New(spec)
	if err != nil {
		return nil, err
	}
	s := &Speaker{
		Template: template,
		Links:    link.NewSet(setting.Dialer, setting.Kernel, setting.Trial.Now, template.Origin),
		now:      setting.Trial.Now,
		streams:  template.AlwaysStreams(),
	}
	if template.Protocol == probes.ProtocolGRPC {
		if s.method, err = grpc.NewMethod(spec.Key, template); err != nil {
			return nil, err
		}
		s.streams = s.method.Streams
	}
	record := probes.Client{Key: spec.Key, Program: setting.Program, Protocol: template.Protocol, Streams: s.streams}
	s.Ledger = ledger.New(record, ledger.Options{
		Listed: setting.Drain.Listed, Timeout: spec.Calls.Timeout, Varies: spec.Calls.AnswersVary, Proxied: setting.Proxied,
		Deploy: setting.Drain.Deploy, Swept: setting.Drain.Swept,
	}, setting.Trial)
	return s, nil
}

// purpose is what a caller's connections are for.
type purpose int

const (
	working purpose = iota
	onSchedule
	lyingIdle
	checkingHealth
)

// CallOnce makes one operation, as a health check does. Of a stream it waits only for the head.
func (s *Speaker) CallOnce(ctx context.Context) ledger.Result {
	turn.Take()
	defer turn.Give()
	return s.caller(checkingHealth).Call(ctx, s.Ledger.Begin(probes.HealthCheck))
}

// workerCallers returns what gives each worker its caller. Over HTTP/2 they share one.
func (s *Speaker) workerCallers() func() Caller {
	if s.Template.Reuse != wire.HTTP2 {
		return func() Caller { return s.caller(working) }
	}
	shared := s.caller(working)
	return func() Caller { return shared }
}

func (s *Speaker) caller(p purpose) Caller {
	switch t := s.Template; {
	case t.Protocol == probes.ProtocolWebSocket:
		return websocket.Caller{Template: t, Links: s.Links}
	case t.Protocol == probes.ProtocolGRPC:
		return grpc.Caller{Method: s.method, Pool: s.pool(p)}
	case t.Reuse == wire.HTTP2:
		return http2.Caller{Template: t, Pool: s.pool(p)}
	case p == checkingHealth, p != lyingIdle && t.Reuse == wire.NewEach:
		return http1.New(t, s.Links, http1.Once)
	case p == working && !s.streams:
		return http1.New(t, s.Links, http1.AtOnce)
	default:
		return http1.New(t, s.Links, http1.InAWhile)
	}
}

// pool hangs up after GOAWAY as a browser does. The gRPC clients of C, and so of Python and
// Ruby, leave that to the server, and so does an idle one.
func (s *Speaker) pool(p purpose) *http2.Pool {
	return http2.NewPool(s.Links, http2.Options{
		Once:     p == checkingHealth,
		HangsUp:  p != lyingIdle && (s.Template.Protocol != probes.ProtocolGRPC || s.Template.HangsUp),
		OnGoAway: s.Ledger.GoAway,
	})
}

// Reflection returns what asks the client's server about itself.
func (s *Speaker) Reflection() grpc.Reflection {
	return grpc.Reflection{Template: s.Template, Pool: s.pool(working), Ledger: s.Ledger}
}
