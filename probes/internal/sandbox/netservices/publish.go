//go:build linux

package netservices

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"

	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// Publish passes the connections to a port of loopback on to a program, as Docker's proxy does. It
// is for the commands of a scenario. The clients that racewindow plays need none.
func Publish(at netip.AddrPort, dialer httpget.Dialer, to netip.AddrPort) (io.Closer, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			caller, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go relay(caller, dialer, to)
		}
	}()
	return listener, nil
}

// relay ends when both sides have, as they do at the latest with the trial.
func relay(caller *net.TCPConn, dialer httpget.Dialer, to netip.AddrPort) {
	defer caller.Close()
	conn, err := dialer.Dial(context.Background(), to.String())
	if err != nil {
		return
	}
	defer conn.Close()
	called := conn.(halfCloser)
	var both sync.WaitGroup
	both.Go(func() { pass(caller, called) })
	both.Go(func() { pass(called, caller) })
	both.Wait()
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

func pass(from, to halfCloser) {
	_, _ = io.Copy(to, from) // however that ended, the other side learns of it
	_ = to.CloseWrite()
}
