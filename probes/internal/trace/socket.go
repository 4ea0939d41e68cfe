//go:build linux

package trace

import (
	"encoding/binary"
	"net/netip"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

// This file says whom a socket call talks to, and what it sends.

const (
	// firstEphemeral is the lowest of the ports that the kernel hands out, anew in each trial.
	firstEphemeral = 32768
	mostSentRead   = 512
)

// readSocket finds the peer and the message of a call on a socket, once.
func (c *call) readSocket(namer *naming.Namer) {
	if c.subject != aFile || c.detail != "socket" || c.peer != "" {
		return
	}
	c.peer = peerOf(c.thread.process, int(int32(c.info.args[0])), namer)
	c.message = c.sent()
}

// peerOf names the other end of a socket in words that are the same in every trial.
func peerOf(p *process, fd int, namer *naming.Namer) string {
	const unknown = "socket"
	socket, err := proc.Borrow(p.id, fd)
	if err != nil {
		return unknown
	}
	defer unix.Close(socket)
	own, _ := unix.Getsockname(socket) // one that has no address is named without
	peer, _ := unix.Getpeername(socket)
	if name := steadyAddress(peer, namer); name != "" {
		return name
	}
	if name := steadyAddress(own, namer); name != "" && peer != nil {
		return "a client of " + name
	}
	return unknown
}

// steadyAddress returns "" for an address that the kernel has picked, or that is none.
func steadyAddress(address unix.Sockaddr, namer *naming.Namer) string {
	var host netip.Addr
	var port int
	switch address := address.(type) {
	case *unix.SockaddrInet4:
		host = netip.AddrFrom4(address.Addr)
		port = address.Port
	case *unix.SockaddrInet6:
		host = netip.AddrFrom16(address.Addr).Unmap()
		port = address.Port
	case *unix.SockaddrUnix:
		return namer.General(strings.TrimPrefix(address.Name, "@"))
	}
	if port == 0 || port >= firstEphemeral {
		return ""
	}
	return netip.AddrPortFrom(host, uint16(port)).String()
}

// sent returns the beginning of what a call sends, if it sends anything.
func (c *call) sent() []byte {
	switch c.name {
	case "write", "writev", "sendto":
		return c.written(mostSentRead)
	case "sendmsg":
		const vectorsAt, countAt, headerSize = 16, 24, 32 // in a struct msghdr
		header := proc.Peek(c.thread.id, c.info.args[1], make([]byte, headerSize))
		if len(header) < headerSize {
			return nil
		}
		vectors := binary.NativeEndian.Uint64(header[vectorsAt:])
		return gathered(c.thread.id, vectors, binary.NativeEndian.Uint64(header[countAt:]), mostSentRead)
	}
	return nil
}
