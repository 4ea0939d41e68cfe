//go:build linux

package isolate

import (
	"context"
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// Dial connects to a host:port from inside the box. It may be called from any
// goroutine, such as one of a protocol's library, until the body of
// [Workspace.Within] returns.
//
// A socket stays in the network of the thread that made it. So only the dialling
// needs a thread of the box, and the connection can be used anywhere.
func (b *Box) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	if _, inside := b.members.Load(unix.Gettid()); inside {
		return dialHere(ctx, address)
	}
	done := make(chan struct{})
	b.Go(func() {
		defer close(done)
		conn, err = dialHere(ctx, address)
	})
	<-done
	return conn, err
}

// dialHere makes every attempt on the calling thread.
func dialHere(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// With a fallback, package net would try a name's addresses from other threads.
	dialer := net.Dialer{FallbackDelay: -1}
	if host != "localhost" {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp4", "127.0.0.1:"+port)
	if errors.Is(err, syscall.ECONNREFUSED) {
		if conn6, err6 := dialer.DialContext(ctx, "tcp6", "[::1]:"+port); err6 == nil {
			return conn6, nil
		}
	}
	return conn, err
}
