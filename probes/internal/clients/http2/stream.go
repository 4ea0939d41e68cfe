//go:build linux

package http2

import (
	"io"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// Exchange is one request.
type Exchange struct {
	Request *http.Request // all but its body
	Body    io.Reader     // which is in memory
	Length  int           // of that
	// StaysOpen leaves our side of the stream open after the body.
	StaysOpen bool
	// UntilHead ends the exchange at the head of its answer.
	UntilHead bool
	// Opens, for a stream, reports whether a head with this status opens it. It may then be of any length.
	Opens func(status int) bool
	// OnData, if set, is given the answer's body as it comes, on another goroutine.
	OnData func([]byte)
}

// Ending is how a stream ended.
type Ending int

// The endings of a stream.
const (
	Whole         Ending = iota + 1
	Broken               // with its connection
	ResetByServer        // by RST_STREAM
	RefusedStream        // by RST_STREAM, which said that nothing had been done
	AboveGoAway
	AtHead  // as the exchange asked
	Endless // it went beyond all bounds
	TimedOut
)

// Reply is what came on a stream.
type Reply struct {
	Ending Ending
	Status int // 0 if no head came
	// Opened is set if the head did not also end the stream.
	Opened bool
	// Fields is those of the head and of the trailers.
	Fields http.Header
}

// stream is guarded by its connection's lock, until done is closed.
type stream struct {
	Exchange
	id        uint32
	attempt   *ledger.Attempt
	window    int
	length    int
	unrenewed int
	reply     Reply
	done      chan struct{}
}

// exchange runs one stream, for which a place has been reserved. It returns false if the
// connection would take none after all, so that nothing has been sent.
func (c *conn) exchange(e Exchange, attempt *ledger.Attempt) (reply Reply, begun bool) {
	defer c.leave()
	s := &stream{Exchange: e, attempt: attempt, done: make(chan struct{})}
	var whole bool
	turn.Without(func() {
		if begun, whole = c.send(s); begun {
			<-s.done
		}
	})
	if !begun {
		return Reply{}, false
	}
	givenUp := s.reply.Ending == AtHead || s.reply.Ending == Endless || s.reply.Ending == TimedOut
	if givenUp || s.reply.Ending == Whole && (!whole || e.StaysOpen) {
		c.write(func() error { return c.framer.WriteRSTStream(s.id, http2.ErrCodeCancel) })
	}
	return s.reply, true
}

func (c *conn) send(s *stream) (begun, whole bool) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if !c.add(s) {
		return false, false
	}
	c.writeHead(s)
	return true, c.writeBody(s)
}

func (c *conn) add(s *stream) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.goneAway || c.ended {
		return false
	}
	s.attempt.CancelBy(func() { c.timeOut(s) })
	s.attempt.Use(c.link)
	s.id = c.nextID
	s.window = c.streamWindow
	c.nextID += 2
	c.streams[s.id] = s
	return true
}

// timeOut ends a stream, unless it has ended. The others on its connection go on.
func (c *conn) timeOut(s *stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.reply.Ending == 0 {
		c.finish(s, TimedOut)
	}
}

// writeHead leaves its frames in the buffer, whose flush tells of any failure.
func (c *conn) writeHead(s *stream) {
	r := s.Request
	c.block.Reset()
	field := func(name, value string) { _ = c.encoder.WriteField(hpack.HeaderField{Name: name, Value: value}) }
	field(":method", r.Method)
	field(":scheme", r.URL.Scheme)
	field(":authority", r.Host)
	field(":path", r.URL.RequestURI())
	if r.ContentLength > 0 {
		field("content-length", strconv.FormatInt(r.ContentLength, 10))
	}
	for name := range r.Header {
		field(strings.ToLower(name), r.Header.Get(name))
	}
	fragment := c.block.Next(frameSize)
	_ = c.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID:      s.id,
		BlockFragment: fragment,
		EndStream:     s.Length == 0 && !s.StaysOpen,
		EndHeaders:    c.block.Len() == 0,
	})
	for c.block.Len() > 0 {
		fragment = c.block.Next(frameSize)
		_ = c.framer.WriteContinuation(s.id, c.block.Len() == 0, fragment)
	}
}

