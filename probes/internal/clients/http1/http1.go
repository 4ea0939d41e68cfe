//go:build linux

// Package http1 makes requests, and reads event streams, over HTTP/1.1. Package net/http
// writes and parses the messages. Its Transport is not used, as that would try again in
// silence, and hide what becomes of a connection.
package http1

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
)

// Caller has connections of its own. It is safe for concurrent use.
type Caller struct {
	template *request.Template
	links    *link.Set
	use      Use
	first    *http.Request
	message  []byte // that of first, and of all if they do not vary

	mu   sync.Mutex
	kept []*Conn
}

// Use is what becomes of a connection after its answer.
type Use int

// The uses of a connection.
const (
	Once     Use = iota
	AtOnce       // the next request follows straight away
	InAWhile     // it lies idle, and is watched meanwhile
)

// New returns a caller with no connection yet.
func New(template *request.Template, links *link.Set, use Use) *Caller {
	c := &Caller{template: template, links: links, use: use}
	c.first = template.Make(1)
	c.message = c.encode(c.first)
	return c
}

func (c *Caller) encode(r *http.Request) []byte {
	r.Close = c.use == Once
	var message bytes.Buffer
	_ = r.Write(&message) // the template has checked it, and a buffer takes all
	return message.Bytes()
}

// Call makes one operation.
func (c *Caller) Call(ctx context.Context, attempt *ledger.Attempt) ledger.Result {
	message := c.message
	if c.template.Varies {
		message = c.encode(c.template.Make(attempt.ID))
	}
	conn := c.take()
	if conn == nil {
		l, err := c.links.Open(ctx, false, attempt.Use)
		if err != nil {
			return attempt.NotOpened(l, err)
		}
		conn = NewConn(l)
	}
	attempt.Use(conn.Link)
	// Even if this fails, the server may have answered before it closed.
	first := min(len(message), request.FirstPart)
	err := attempt.Send(func() error {
		_, err := conn.Write(message[:first])
		return err
	})
	if err == nil && first < len(message) {
		_, _ = conn.Write(message[first:])
	}
	result, reusable := c.read(conn, attempt)
	if reusable && c.use != Once {
		c.keep(conn)
	} else {
		conn.release()
	}
	return result
}

func (c *Caller) read(conn *Conn, attempt *ledger.Attempt) (result ledger.Result, reusable bool) {
	response, err := conn.ReadHead(c.first, attempt.Hear) //nolint:bodyclose // that would read on, without end
	if err != nil {
		return attempt.Broken(), false
	}
	result = ledger.Result{Answer: c.template.Answer(response.StatusCode), Status: response.StatusCode}
	streaming := c.template.Protocol == probes.ProtocolSSE && result.Answer == probes.Served
	if streaming && attempt.Role == probes.HealthCheck {
		return result, false
	} else if streaming {
		attempt.Admit()
	}
	if response.Close && c.use != Once {
		conn.Notice(probes.Notice{Kind: probes.CloseHeader})
	}
	body := io.Reader(response.Body)
	bounded := response.ContentLength < 0 && !streaming
	if bounded {
		body = io.LimitReader(body, request.LongestBody)
	}
	result.Unframed = response.ContentLength < 0 && len(response.TransferEncoding) == 0 && response.Body != http.NoBody
	var end lineEnd
	sink := io.Writer(&attempt.Content)
	if streaming && result.Unframed {
		sink = &end
	} else if streaming {
		sink = io.Discard
	}
	switch length, err := copyBody(sink, body); {
	case err != nil, end.isMissing:
		return attempt.BrokenAfter(result.Status, streaming), false
	case bounded && length == request.LongestBody:
		return ledger.Result{Answer: probes.Unsure, Status: result.Status, Cause: probes.Endless}, false
	}
	return result, !response.Close && conn.Reader.Buffered() == 0
}

// lineEnd tells whether what was written to it stops in the middle of a line. An event stream
// that only its connection's end ends has no other sign of being cut.
type lineEnd struct{ isMissing bool }

func (l *lineEnd) Write(data []byte) (int, error) {
	if len(data) > 0 {
		last := data[len(data)-1]
		l.isMissing = last != '\n' && last != '\r'
	}
	return len(data), nil
}

func (c *Caller) take() *Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.kept) == 0 {
		return nil
	}
	conn := c.kept[len(c.kept)-1]
	c.kept = c.kept[:len(c.kept)-1]
	return conn
}

func (c *Caller) keep(conn *Conn) {
	if c.use == InAWhile {
		conn.first = make(chan error, 1)
		defer func(first chan<- error) { go c.watch(conn, first) }(conn.first)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(c.kept, conn)
}

// watch waits for an idle connection's next byte. If no request has taken the connection by
// then, the server has closed it, or has spoken out of turn.
func (c *Caller) watch(conn *Conn, first chan<- error) {
	_, err := conn.Reader.Peek(1)
	c.mu.Lock()
	i := slices.Index(c.kept, conn)
	if i >= 0 {
		c.kept = slices.Delete(c.kept, i, i+1)
	}
	c.mu.Unlock()
	if i >= 0 {
		conn.release()
	} else {
		first <- err
	}
}
