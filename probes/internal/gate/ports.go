//go:build linux

package gate

import (
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/seccomp"
)

// Servers shut many connections down for writing, which never stops a listener.
var portPicks = []seccomp.Pick{
	{Call: "listen"},
	{Call: "shutdown", If: &seccomp.Test{Argument: 1, Is: bpf.JumpNotEqual, Value: unix.SHUT_WR}},
}

// changeListener makes the call for the thread, if its socket listens on a watched port or
// is about to. It reports false if the call is still to be made.
func (g *Gate) changeListener(thread int, name string, args [6]uint64) (made bool) {
	socket, err := proc.Borrow(g.procs.Status(thread).ID("Tgid"), int(int32(args[0])))
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	port := portOf(socket)
	if !slices.Contains(g.Ports, port) {
		return false
	}
	option := int(int32(args[1]))
	if name == "listen" {
		return g.observer.Listen(port, socket, func() error { return unix.Listen(socket, option) }) == nil
	}
	if listens, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens == 0 {
		return false
	}
	return g.observer.Unlisten(port, socket, func() error { return unix.Shutdown(socket, option) }) == nil
}

// portOf returns 0 for a socket that has no port.
func portOf(socket int) int {
	address, _ := unix.Getsockname(socket)
	switch address := address.(type) {
	case *unix.SockaddrInet4:
		return address.Port
	case *unix.SockaddrInet6:
		return address.Port
	}
	return 0
}
