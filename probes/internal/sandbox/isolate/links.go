//go:build linux

package isolate

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// Only rtnetlink(7) can make a veth pair. These are the requests that a sandbox needs.

const vethPeer = 1 // VETH_INFO_PEER

func bridgeLink(name string, number int) []byte {
	return slices.Concat(
		encode(unix.IfInfomsg{Index: int32(number)}),
		attribute(unix.IFLA_IFNAME, text(name)),
		// The lowest address there is. Else it would take that of each port that has a lower one.
		attribute(unix.IFLA_ADDRESS, []byte{2, 0, 0, 0, 0, 1}),
		attribute(unix.IFLA_LINKINFO, attribute(unix.IFLA_INFO_KIND, text("bridge"))))
}

// pairLink has one end as a port of the bridge, and the other as the uplink of a namespace.
func pairLink(name string, number, bridgeNumber, namespace int) []byte {
	peer := attribute(vethPeer,
		encode(unix.IfInfomsg{}),
		attribute(unix.IFLA_IFNAME, text(uplink)),
		attribute(unix.IFLA_NET_NS_FD, encode(uint32(namespace))))
	return slices.Concat(
		encode(unix.IfInfomsg{Index: int32(number), Flags: unix.IFF_UP, Change: unix.IFF_UP}),
		attribute(unix.IFLA_IFNAME, text(name)),
		attribute(unix.IFLA_MASTER, encode(uint32(bridgeNumber))),
		attribute(unix.IFLA_LINKINFO, attribute(unix.IFLA_INFO_KIND, text("veth")), attribute(unix.IFLA_INFO_DATA, peer)))
}

// addLink makes a link in the calling thread's network.
func addLink(link []byte) error {
	return request(unix.RTM_NEWLINK, unix.NLM_F_CREATE|unix.NLM_F_EXCL, link)
}

func removeLink(number int) error {
	return request(unix.RTM_DELLINK, 0, encode(unix.IfInfomsg{Index: int32(number)}))
}

func request(kind, flags uint16, link []byte) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	header := unix.NlMsghdr{
		Len:   uint32(unix.SizeofNlMsghdr + len(link)),
		Type:  kind,
		Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | flags,
	}
	if _, err := unix.Write(socket, append(encode(header), link...)); err != nil {
		return err
	}
	// The kernel has answered by the time that the write returns.
	var reply [unix.SizeofNlMsghdr + unix.SizeofNlMsgerr]byte
	if _, err := unix.Read(socket, reply[:]); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(reply[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}

func attribute(kind uint16, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	header := encode(unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(body)), Type: kind})
	padding := make([]byte, -len(body)&(unix.RTA_ALIGNTO-1))
	return slices.Concat(header, body, padding)
}

func text(s string) []byte { return append([]byte(s), 0) }

func encode[T uint32 | unix.IfInfomsg | unix.RtAttr | unix.NlMsghdr](value T) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, value) // each has a fixed size
	return data
}
