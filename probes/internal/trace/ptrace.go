//go:build linux

package trace

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallInfo is struct ptrace_syscall_info, the same on every architecture.
type syscallInfo struct {
	op     uint8
	_      [3]uint8
	arch   uint32
	ip, sp uint64
	value  uint64 // the call's number at an entry, its result at an exit
	args   [6]uint64
	_      uint64
}

// request makes a ptrace request that takes no pointer. A stopped thread can be
// killed at any moment, so ESRCH is ordinary: wait4 will report the death.
func request(what, tid int, data uintptr) unix.Errno {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(what), uintptr(tid), 0, data, 0, 0)
	return errno
}

func callAt(tid int) (info syscallInfo, ok bool) {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return info, errno == 0
}

// Forbidden says why ptrace was refused.
type Forbidden struct{ errno unix.Errno }

func (f Forbidden) Error() string {
	why := "a seccomp profile or security module denies it, or racewindow is itself being traced"
	setting, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // not every kernel has it
	if scope := strings.TrimSpace(string(setting)); scope > "1" {
		why = "the sysctl kernel.yama.ptrace_scope is " + scope + "; it must be 0 or 1"
	}
	return fmt.Sprintf("ptrace is forbidden here (%v): %s", f.errno, why)
}

// peek reads up to len(buf) bytes of a thread's memory.
func peek(tid int, address uint64, buf []byte) []byte {
	if len(buf) == 0 {
		return nil
	}
	// A read stops at the first piece that is not all mapped, so it is cut at the page's end.
	const page = 4096
	first := min(len(buf), int(page-address%page))
	local := []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: len(buf) - first}}
	n, _ := unix.ProcessVMReadv(tid, local, remote, 0)
	return buf[:max(n, 0)]
}

func peekString(tid int, address uint64) string {
	var buf [unix.PathMax]byte
	text, _, ended := bytes.Cut(peek(tid, address, buf[:256]), []byte{0})
	if !ended {
		text, _, _ = bytes.Cut(peek(tid, address, buf[:]), []byte{0})
	}
	return string(text)
}
