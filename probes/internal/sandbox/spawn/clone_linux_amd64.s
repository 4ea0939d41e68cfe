#include "textflag.h"

#define SYS_clone 56
#define SYS_exit 60

// func cloneAndRun(flags uintptr, pidfd *int32, first, last *call, failed *failure) int
TEXT ·cloneAndRun(SB), NOSPLIT|NOFRAME, $0-48
	MOVQ flags+0(FP), DI
	XORQ SI, SI
	MOVQ pidfd+8(FP), DX
	XORQ R10, R10
	XORQ R8, R8
	MOVQ first+16(FP), R12
	MOVQ last+24(FP), R13
	MOVQ failed+32(FP), BX
	MOVQ $SYS_clone, AX
	SYSCALL
	TESTQ AX, AX
	JEQ   run
	MOVQ  AX, ret+40(FP)
	RET

run:
	// The child. Its stack is the parent's, so it keeps to registers.
	MOVQ 0(R12), AX
	MOVQ 8(R12), DI
	MOVQ 16(R12), SI
	MOVQ 24(R12), DX
	MOVQ 32(R12), R10
	MOVQ 40(R12), R8
	MOVQ 48(R12), R9
	SYSCALL
	TESTQ AX, AX
	JGE   advance
	CMPQ  56(R12), $0
	JEQ   fail

advance:
	CMPQ R12, R13
	JEQ  run
	ADDQ $64, R12
	JMP  run

fail:
	NEGQ AX
	MOVQ AX, 8(BX)
	MOVQ R12, 0(BX)
	MOVQ $127, DI
	MOVQ $SYS_exit, AX
	SYSCALL
	JMP  fail
