package trace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const instructionSize = 4

// cancelCall makes the kernel skip the call that the thread is entering. Called
// at that call's exit, rewind puts the thread back just before its instruction.
func cancelCall(tid int) (rewind func() error, err error) {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(tid, &regs); err != nil {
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
		return unix.PtraceSetRegs(tid, &regs)
	}, nil
}

// retryCall puts a thread that is at the exit of a call back just before it.
func retryCall(tid int, call syscallInfo) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) {
		regs.Regs[0] = call.args[0]
		regs.Pc -= instructionSize
	})
}

// setArgument sets an argument of the call that the thread is in: the first, only at its entry.
func setArgument(tid, i int, value uint64) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) { regs.Regs[i] = value })
}

// interruptedCall finds none: by the time of a signal, this kernel has forgotten the call.
func interruptedCall(int) (name string, interrupted bool) { return "", false }

func restartUnlessHandled(int) {}

// A breakpoint's TRAP has this code, and leaves the thread so far past its address.
const (
	breakpointCode = trapBreakpoint
	pastBreakpoint = 0
)

// setResult sets that of the call which the thread is leaving.
func setResult(tid int, result int64) error { return setArgument(tid, 0, uint64(result)) }

func stackPointer(regs *unix.PtraceRegs) *uint64 { return &regs.Sp }

// prepareCall has a function called with an address and a 0. The stack is free below that address.
func prepareCall(regs *unix.PtraceRegs, function, address uint64) {
	const link = 30
	regs.Pc, regs.Regs[0], regs.Regs[1], regs.Regs[link], regs.Sp = function, address, 0, 0, address-stackAlignment
}
