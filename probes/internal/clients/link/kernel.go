//go:build linux

package link

import (
	"encoding/binary"
	"net/netip"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Kernel asks about the server's own sockets, by sock_diag(7). The server cannot notice
// that. Where the kernel lacks it, nothing is known. It is safe for concurrent use.
type Kernel struct {
	mu    sync.Mutex
	fd    int // negative if there is none
	reply [4096]byte
}

// OpenKernel must be called on a thread of the sandbox.
func OpenKernel() *Kernel {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		fd = -1
	}
	return &Kernel{fd: fd}
}

// Close frees its socket.
func (k *Kernel) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = unix.Close(k.fd)
	k.fd = -1
}

// peer is the socket that a packet would come to.
type peer struct {
	listens bool
	inode   uint64 // 0 until it has been accepted
	read    int64  // the bytes that its program has taken
}

// The structures of linux/inet_diag.h.
type (
	socketID struct {
		Port, OtherPort       [2]byte // big-endian
		Address, OtherAddress [16]byte
		Interface             uint32
		Cookie                [2]uint32
	}
	diagRequest struct {
		Header                            unix.NlMsghdr
		Family, Protocol, Extensions, Pad uint8
		States                            uint32
		ID                                socketID
	}
	diagReply struct {
		Family, State, Timer, Retransmits uint8
		ID                                socketID
		Expires, Unread, Unsent, UID      uint32
		Inode                             uint32 // 0 until it has been accepted
	}
)

const (
	diagInfo = 2 // INET_DIAG_INFO: the attribute that holds a tcp_info
	anyValue = ^uint32(0)
)

// find returns the socket at server that is connected to client or, with none, the listener.
func (k *Kernel) find(server, client netip.AddrPort) (found peer, known bool) {
	request := diagRequest{
		Family:     unix.AF_INET6,
		Protocol:   unix.IPPROTO_TCP,
		Extensions: 1 << (diagInfo - 1),
		States:     anyValue,
		ID:         socketID{Cookie: [2]uint32{anyValue, anyValue}},
	}
	request.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST,
	}
	if server.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.Port[:], server.Port())
	binary.BigEndian.PutUint16(request.ID.OtherPort[:], client.Port())
	copy(request.ID.Address[:], server.Addr().AsSlice())
	copy(request.ID.OtherAddress[:], client.Addr().AsSlice())
	packet, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size

	k.mu.Lock()
	defer k.mu.Unlock()
	if _, err := unix.Write(k.fd, packet); err != nil {
		return peer{}, false
	}
	// The kernel has answered by the time that the write returns.
	n, _, err := unix.Recvfrom(k.fd, k.reply[:], unix.MSG_DONTWAIT)
	if err != nil {
		return peer{}, false
	}
	messages, err := syscall.ParseNetlinkMessage(k.reply[:n])
	if err != nil || len(messages) == 0 || messages[0].Header.Type != unix.SOCK_DIAG_BY_FAMILY {
		return peer{}, false
	}
	return peerIn(messages[0].Data)
}

func peerIn(message []byte) (found peer, known bool) {
	var reply diagReply
	size, err := binary.Decode(message, binary.NativeEndian, &reply)
	if err != nil {
		return peer{}, false
	}
	found = peer{listens: reply.State == unix.BPF_TCP_LISTEN, inode: uint64(reply.Inode)}
	const received = int(unix.SizeofRtAttr + unsafe.Offsetof(unix.TCPInfo{}.Bytes_received))
	for rest := message[size:]; len(rest) >= received+8; {
		if binary.NativeEndian.Uint16(rest[2:]) == diagInfo {
			found.read = int64(binary.NativeEndian.Uint64(rest[received:])) - int64(reply.Unread)
			break
		}
		length := max(int(binary.NativeEndian.Uint16(rest)), unix.SizeofRtAttr)
		aligned := (length + unix.RTA_ALIGNTO - 1) &^ (unix.RTA_ALIGNTO - 1)
		rest = rest[min(aligned, len(rest)):]
	}
	return found, true
}
