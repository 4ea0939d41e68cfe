//go:build linux

package proc

import (
	"fmt"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// TellsExits reports whether the kernel tells the holder of a pidfd how that process ended.
var TellsExits = sync.OnceValue(func() bool {
	var name unix.Utsname
	_ = unix.Uname(&name) // it cannot fail
	var major, minor int
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor) // else it is taken for old
	return major > 6 || major == 6 && minor >= 15
})

// OpenPidfd returns a pidfd of a process of this /proc, or -1.
func (p FS) OpenPidfd(pid int) int {
	namespace, err := unix.Openat(int(p), "1/ns/pid", unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	defer unix.Close(namespace)
	ours, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(namespace), unix.NS_GET_PID_FROM_PIDNS, uintptr(pid))
	if errno != 0 {
		return -1
	}
	pidfd, err := unix.PidfdOpen(int(ours), 0)
	if err != nil {
		return -1
	}
	return pidfd
}

// IsFreshFork reports whether a process has been forked, and has not yet got as far as an exec or to
// work of its own.
func (p FS) IsFreshFork(pid int) bool {
	return p.IsMereFork(pid) && !p.IsAsleep(pid) && p.CPUTime(pid) == 0
}

// IsMereFork reports whether a process has made no exec since its fork.
func (p FS) IsMereFork(pid int) bool {
	const flags, forkedWithNoExec = 6, 0x40 // PF_FORKNOEXEC
	fields := p.stat(pid)
	if len(fields) <= flags {
		return false
	}
	bits, _ := strconv.ParseUint(fields[flags], 10, 64)
	return bits&forkedWithNoExec != 0
}

// IsAsleep reports whether the first thread of a process waits for something.
func (p FS) IsAsleep(pid int) bool {
	fields := p.stat(pid)
	return len(fields) > 0 && fields[0] == "S"
}
