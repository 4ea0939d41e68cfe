#include "textflag.h"

#define SYS_clone 220
#define SYS_exit 93

// func cloneAndRun(flags uintptr, pidfd *int32, first, last *call, failed *failure) int
TEXT ·cloneAndRun(SB), NOSPLIT|NOFRAME, $0-48
	MOVD flags+0(FP), R0
	MOVD $0, R1
	MOVD pidfd+8(FP), R2
	MOVD $0, R3
	MOVD $0, R4
	MOVD first+16(FP), R10
	MOVD last+24(FP), R11
	MOVD failed+32(FP), R12
	MOVD $SYS_clone, R8
	SVC
	CBZ  R0, run
	MOVD R0, ret+40(FP)
	RET

run:
	// The child. Its stack is the parent's, so it keeps to registers.
	MOVD 0(R10), R8
	MOVD 8(R10), R0
	MOVD 16(R10), R1
	MOVD 24(R10), R2
	MOVD 32(R10), R3
	MOVD 40(R10), R4
	MOVD 48(R10), R5
	SVC
	CMP  $0, R0
	BGE  advance
	MOVD 56(R10), R9
	CBZ  R9, fail

advance:
	CMP R10, R11
	BEQ run
	ADD $64, R10
	B   run

fail:
	NEG  R0, R0
	MOVD R0, 8(R12)
	MOVD R10, 0(R12)
	MOVD $127, R0
	MOVD $SYS_exit, R8
	SVC
	B    fail
