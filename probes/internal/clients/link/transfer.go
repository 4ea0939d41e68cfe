//go:build linux

package link

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
)

// This file moves a socket's bytes. That is done in the caller's turn, which is given up only
// while the socket is not ready. A [net.Conn] does not tell the one from the other.

func (s *socket) Read(into []byte) (int, error) {
	s.handled.Store(s.read.Load())
	s.share.yieldIfSpent()
	n, err := s.transfer(s.raw.Read, unix.Read, into)
	if n == 0 && err == nil && len(into) > 0 {
		err = io.EOF
	}
	s.read.Add(int64(n))
	s.noteFailure(err)
	return n, err
}

// Write needs no turn on HTTP/2. All its streams have one writer at a time, and the reader, in
// its turn, may have to wait for that one.
func (s *socket) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		var n int
		if s.record.HTTP2 {
			n, err = s.Conn.Write(data)
		} else {
			n, err = s.transfer(s.raw.Write, unix.Write, data[written:])
		}
		s.written.Add(int64(n))
		written += n
	}
	s.noteFailure(err)
	return written, err
}

// transfer makes a system call, once the socket is ready for it.
func (s *socket) transfer(
	whenReady func(func(fd uintptr) (done bool)) error, call func(int, []byte) (int, error), data []byte,
) (n int, err error) {
	for {
		waits := false
		// Close waits for this function, which therefore must not wait for a turn.
		closed := whenReady(func(fd uintptr) bool {
			if waits {
				return true
			}
			n, err = call(int(fd), data)
			if waits = errors.Is(err, unix.EAGAIN); waits {
				turn.Give()
			}
			return !waits
		})
		if waits {
			s.share.resume()
		}
		switch {
		case closed != nil:
			return 0, closed
		case !waits && !errors.Is(err, unix.EINTR):
			return max(n, 0), err
		}
	}
}

// share is how a connection gets its turns.
type share struct {
	began    atomic.Int64 // its latest turn, or operation
	isGreedy atomic.Bool  // its operation has used a whole turn up, and no longer goes ahead of new ones
	isBehind atomic.Bool
}

func (s *share) renew() {
	s.began.Store(int64(mono.Now()))
	s.isGreedy.Store(false)
}

// yieldIfSpent is for a flood, which would never have it wait.
func (s *share) yieldIfSpent() {
	if mono.Now()-time.Duration(s.began.Load()) > turn.Slice {
		s.isGreedy.Store(true)
		turn.Give()
		s.resume()
	}
}

func (s *share) resume() {
	s.isBehind.Store(true)
	if s.isGreedy.Load() {
		turn.Take()
	} else {
		turn.Resume()
	}
	s.isBehind.Store(false)
	s.began.Store(int64(mono.Now()))
}

// IsBehind reports whether it is ready, and waits only for its turn. That time is not the server's.
func (l *Link) IsBehind() bool { return l.socket.share.isBehind.Load() }
