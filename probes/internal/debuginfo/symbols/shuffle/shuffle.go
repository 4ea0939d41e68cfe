// Package shuffle knows the instructions that only move values among registers and the stack.
//
// Go's compiler puts such moves at the end of a branch, to restore what a call has overwritten,
// and gives them the line that follows. The other branch jumps past them. So a breakpoint at the
// first instruction of the line after mu.Lock() would be met only if the lock was taken. No other
// thread can see a move, so the line may as well begin behind them.
package shuffle

import (
	"debug/elf"
	"encoding/binary"
)

// Length returns that of the first instruction of some code if it is such a move, or does
// nothing. For any other, and for one that is cut off, it returns 0.
func Length(machine elf.Machine, code []byte) int {
	length := lengthOnAMD64(code)
	if machine == elf.EM_AARCH64 {
		length = lengthOnARM64(code)
	}
	if length > len(code) {
		return 0
	}
	return length
}

// arm64Moves are the encodings of moves: an instruction is one if its bits under mask are these.
var arm64Moves = []struct{ mask, bits uint32 }{
	{0xffffffff, 0xd503201f}, // NOP
	{0x3b0003e0, 0x390003e0}, // LDR and STR, at an offset from SP
	{0x3b8003e0, 0x290003e0}, // LDP and STP, likewise
	{0x7fe0ffe0, 0x2a0003e0}, // MOV from a register
	{0x7f8003e0, 0x320003e0}, // MOV of a pattern of bits
	{0x1f800000, 0x12800000}, // MOVN, MOVZ and MOVK
	{0x9f000000, 0x90000000}, // ADRP
}

func lengthOnARM64(code []byte) int {
	const size = 4
	if len(code) < size {
		return 0
	}
	instruction := binary.LittleEndian.Uint32(code)
	for _, move := range arm64Moves {
		if instruction&move.mask == move.bits {
			return size
		}
	}
	return 0
}
