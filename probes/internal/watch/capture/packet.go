//go:build linux

package capture

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// The flags of TCP.
const (
	syn   = 0x02
	reset = 0x04
	ack   = 0x10
)

// packet is one of TCP or UDP.
type packet struct {
	route
	hops     int
	flags    byte
	sequence uint32
	data     int // how many bytes it carries
}

type route struct {
	from, to netip.AddrPort
	udp      bool
}

func (r route) back() route { return route{from: r.to, to: r.from, udp: r.udp} }

func (p packet) opens() bool { return p.flags&(syn|ack) == syn }

// parse reads the head of a packet that has this length in all.
func parse(head []byte, length int) (p packet, known bool) {
	const v4Size, v6Size, udpSize, tcpSize = 20, 40, 8, 20
	var from, to netip.Addr
	var protocol byte
	var size int
	switch {
	case len(head) >= v4Size && head[0]>>4 == 4:
		if isLaterFragment := binary.BigEndian.Uint16(head[6:])&0x1fff != 0; isLaterFragment {
			return p, false
		}
		size = int(head[0]&0xf) * 4
		p.hops = int(head[8])
		protocol = head[9]
		from = netip.AddrFrom4([4]byte(head[12:]))
		to = netip.AddrFrom4([4]byte(head[16:]))
	case len(head) >= v6Size && head[0]>>4 == 6:
		size = v6Size
		protocol = head[6]
		p.hops = int(head[7])
		from = netip.AddrFrom16([16]byte(head[8:]))
		to = netip.AddrFrom16([16]byte(head[24:]))
	default:
		return p, false
	}
	segment := head[min(size, len(head)):]
	switch {
	case protocol == unix.IPPROTO_UDP && len(segment) >= udpSize:
		p.udp = true
		p.data = length - size - udpSize
	case protocol == unix.IPPROTO_TCP && len(segment) >= tcpSize:
		p.sequence = binary.BigEndian.Uint32(segment[4:])
		p.flags = segment[13]
		p.data = length - size - int(segment[12]>>4)*4
	default:
		return p, false
	}
	p.from = netip.AddrPortFrom(from, binary.BigEndian.Uint16(segment))
	p.to = netip.AddrPortFrom(to, binary.BigEndian.Uint16(segment[2:]))
	return p, true
}
