package stacks

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Registers, by their DWARF numbers.
const (
	firstArgument     = 5
	stackPointer      = 7
	goSpareRegister   = 12 // where Go's assembly keeps what must outlast a call to the kernel or the vDSO
	goroutineRegister = 14
	linkRegister      = 16 // no real one: the column of the return address
)

const (
	// hasLinkRegister is whether a call leaves its return address in a register, or pushes it.
	hasLinkRegister = false
	// codeAddressMask takes the signature off a return address.
	codeAddressMask = ^uint64(0)
	// maxThreadRecord is how far pthread_self may lie below the thread pointer.
	maxThreadRecord = 0
)

// signalReturn is the code that a handler returns to: mov $15, %rax; syscall.
const signalReturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"

// There, the interrupted registers lie at this distance from the stack pointer.
const signalContext = 40

// signalRegisters are those in their order, which the program counter follows.
var signalRegisters = []uint64{8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7}

func (r *Registers) read() error {
	var set unix.PtraceRegs
	if err := readRegisterSet(r.Thread, unix.NT_PRSTATUS, &set); err != nil {
		return err
	}
	for number, value := range [...]uint64{
		set.Rax, set.Rdx, set.Rcx, set.Rbx, set.Rsi, set.Rdi, set.Rbp, set.Rsp,
		set.R8, set.R9, set.R10, set.R11, set.R12, set.R13, set.R14, set.R15,
	} {
		r.general.Set(uint64(number), value)
	}
	r.pc = set.Rip
	r.threadPointer = set.Fs_base
	return nil
}

// rewoundCall finds none: this kernel remembers the call that a signal has interrupted.
func (r *Registers) rewoundCall(*memory) (number int, found bool) { return 0, false }

// callTarget returns where the code at an address leads, if it begins with a direct call.
func callTarget(code []byte, address uint64) (target uint64, isCall bool) {
	const opcode, size = 0xe8, 5
	if len(code) < size || code[0] != opcode {
		return 0, false
	}
	return address + size + uint64(int32(binary.LittleEndian.Uint32(code[1:]))), true
}
