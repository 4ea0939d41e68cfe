//go:build linux

package capture

import (
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel copies the head of each packet into a ring of shared memory; see packet(7). A
// socket's queue would be bounded by a setting of the host's, and wake the probe for each packet.
const (
	frameSize = 256
	frames    = 8192
	blockSize = 64 << 10
	// protocolAll is ETH_P_ALL in the network's byte order, on the little-endian machines that the
	// probe is built for.
	protocolAll = unix.ETH_P_ALL << 8
)

type ring struct {
	socket int
	memory []byte
	next   int
	// home is the address that loopback stands for in its network. It is zero in the sandbox's own.
	home netip.Addr
}

// openRing takes in what any interface of the calling thread's network receives. With a home, that
// is only its loopback: all else crosses the bridge, and is seen there.
func openRing(home netip.Addr) (_ *ring, err error) {
	const loopbackNumber = 1
	link := &unix.SockaddrLinklayer{Protocol: protocolAll}
	if home.IsValid() {
		link.Ifindex = loopbackNumber
	}
	r := &ring{home: home}
	if r.socket, err = unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return nil, fmt.Errorf("open a packet socket (needs NET_RAW): %w", err)
	}
	request := &unix.TpacketReq{
		Block_size: blockSize, Block_nr: frames * frameSize / blockSize, Frame_size: frameSize, Frame_nr: frames,
	}
	err = errors.Join(
		unix.SetsockoptInt(r.socket, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V2),
		unix.SetsockoptInt(r.socket, unix.SOL_PACKET, unix.PACKET_IGNORE_OUTGOING, 1),
		unix.SetsockoptTpacketReq(r.socket, unix.SOL_PACKET, unix.PACKET_RX_RING, request))
	if err == nil {
		r.memory, err = unix.Mmap(r.socket, 0, frames*frameSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err == nil {
		err = unix.Bind(r.socket, link)
	}
	if err != nil {
		r.close()
		return nil, fmt.Errorf("set up a packet socket: %w", err)
	}
	return r, nil
}

// drain visits the packets of TCP and UDP that have come.
func (r *ring) drain(visit func(time.Time, packet)) {
	for range frames {
		frame := r.memory[r.next*frameSize:][:frameSize]
		header := (*unix.Tpacket2Hdr)(unsafe.Pointer(&frame[0]))
		if atomic.LoadUint32(&header.Status)&unix.TP_STATUS_USER == 0 {
			return
		}
		if p, known := parse(frame[header.Net:][:header.Snaplen], int(header.Len)); known {
			p.from = r.placed(p.from)
			p.to = r.placed(p.to)
			visit(time.Unix(int64(header.Sec), int64(header.Nsec)), p)
		}
		atomic.StoreUint32(&header.Status, unix.TP_STATUS_KERNEL)
		r.next = (r.next + 1) % frames
	}
}

func (r *ring) placed(end netip.AddrPort) netip.AddrPort {
	if !r.home.IsValid() || !end.Addr().IsLoopback() {
		return end
	}
	return netip.AddrPortFrom(r.home, end.Port())
}

// hasDropped reports whether the ring was ever full.
func (r *ring) hasDropped() bool {
	stats, err := unix.GetsockoptTpacketStats(r.socket, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	return err != nil || stats.Drops > 0
}

// close takes the kernel some milliseconds.
func (r *ring) close() {
	if r.memory != nil {
		_ = unix.Munmap(r.memory) // it is mapped
	}
	_ = unix.Close(r.socket)
}
