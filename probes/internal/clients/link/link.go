//go:build linux

// Package link is one TCP connection of a client, which keeps the record of its own life:
// when it opened, what the server warned of, and who ended it. It also tells what the
// kernel knows of both its ends. No protocol is spoken here but TLS.
package link

import (
	"cmp"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// mostNotices bounds the record of a server that sends GOAWAY without end.
const mostNotices = 4

// Link is safe for one reader and one writer at once, each in its turn, and for any other use beside them.
type Link struct {
	net.Conn // the socket, or TLS over it
	socket   *socket
}

// socket counts the bytes as they are on the wire, below any TLS.
type socket struct {
	net.Conn
	raw       syscall.RawConn
	set       *Set
	kernel    *Kernel
	replica   string
	written   atomic.Int64
	read      atomic.Int64
	firstPart atomic.Int64 // how much had been written with that of its request
	// handled is how much had been read when the reader last asked for more. By then it had
	// acted on all of that which it could.
	handled atomic.Int64
	share   share

	mu     sync.Mutex
	record probes.Connection
	acked  int64 // how much of what was written the server had got when it closed
}

func (s *socket) noteFailure(err error) {
	switch {
	case err == nil:
	case errors.Is(err, io.EOF), errors.Is(err, syscall.EPIPE): // the latter is a reset after FIN
		s.end(probes.ByFIN)
	case errors.Is(err, syscall.ECONNRESET):
		s.end(probes.ByReset)
	}
}

// end records the first ending only.
func (s *socket) end(by probes.Cause) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.record.EndedBy != "" {
		return
	}
	s.record.EndedBy = by
	s.record.Ended = s.set.now()
	if by == probes.ByFIN {
		s.acked = int64(s.info().Bytes_acked) - 1 // the SYN counts as one
	}
}

// info returns zeros once the socket is closed.
func (s *socket) info() (info unix.TCPInfo) {
	_ = s.raw.Control(func(fd uintptr) {
		if got, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			info = *got
		}
	})
	return info
}

// Read takes the end of TLS for the server's close, which it announces.
func (l *Link) Read(into []byte) (int, error) {
	n, err := l.Conn.Read(into)
	l.socket.noteFailure(err)
	return n, err
}

// Close ends the connection. If the server has done so already, the record says that.
func (l *Link) Close() error {
	s := l.socket
	switch s.info().State {
	case unix.BPF_TCP_CLOSE_WAIT:
		s.end(probes.ByFIN)
	case unix.BPF_TCP_CLOSE:
		s.end(probes.ByReset)
	default:
		s.end(probes.ByClient)
	}
	err := s.Close() // not that of TLS, which could wait for a server that does not read
	s.set.remove(l)
	return err
}

// Carry records that an operation takes the connection, and reports whether another has before.
func (l *Link) Carry() (reused bool) {
	s := l.socket
	s.mu.Lock()
	defer s.mu.Unlock()
	s.firstPart.Store(0)
	s.share.renew()
	s.record.Carried++
	s.record.LastUsed = s.set.now()
	return s.record.Carried > 1
}

// Notice records a warning of the server's.
func (l *Link) Notice(notice probes.Notice) {
	s := l.socket
	notice.At = s.set.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.record.Notices) < mostNotices {
		s.record.Notices = append(s.record.Notices, notice)
	}
}

// Record returns what is known of it so far.
func (l *Link) Record() probes.Connection {
	l.socket.mu.Lock()
	defer l.socket.mu.Unlock()
	return l.socket.record
}

// Written returns how many bytes have gone out.
func (l *Link) Written() int64 { return l.socket.written.Load() }

// ClosedBefore reports whether the server's FIN left before the byte that follows the first
// so many had arrived there.
func (l *Link) ClosedBefore(written int64) bool {
	l.socket.mu.Lock()
	defer l.socket.mu.Unlock()
	return l.socket.record.EndedBy == probes.ByFIN && l.socket.acked <= written
}

// Sent says that a part of a request is out. A server that has read the first has the request in hand.
func (l *Link) Sent() { l.socket.firstPart.CompareAndSwap(0, l.Written()) }

// Stage tells how far the server has come with that part or, with none, with all that was written, if the kernel says.
func (l *Link) Stage() probes.Stage {
	written := cmp.Or(l.socket.firstPart.Load(), l.Written())
	switch peer, known := l.socket.kernel.find(l.server(), addressOf(l.LocalAddr())); {
	case !known || peer.listens:
		return ""
	case peer.read >= written:
		return probes.Read
	case peer.inode == 0:
		return probes.Queued
	default:
		return probes.Unread
	}
}

// IsAmong reports whether the server's end of it is one of some files, by their inodes.
func (l *Link) IsAmong(inodes []uint64) bool {
	if len(inodes) == 0 {
		return false
	}
	peer, _ := l.socket.kernel.find(l.server(), addressOf(l.LocalAddr()))
	return peer.inode != 0 && slices.Contains(inodes, peer.inode)
}

// IsOpen reports whether the kernel has it open, however far behind its reader is.
func (l *Link) IsOpen() bool { return l.socket.info().State == unix.BPF_TCP_ESTABLISHED }

// HasListener reports whether its server still listens.
func (l *Link) HasListener() bool {
	const nobody = 1 // a port from which no connection comes
	peer, known := l.socket.kernel.find(l.server(), netip.AddrPortFrom(l.server().Addr(), nobody))
	return known && peer.listens
}

// Replica names the one that a rollout has led it to, if any.
func (l *Link) Replica() string { return l.socket.replica }

func (l *Link) server() netip.AddrPort { return addressOf(l.RemoteAddr()) }

func addressOf(address net.Addr) netip.AddrPort {
	whole := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(whole.Addr().Unmap(), whole.Port())
}

// Clock reads the trial's clock.
type Clock func() time.Duration
