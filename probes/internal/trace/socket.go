//go:build linux

package trace

import (
	"encoding/binary"
	"fmt"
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
	mostSentShown  = 48
)

func (c *call) onSocket() bool { return c.subject == aFile && c.detail == "socket" }

// readSocket finds the peer and the message of a call on a socket, once.
func (t *Tracer) readSocket(th *thread, c *call) {
	if !c.onSocket() || c.peer != "" {
		return
	}
	c.peer = t.peerOf(th.process, int(int32(c.info.args[0])))
	c.message = sent(th.id, c)
}

// peerOf names the other end of a socket in words that are the same in every trial.
func (t *Tracer) peerOf(p *process, fd int) string {
	const unknown = "socket"
	socket, err := proc.Borrow(p.id, fd)
	if err != nil {
		return unknown
	}
	defer unix.Close(socket)
	own, _ := unix.Getsockname(socket) // one that has no address is named without
	peer, _ := unix.Getpeername(socket)
	if name := t.steadyAddress(peer); name != "" {
		return name
	}
	if name := t.steadyAddress(own); name != "" && peer != nil {
		return "a client of " + name
	}
	return unknown
}

// steadyAddress returns "" for an address that the kernel has picked, or that is none.
func (t *Tracer) steadyAddress(address unix.Sockaddr) string {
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
		return t.namer.General(strings.TrimPrefix(address.Name, "@"))
	}
	if port == 0 || port >= firstEphemeral {
		return ""
	}
	return netip.AddrPortFrom(host, uint16(port)).String()
}

// sent returns the beginning of what a call sends, if it sends anything.
func sent(tid int, c *call) []byte {
	switch c.name {
	case "write", "writev", "sendto":
		return written(tid, c, mostSentRead)
	case "sendmsg":
		const vectorsAt, countAt, headerSize = 16, 24, 32 // in a struct msghdr
		header := proc.Peek(tid, c.info.args[1], make([]byte, headerSize))
		if len(header) < headerSize {
			return nil
		}
		vectors := binary.NativeEndian.Uint64(header[vectorsAt:])
		return gathered(tid, vectors, binary.NativeEndian.Uint64(header[countAt:]), mostSentRead)
	}
	return nil
}

// shown words a call for a person, with a socket's peer and the start of its message.
func (t *Tracer) shown(c *call) string {
	if c.peer == "" {
		return strings.TrimSpace(c.name + " " + naming.Relative(c.detail, t.Dir))
	}
	text := c.name + " " + c.peer
	if len(c.message) == 0 || !naming.IsText(c.message) {
		return text
	}
	message := t.Secrets.Head(string(c.message)) // before it is cut, and quoted
	if end := min(len(naming.BeforeCredentials(message)), mostSentShown); end < len(message) {
		return fmt.Sprintf("%s %q…", text, message[:end])
	}
	return fmt.Sprintf("%s %q", text, message)
}
