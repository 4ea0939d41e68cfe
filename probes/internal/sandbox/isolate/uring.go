//go:build linux

package isolate

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// refuseIOUring keeps every thread of the probe, and all that they start, from making a ring.
func refuseIOUring() error {
	if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0); errno == unix.EPERM || errno == unix.ENOSYS {
		return nil // the engine or the kernel sees to that
	}
	filter, err := seccomp.Filter(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM), []seccomp.Pick{{Call: "io_uring_setup"}})
	if err != nil {
		return err
	}
	const flags = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(filter))); errno != 0 {
		return fmt.Errorf("refuse io_uring, as Docker does: %w", errno)
	}
	return nil
}
