//go:build linux

package intercept

import (
	"encoding/binary"
	"slices"
	"strconv"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// Servers shut many connections down for writing, which never stops a listener.
var portPicks = []seccomp.Pick{
	{Call: "listen"},
	{Call: "shutdown", If: &seccomp.Test{Argument: 1, Is: bpf.JumpNotEqual, Value: unix.SHUT_WR}},
}

// changeListener makes the call for the thread, if its socket listens on a watched port or
// is about to. It reports false if the call is still to be made.
func (in *Interceptor) changeListener(thread int, name string, args [6]uint64) (made bool) {
	socket, err := proc.Borrow(in.procs.Status(thread).ID("Tgid"), int(int32(args[0])))
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	port := portOf(socket)
	if !slices.Contains(in.Ports, port) {
		return false
	}
	option := int(int32(args[1]))
	if name == "listen" {
		return in.observer.Listen(port, socket, func() error { return unix.Listen(socket, option) }) == nil
	}
	if listens, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); listens == 0 {
		return false
	}
	return in.observer.Unlisten(port, socket, func() error { return unix.Shutdown(socket, option) }) == nil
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

// tag marks a socket that is about to connect. The kernel then makes the call as usual.
func (in *Interceptor) tag(thread int, args [6]uint64) {
	socket, err := proc.Borrow(in.procs.Status(thread).ID("Tgid"), int(int32(args[0])))
	if err != nil {
		if in.procs.Link(thread, "fd/"+strconv.Itoa(int(int32(args[0])))) != "" { // else the call fails too
			in.missedTag.Store(true)
		}
		return
	}
	defer unix.Close(socket)
	isolate.SetHops(socket, in.Hops)
}

// noteUnix records an attempt to connect, if it is to a Unix socket. The name of an abstract one begins with @.
func (in *Interceptor) noteUnix(thread int, args [6]uint64) {
	const familySize, mostSockets, mostTimes = 2, 100, 10_000
	address := proc.Peek(thread, args[1], make([]byte, min(args[2], unix.SizeofSockaddrUnix)))
	if len(address) <= familySize || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return
	}
	if address[familySize] == 0 {
		address[familySize] = '@'
	}
	name := unix.ByteSliceToString(address[familySize:])
	if times := in.Dialled[name]; times != nil || len(in.Dialled) < mostSockets {
		if len(times) == mostTimes { // the latest tell most
			times = slices.Delete(times, 1, mostTimes/2)
		}
		in.Dialled[name] = append(times, in.observer.Now())
	}
}

// TaggedAll reports whether every connection so far has its hop limit. Any thread may ask.
func (in *Interceptor) TaggedAll() bool { return in.Hops != 0 && !in.missedTag.Load() }
