//go:build linux

package proc

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Peek reads up to len(buf) bytes of a thread's memory.
func Peek(tid int, address uint64, buf []byte) []byte {
	if len(buf) == 0 {
		return nil
	}
	// A read stops at the first piece that is not all mapped, so it is cut at the page's end.
	const page = 4096
	first := min(len(buf), int(page-address%page))
	local := []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}}
	remote := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first},
		{Base: uintptr(address) + uintptr(first), Len: len(buf) - first},
	}
	n, _ := unix.ProcessVMReadv(tid, local, remote, 0)
	return buf[:max(n, 0)]
}

// PeekString reads a path from a thread's memory.
func PeekString(tid int, address uint64) string {
	var buf [unix.PathMax]byte
	text, _, ended := bytes.Cut(Peek(tid, address, buf[:256]), []byte{0})
	if !ended {
		text, _, _ = bytes.Cut(Peek(tid, address, buf[:]), []byte{0})
	}
	return string(text)
}

// PeekPort returns the port in a socket address, or -1 if it has none.
func PeekPort(tid int, address uint64) int {
	head := Peek(tid, address, make([]byte, 4))
	if len(head) < 4 || head[0] != unix.AF_INET && head[0] != unix.AF_INET6 {
		return -1
	}
	return int(binary.BigEndian.Uint16(head[2:]))
}

// Poke writes to a thread's memory, all of which must be mapped.
func Poke(tid int, address uint64, data []byte) error {
	local := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}
	_, err := unix.ProcessVMWritev(tid, local, remote, 0)
	return err
}
