//go:build linux

package http1

import (
	"bufio"
	"io"
	"math"
	"net/http"
	"sync"

	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// Conn reads answers from a connection. One goroutine uses it at a time.
type Conn struct {
	*link.Link
	Reader *bufio.Reader
	limit  io.LimitedReader
	// first, if the connection has lain idle, gives the result of waiting for its next byte.
	first chan error
}

// With a connection for each request, their buffers would be most of the garbage.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}

// NewConn takes over a link.
func NewConn(l *link.Link) *Conn {
	c := &Conn{Link: l, limit: io.LimitedReader{R: l, N: request.LongestHead}}
	c.Reader = readers.Get().(*bufio.Reader)
	c.Reader.Reset(&c.limit)
	return c
}

// release closes a connection that nothing will read again.
func (c *Conn) release() {
	_ = c.Close() // what became of it is in its record
	c.Reader.Reset(nil)
	readers.Put(c.Reader)
}

// awaitByte returns once there is something to read.
func (c *Conn) awaitByte() (err error) {
	if first := c.first; first != nil {
		c.first = nil
		turn.Without(func() { err = <-first })
		return err
	}
	_, err = c.Reader.Peek(1)
	return err
}

// ReadHead calls heard at the first byte of an answer, and returns its head. It passes over
// the hints that may come before that.
func (c *Conn) ReadHead(asked *http.Request, heard func()) (*http.Response, error) {
	if err := c.awaitByte(); err != nil {
		return nil, err
	}
	heard()
	c.limit.N = request.LongestHead
	for {
		response, err := http.ReadResponse(c.Reader, asked)
		if err != nil {
			return nil, err
		}
		if response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			c.limit.N = math.MaxInt64
			return response, nil
		}
	}
}

var buffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// copyBody is [io.Copy] with a buffer that is used again.
func copyBody(to io.Writer, body io.Reader) (int64, error) {
	buffer := buffers.Get().(*[16 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(to, body, buffer[:])
}
