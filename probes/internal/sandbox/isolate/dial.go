//go:build linux

package isolate

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire"
)

// Dial connects to a host:port from inside the sandbox. It may be called from any
// goroutine, such as one of a protocol's library, until the body of
// [Workspace.Within] returns.
//
// A socket stays in the network of the thread that made it. So only its making
// needs a thread of the sandbox, and it can be connected and used anywhere.
func (s *Sandbox) Dial(ctx context.Context, address string) (net.Conn, error) {
	return s.From(nil).Dial(ctx, address)
}

// OutsideHops is the hop limit of what the probe itself sends in a sandbox, by which that is told
// from what the programs send.
const OutsideHops = 127

// Dialer connects from one of a sandbox's networks.
type Dialer struct {
	sandbox *Sandbox
	network *Network
}

// From returns the dialer of a network. That of nil is the sandbox's own.
func (s *Sandbox) From(network *Network) Dialer { return Dialer{s, network} }

// Dial is as [Sandbox.Dial].
func (d Dialer) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// With a fallback, package net would try a name's addresses from other threads.
	dialer := net.Dialer{FallbackDelay: -1}
	if _, inside := d.sandbox.members.Load(unix.Gettid()); !inside || d.network != nil || d.sandbox.Hosts != "" {
		dialer.Control = d.replaceSocket
	}
	if host != "localhost" {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp4", "127.0.0.1:"+port)
	if errors.Is(err, syscall.ECONNREFUSED) {
		if conn6, err6 := dialer.DialContext(ctx, "tcp6", "[::1]:"+port); err6 == nil {
			return conn6, nil
		}
		if d.sandbox.isPod { // a container may listen on that address alone
			return dialer.DialContext(ctx, "tcp4", net.JoinHostPort(wire.PodAddress.String(), port))
		}
	}
	return conn, err
}

// replaceSocket puts a socket of the sandbox in place of the one that package net has just
// made, and has not yet used.
func (d Dialer) replaceSocket(network, _ string, raw syscall.RawConn) error {
	family := unix.AF_INET
	if network == "tcp6" {
		family = unix.AF_INET6
	}
	ours, err := d.sandbox.takeSocket(source{d.network, family})
	if err != nil {
		return err
	}
	defer unix.Close(ours)
	controlErr := raw.Control(func(theirs uintptr) { err = unix.Dup3(ours, int(theirs), unix.O_CLOEXEC) })
	return errors.Join(controlErr, err)
}

// source is a kind of socket.
type source struct {
	network *Network
	family  int
}

// supply is a thread in the sandbox that makes sockets of one kind, each ahead of its need.
type supply struct {
	start   sync.Once
	sockets chan madeSocket
}

type madeSocket struct {
	fd  int
	err error
}

func (s *Sandbox) takeSocket(kind source) (int, error) {
	entry, _ := s.supplies.LoadOrStore(kind, &supply{sockets: make(chan madeSocket)})
	stock := entry.(*supply)
	stock.start.Do(func() { s.GoIn(kind.network, func() { s.makeSockets(kind.family, stock.sockets) }) })
	select {
	case made := <-stock.sockets:
		return made.fd, made.err
	case <-s.over:
		return 0, net.ErrClosed
	}
}

func (s *Sandbox) makeSockets(family int, into chan<- madeSocket) {
	for {
		fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err == nil && s.Hosts != "" {
			SetHops(fd, OutsideHops)
		}
		select {
		case into <- madeSocket{fd, err}:
		case <-s.over:
			if err == nil {
				_ = unix.Close(fd)
			}
			return
		}
	}
}

// SetHops sets the hop limit of a socket of either version of IP. It does nothing to any other.
func SetHops(socket, hops int) {
	_ = unix.SetsockoptInt(socket, unix.IPPROTO_IP, unix.IP_TTL, hops)
	_ = unix.SetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, hops)
}
