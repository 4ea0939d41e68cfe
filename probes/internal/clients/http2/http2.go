//go:build linux

// Package http2 makes requests, and reads event streams, over HTTP/2 with or without TLS.
// Package x/net/http2 writes and parses the frames. Its Transport is not used, as that
// would send a refused request again in silence, keep GOAWAY to itself, and always hang up.
package http2

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// Options is how a pool treats its connections.
type Options struct {
	// Once closes a connection after its one exchange.
	Once bool
	// HangsUp closes one after GOAWAY, when its streams have ended. Else that is left to the server.
	HangsUp  bool
	OnGoAway func()
}

// Pool has one connection, and more only when that takes no further stream. It is safe for
// concurrent use.
type Pool struct {
	links   *link.Set
	options Options

	mu    sync.Mutex // locked while a connection is made, so that all who wait then share it
	conns []*conn
}

// NewPool returns a pool with no connection yet.
func NewPool(links *link.Set, options Options) *Pool { return &Pool{links: links, options: options} }

// Do runs an exchange. If it got no connection, the reply is zero, and the result says why.
func (p *Pool) Do(ctx context.Context, e Exchange, attempt *ledger.Attempt) (Reply, ledger.Result) {
	for {
		c, fresh, failure := p.reserve(ctx, attempt)
		if c == nil {
			return Reply{}, failure
		}
		reply, begun := c.exchange(e, attempt)
		if p.options.Once {
			_ = c.link.Close() // what became of it is in its record
		}
		switch {
		case begun:
			return reply, ledger.Result{}
		case fresh: // it was refused before its first stream
			return Reply{Ending: c.whyUnusable()}, ledger.Result{}
		}
	}
}

func (p *Pool) reserve(ctx context.Context, attempt *ledger.Attempt) (c *conn, fresh bool, failure ledger.Result) {
	if !p.mu.TryLock() {
		turn.Without(p.mu.Lock)
	}
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c *conn) bool { return !c.usable() })
	for _, c := range p.conns {
		if c.reserve() {
			return c, false, ledger.Result{}
		}
	}
	attempt.BeginNow()
	l, err := p.links.Open(ctx, true, attempt.Use)
	if err != nil {
		return nil, false, attempt.NotOpened(l, err)
	}
	if c, err = greet(l, p); err != nil {
		defer l.Close()
		failure = attempt.Broken()
		if failure.Answer == probes.Reset && failure.Cause != probes.TimedOut { // no request goes out before the server's settings have come
			failure = ledger.Result{Answer: probes.Refused, Cause: probes.ByConnect}
		}
		return nil, false, failure
	}
	p.conns = append(p.conns, c)
	return c, true, ledger.Result{}
}

// Failure returns the result of an exchange that did not end whole. If it had opened a
// stream, that is cut.
func (r Reply) Failure(attempt *ledger.Attempt, streaming bool) ledger.Result {
	switch r.Ending {
	case AboveGoAway:
		if r.Status == 0 {
			return ledger.Result{Answer: probes.Refused, Cause: probes.ByGoAway}
		}
		return r.takenBack(probes.ByGoAway, streaming)
	case RefusedStream:
		if r.Status == 0 {
			return ledger.Result{Answer: probes.Refused, Cause: probes.ByRSTStream}
		}
		return r.takenBack(probes.ByRSTStream, streaming)
	case ResetByServer:
		return r.takenBack(probes.ByRSTStream, streaming)
	case TimedOut:
		return ledger.Result{Answer: probes.Reset, Status: r.Status, Cause: probes.TimedOut}
	case Endless:
		return ledger.Result{Answer: probes.Unsure, Status: r.Status, Cause: probes.Endless}
	default:
		return attempt.BrokenAfter(r.Status, streaming)
	}
}

// takenBack is for a stream that the server had taken on. No frame makes that a clean refusal.
func (r Reply) takenBack(cause probes.Cause, streaming bool) ledger.Result {
	if streaming {
		return ledger.Result{Answer: probes.Cut, Status: r.Status, Cause: cause}
	}
	return ledger.Result{Answer: probes.Reset, Status: r.Status, Cause: cause}
}

// Caller makes a client's plain requests, or opens its event streams.
type Caller struct {
	Template *request.Template
	Pool     *Pool
}

// Call makes one operation.
func (c Caller) Call(ctx context.Context, attempt *ledger.Attempt) ledger.Result {
	r := c.Template.Make(attempt.ID)
	isStream := c.Template.Protocol == probes.ProtocolSSE
	var length int
	exchange := Exchange{
		Request:   r,
		Body:      r.Body,
		Length:    int(r.ContentLength),
		UntilHead: isStream && attempt.Role == probes.HealthCheck,
		OnData: func(data []byte) {
			length += len(data)
			if !isStream {
				_, _ = attempt.Content.Write(data) // it takes all
			}
		},
	}
	if isStream {
		exchange.Opens = func(status int) bool { return c.Template.Answer(status) == probes.Served }
	}
	reply, failure := c.Pool.Do(ctx, exchange, attempt)
	answer := c.Template.Answer(reply.Status)
	stated, err := strconv.Atoi(reply.Fields.Get("Content-Length"))
	fellShort := err == nil && length < stated && r.Method != http.MethodHead && reply.Status != http.StatusNotModified
	switch {
	case reply.Ending == 0:
		return failure
	case reply.Ending == Whole && (reply.Status == 0 || fellShort):
		return ledger.Result{Answer: probes.Garbled, Status: reply.Status, Cause: probes.ByGarbage}
	case reply.Ending == Whole, reply.Ending == AtHead:
		return ledger.Result{Answer: answer, Status: reply.Status}
	default:
		return reply.Failure(attempt, isStream && answer == probes.Served)
	}
}
