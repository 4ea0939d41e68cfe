package trace

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

const instructionSize = 2 // of the one that makes a call

// cancelCall makes the kernel skip the call that the thread is entering. Called
// at that call's exit, rewind puts the thread back just before its instruction.
func cancelCall(tid int) (rewind func() error, err error) {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(tid, &regs); err != nil {
		return nil, err
	}
	number := regs.Orig_rax
	regs.Orig_rax = ^uint64(0)
	return func() error {
		regs.Rax = number
		regs.Rip -= instructionSize
		return unix.PtraceSetRegs(tid, &regs)
	}, unix.PtraceSetRegs(tid, &regs)
}

// retryCall puts a thread that is at the exit of a call back just before it.
func retryCall(tid int, call syscallInfo) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) {
		regs.Rax = call.value
		regs.Orig_rax = ^uint64(0)
		regs.Rip -= instructionSize
	})
}

// setArgument sets an argument of the call that the thread is in.
func setArgument(tid, i int, value uint64) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) {
		*[]*uint64{&regs.Rdi, &regs.Rsi, &regs.Rdx, &regs.R10, &regs.R8, &regs.R9}[i] = value
	})
}

// interruptedCall returns the call that has just failed with EINTR, in a thread that is
// stopped at a signal.
func interruptedCall(tid int) (name string, interrupted bool) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(tid, &regs) != nil {
		return "", false
	}
	inCall := int64(regs.Orig_rax) >= 0
	return seccomp.Native.SyscallNumbers[int(regs.Orig_rax)], inCall && int64(regs.Rax) == -int64(unix.EINTR)
}

// restartUnlessHandled has the kernel restart that call, unless a handler runs first.
func restartUnlessHandled(tid int) {
	restartNoHandler := int64(-514)
	_ = changeRegisters(tid, func(regs *unix.PtraceRegs) { regs.Rax = uint64(restartNoHandler) }) // it may have died
}

// A breakpoint's TRAP has this code, and leaves the thread so far past its address.
const (
	breakpointCode = 0x80 // SI_KERNEL
	pastBreakpoint = 1
)

// setResult sets that of the call which the thread is leaving.
func setResult(tid int, result int64) error {
	return changeRegisters(tid, func(regs *unix.PtraceRegs) { regs.Rax = uint64(result) })
}

func stackPointer(regs *unix.PtraceRegs) *uint64 { return &regs.Rsp }

// prepareCall has a function called with an address and a 0. The stack is free below that address, but for a word of 0.
func prepareCall(regs *unix.PtraceRegs, function, address uint64) {
	regs.Rip, regs.Rdi, regs.Rsi, regs.Rsp = function, address, 0, address-wordSize
	regs.Rax, regs.Orig_rax = 0, ^uint64(0)
}
