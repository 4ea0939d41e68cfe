package stacks

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Registers, by their DWARF numbers.
const (
	firstArgument      = 0
	callNumberRegister = 8
	goSpareRegister    = 20 // where Go's assembly keeps what must outlast a call to the vDSO
	goroutineRegister  = 28
	linkRegister       = 30
	stackPointer       = 31
)

const (
	// hasLinkRegister is whether a call leaves its return address in a register, or pushes it.
	hasLinkRegister = true
	// codeAddressMask takes the signature off a return address.
	codeAddressMask = uint64(1)<<48 - 1
	// maxThreadRecord is how far pthread_self may lie below the thread pointer.
	maxThreadRecord = 4096
)

const (
	instructionSize = 4
	systemCall      = "\x01\x00\x00\xd4" // svc #0
	// signalReturn is the code that a handler returns to: mov x8, #139; svc #0.
	signalReturn = "\x68\x11\x80\xd2" + systemCall
)

// There, the interrupted registers lie at this distance from the stack pointer: after a
// siginfo, the start of a ucontext, and the address of the fault.
const signalContext = 128 + 176 + 8

// signalRegisters are those in their order, which the program counter follows.
var signalRegisters = []uint64{
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
}

func (r *Registers) read() error {
	var set unix.PtraceRegsArm64
	if err := readRegisterSet(r.Thread, unix.NT_PRSTATUS, &set); err != nil {
		return err
	}
	for number, value := range set.Regs {
		r.general.Set(uint64(number), value)
	}
	r.general.Set(stackPointer, set.Sp)
	r.pc = set.Pc
	return readRegisterSet(r.Thread, unix.NT_ARM_TLS, &r.threadPointer)
}

// rewoundCall returns the call that a signal has interrupted. By the time of the stop this
// kernel has forgotten it, and has put the thread back on its instruction.
func (r *Registers) rewoundCall(m *memory) (number int, found bool) {
	value, _ := r.general.Get(callNumberRegister)
	return int(value), m.holds(r.pc, systemCall)
}

// callTarget returns where the code at an address leads, if it begins with a direct call.
func callTarget(code []byte, address uint64) (target uint64, isCall bool) {
	const opcode, opcodeBits = 0b100101, 6 // bl
	if len(code) < instructionSize || address%instructionSize != 0 {
		return 0, false
	}
	instruction := binary.LittleEndian.Uint32(code)
	distance := int32(instruction<<opcodeBits) >> opcodeBits
	return address + uint64(distance*instructionSize), instruction>>(32-opcodeBits) == opcode
}
