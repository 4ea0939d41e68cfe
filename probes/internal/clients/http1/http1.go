//go:build linux

// Package http1 makes requests, and reads event streams, over HTTP/1.1. Package net/http
// writes and parses the messages. Its Transport is not used, as that would try again in
// silence, and hide what becomes of a connection.
package http1

import (
	"bufio"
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
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// Caller has connections of its own. It is safe for concurrent use.
type Caller struct {
	template *request.Template
	links    *link.Set
	use      Use
	first    *http.Request
	message  []byte // that of all, if they do not vary and have no body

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
	if !template.Varies && template.Body == "" {
		var message bytes.Buffer
		c.encode(1, &message)
		c.message = message.Bytes()
	}
	return c
}

// buffered hides a [bufio.Writer] from package net/http, which would send the head by itself.
type buffered interface {
	io.Writer
	io.ByteWriter
}

func (c *Caller) encode(id int, to buffered) {
	r := c.template.Make(id)
	r.Close = c.use == Once
	_ = r.Write(struct{ buffered }{to}) // the template has checked it
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, request.FirstPart) }}

// send tells of no failure. The server may have answered before it closed, and else reading tells why.
func (c *Caller) send(conn *Conn, attempt *ledger.Attempt) {
	out := writers.Get().(*bufio.Writer)
	defer writers.Put(out)
	out.Reset(sender{conn, attempt})
	if c.message != nil {
		_, _ = out.Write(c.message)
	} else {
		c.encode(attempt.ID, out)
	}
	_ = out.Flush()
	out.Reset(nil)
}

// sender writes the parts of one request.
type sender struct {
	conn    *Conn
	attempt *ledger.Attempt
}

func (s sender) Write(part []byte) (n int, err error) {
	err = s.attempt.Send(func() error {
		n, err = s.conn.Write(part)
		s.conn.Sent()
		return err
	})
	return n, err
}

// Call makes one operation.
func (c *Caller) Call(ctx context.Context, attempt *ledger.Attempt) ledger.Result {
	conn := c.take()
	if conn == nil {
		l, err := c.links.Open(ctx, false, attempt.Use)
		if err != nil {
			return attempt.NotOpened(l, err)
		}
		conn = NewConn(l)
	}
	attempt.Use(conn.Link)
	c.send(conn, attempt)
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
	turn.Resume()
	defer turn.Give()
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
