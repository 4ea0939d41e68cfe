//go:build linux

package trace

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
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

// The codes of a TRAP that the processor has raised.
const (
	trapBreakpoint = 1
	trapSingleStep = 2
)

// signalCode says where the signal that a thread is stopped at came from.
func signalCode(tid int) int32 {
	var info unix.Siginfo
	_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(tid),
		0, uintptr(unsafe.Pointer(&info)), 0, 0) // 0 is the code of a kill
	return info.Code
}

// exchangeMask reads a thread's signal mask into mask, or sets it from there.
func exchangeMask(how, tid int, mask *probes.SignalSet) {
	_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, uintptr(how), uintptr(tid),
		unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask)), 0, 0) // it may have died
}

func programCounter(tid int) (uint64, error) {
	var regs unix.PtraceRegs
	err := unix.PtraceGetRegs(tid, &regs)
	return regs.PC(), err
}

func jump(tid int, address uint64) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) { regs.SetPC(address) })
}

func changeRegisters(tid int, change func(*unix.PtraceRegs)) error {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(tid, &regs); err != nil {
		return err
	}
	change(&regs)
	return unix.PtraceSetRegs(tid, &regs)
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
