//go:build linux

package link

import (
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// ErrNoHTTP2 is a TLS server that does not offer HTTP/2.
var ErrNoHTTP2 = errors.New("the server does not offer HTTP/2")

// ErrDiverted is a dialer's answer once traffic no longer comes to the program.
var ErrDiverted = errors.New("the connection goes elsewhere")

// ErrNoReplica is its answer while a rollout has no replica to lead to.
var ErrNoReplica = errors.New("no replica is ready")

// Routed is a connection that a dialer has led to a replica, whose network has a kernel's view of its own.
type Routed struct {
	*net.TCPConn
	Replica string
	Kernel  *Kernel
}

// RouteError is a dialer's failure to connect to a replica.
type RouteError struct {
	Replica string
	Err     error
}

func (e *RouteError) Error() string { return e.Replica + ": " + e.Err.Error() }
func (e *RouteError) Unwrap() error { return e.Err }

// Set is the connections of one client, all to one server. It is safe for concurrent use.
type Set struct {
	dialer httpget.Dialer
	kernel *Kernel
	now    Clock
	origin *url.URL

	mu     sync.Mutex
	opened int
	open   map[*Link]bool
	shut   bool // no more may be opened
	latest *Link
}

// NewSet returns a set with no connection yet.
func NewSet(dialer httpget.Dialer, kernel *Kernel, now Clock, origin *url.URL) *Set {
	return &Set{dialer: dialer, kernel: kernel, now: now, origin: origin, open: map[*Link]bool{}}
}

// Open makes a connection, and calls connected before any handshake. If only its TLS fails, it returns
// the closed link with the error.
func (s *Set) Open(ctx context.Context, http2 bool, connected func(*Link)) (*Link, error) {
	var conn net.Conn
	var err error
	turn.Briefly(func() { conn, err = s.dialer.Dial(ctx, httpget.HostAndPort(s.origin)) })
	if err != nil {
		return nil, err
	}
	plain := &socket{Conn: conn, set: s, kernel: s.kernel, record: probes.Connection{HTTP2: http2, Opened: s.now()}}
	if routed, is := conn.(Routed); is {
		plain.replica, plain.kernel = routed.Replica, routed.Kernel
	}
	plain.raw, _ = conn.(syscall.Conn).SyscallConn() // that of an open one cannot fail
	plain.share.renew()
	l := &Link{Conn: plain, socket: plain}
	var secure *tls.Conn
	if s.origin.Scheme == "https" {
		secure = tls.Client(plain, httpget.TLSConfig(s.origin, http2))
		l.Conn = secure
	}
	if !s.add(l) {
		return nil, errors.Join(context.Canceled, conn.Close())
	}
	connected(l)
	if secure == nil {
		return l, nil
	}
	err = secure.Handshake() // closing the link ends it
	if err == nil && http2 && secure.ConnectionState().NegotiatedProtocol != "h2" {
		err = ErrNoHTTP2
	}
	if err != nil {
		plain.noteFailure(err)
		plain.end(probes.ByClient) // unless the server had: it may close after an answer that is no TLS
		return l, errors.Join(err, l.Close())
	}
	return l, nil
}

func (s *Set) add(l *Link) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shut {
		return false
	}
	s.opened++
	l.socket.record.Number = s.opened
	s.open[l] = true
	s.latest = l
	return true
}

func (s *Set) remove(l *Link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, l)
}

func (s *Set) links() []*Link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}

// AreBehind reports whether any [Link.IsBehind].
func (s *Set) AreBehind() bool { return slices.ContainsFunc(s.links(), (*Link).IsBehind) }

// Opened counts all that were made.
func (s *Set) Opened() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opened
}

// Listening reports whether the kernel shows a listener where the latest connection has led.
func (s *Set) Listening() bool {
	s.mu.Lock()
	latest := s.latest
	s.mu.Unlock()
	return latest != nil && latest.HasListener()
}

// Arrivals is how much had come on each HTTP/2 connection at one moment.
type Arrivals map[*Link]int64

// AddArrivals adds those of this set, as they are now.
func (s *Set) AddArrivals(to Arrivals) {
	for _, l := range s.links() {
		if l.Record().HTTP2 {
			to[l] = int64(l.socket.info().Bytes_received)
		}
	}
}

// Handled reports whether the readers have acted on all of that.
func (a Arrivals) Handled() bool {
	for l, arrived := range a {
		if l.socket.handled.Load() < arrived && l.Record().EndedBy == "" {
			return false
		}
	}
	return true
}

// AwaitLastWords gives the readers time for what came on connections that the server has ended.
func (s *Set) AwaitLastWords(ctx context.Context) {
	const pause = 100 * time.Microsecond
	ended := func(l *Link) bool { return !l.IsOpen() }
	for ctx.Err() == nil && slices.ContainsFunc(s.links(), ended) {
		time.Sleep(pause)
	}
}

// Shut closes every connection, and lets no other be opened.
func (s *Set) Shut() {
	s.mu.Lock()
	s.shut = true
	s.mu.Unlock()
	for _, l := range s.links() {
		_ = l.Close() // its own reader may have been first
	}
}
