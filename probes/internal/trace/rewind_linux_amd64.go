package trace

import "golang.org/x/sys/unix"

// cancelCall makes the kernel skip the call that the thread is entering. Called
// at that call's exit, rewind puts the thread back just before its instruction.
func cancelCall(tid int) (rewind func() error, err error) {
	const instructionSize = 2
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