// writeBody reports whether it sent all of the request. While it waits for a window, others may write.
func (c *conn) writeBody(s *stream) (whole bool) {
	for rest := s.Length; rest > 0; {
		n := c.reserveWindow(s, rest)
		if n == 0 {
			_ = s.attempt.Send(c.out.Flush) // if it fails, the reader ends the stream
			c.writing.Unlock()
			open := c.awaitWindow(s)
			c.writing.Lock()
			if !open {
				return false
			}
			continue
		}
		c.block.Reset()
		_, _ = io.CopyN(&c.block, s.Body, int64(n)) // it is that long
		rest -= n
		_ = c.framer.WriteData(s.id, rest == 0 && !s.StaysOpen, c.block.Bytes())
	}
	return s.attempt.Send(c.out.Flush) == nil
}

func (c *conn) reserveWindow(s *stream, wanted int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := max(0, min(wanted, frameSize, c.window, s.window))
	c.window -= n
	s.window -= n
	return n
}

func (c *conn) awaitWindow(s *stream) (open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s.reply.Ending == 0 && min(c.window, s.window) <= 0 {
		c.changed.Wait()
	}
	return s.reply.Ending == 0
}

// takeHeaders and finish are called under the lock.
func (c *conn) takeHeaders(s *stream, frame *http2.MetaHeadersFrame) {
	s.attempt.Hear()
	if s.reply.Status == 0 {
		status, _ := strconv.Atoi(frame.PseudoValue("status")) // with none, it is like a hint
		if status >= http.StatusOK {
			s.reply = Reply{Status: status, Opened: !frame.StreamEnded(), Fields: http.Header{}}
			if s.Opens != nil && s.reply.Opened && s.Opens(status) {
				s.attempt.Admit()
			}
		}
	}
	for _, field := range frame.RegularFields() {
		if s.reply.Status != 0 && len(s.reply.Fields) < mostFields {
			s.reply.Fields.Set(field.Name, field.Value)
		}
	}
	switch {
	case frame.StreamEnded():
		c.finish(s, Whole)
	case s.UntilHead && s.reply.Status != 0:
		c.finish(s, AtHead)
	}
}

// mostFields bounds the memory that a server which sends headers without end can take.
const mostFields = 256

func (c *conn) finish(s *stream, ending Ending) {
	s.reply.Ending = ending
	delete(c.streams, s.id)
	close(s.done)
	c.changed.Broadcast()
}

func (c *conn) takeData(frame *http2.DataFrame) {
	var streamDue int
	c.onStream(frame, func(s *stream) {
		if s.OnData != nil {
			s.OnData(frame.Data())
		}
		s.length += len(frame.Data())
		streamDue = renew(&s.unrenewed, frame)
		switch {
		case frame.StreamEnded():
			c.finish(s, Whole)
		case s.length >= request.LongestBody && s.Opens == nil && s.reply.Fields.Get("Content-Length") == "":
			c.finish(s, Endless)
		}
	})
	c.widenWindow(frame.StreamID, streamDue)
	c.widenWindow(0, renew(&c.unrenewed, frame))
}

func (c *conn) widenWindow(stream uint32, by int) {
	if by > 0 {
		c.write(func() error { return c.framer.WriteWindowUpdate(stream, uint32(by)) })
	}
}

// renew counts a frame against a window, and returns by how much that is now to be renewed.
func renew(unrenewed *int, frame *http2.DataFrame) (due int) {
	*unrenewed += int(frame.Length)
	if *unrenewed >= renewWindowsAt {
		due = *unrenewed
		*unrenewed = 0
	}
	return due
}
