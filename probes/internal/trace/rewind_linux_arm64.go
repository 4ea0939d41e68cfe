package trace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// cancelCall makes the kernel skip the call that the thread is entering. Called
// at that call's exit, rewind puts the thread back just before its instruction.
func cancelCall(tid int) (rewind func() error, err error) {
	const instructionSize = 4
	var regs unix.PtraceRegsArm64
	if err := unix.PtraceGetRegSetArm64(tid, unix.NT_PRSTATUS, &regs); err != nil {
		return nil, err
	}
	// The number of the running call is not among the ordinary registers.
	none := int32(-1)
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(&none)), Len: uint64(unsafe.Sizeof(none))}
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_SETREGSET, uintptr(tid),
		unix.NT_ARM_SYSTEM_CALL, uintptr(unsafe.Pointer(&vector)), 0, 0); errno != 0 {
		return nil, errno
	}
	return func() error {
		regs.Pc -= instructionSize
		return unix.PtraceSetRegSetArm64(tid, unix.NT_PRSTATUS, &regs)
	}, nil
}
