package cfi

import "github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"

// The operations, DW_OP_* in the standard, that are found in call frame information: in signal
// trampolines, in linkage tables, and in functions that realign their stack. None of them jumps,
// so every expression ends.
const (
	opDeref        = 0x06
	opConst1u      = 0x08 // then signed and unsigned in turn, of 1, 2, 4 and 8 bytes
	opConst8s      = 0x0f
	opConstu       = 0x10
	opConsts       = 0x11
	opDup          = 0x12
	opDrop         = 0x13
	opAnd          = 0x1a
	opMinus        = 0x1c
	opMul          = 0x1e
	opOr           = 0x21
	opPlus         = 0x22
	opPlusConstant = 0x23
	opShl          = 0x24
	opShr          = 0x25
	opGe           = 0x2a
	opLiteral0     = 0x30
	opLiteral31    = 0x4f
	opRegister0    = 0x70 // a register's value, plus an offset
	opRegister31   = 0x8f
)

const maxOperands = 16

type evaluation struct {
	cursor.Cursor
	operands [maxOperands]uint64
	depth    int
}

// evaluate runs an expression, which begins with the given operands.
func evaluate(expression []byte, registers *Registers, memory Memory, operands ...uint64) (uint64, bool) {
	e := evaluation{Cursor: cursor.Cursor{Data: expression}}
	e.depth = copy(e.operands[:], operands)
	for e.More() {
		switch op := e.Byte(); {
		case op >= opLiteral0 && op <= opLiteral31:
			e.push(uint64(op - opLiteral0))
		case op >= opRegister0 && op <= opRegister31:
			e.push(e.must(registers.Get(uint64(op-opRegister0))) + e.SLEB())
		case op >= opConst1u && op <= opConst8s:
			e.pushConstant(op - opConst1u)
		case op == opDeref:
			e.push(e.must(memory.Word(e.pop())))
		default:
			e.calculate(op)
		}
	}
	result := e.pop()
	return result, !e.Failed
}

func (e *evaluation) pushConstant(variant byte) {
	size := uint64(1) << (variant / 2)
	if variant%2 == 0 {
		e.push(e.Unsigned(size))
	} else {
		e.push(e.Signed(size))
	}
}

func (e *evaluation) calculate(op byte) {
	switch op {
	case opConstu:
		e.push(e.ULEB())
	case opConsts:
		e.push(e.SLEB())
	case opPlusConstant:
		e.push(e.pop() + e.ULEB())
	case opDrop:
		e.pop()
	case opDup:
		top := e.pop()
		e.push(top)
		e.push(top)
	default:
		right := e.pop()
		e.push(e.must(combine(op, e.pop(), right)))
	}
}

func combine(op byte, left, right uint64) (result uint64, known bool) {
	switch op {
	case opAnd:
		return left & right, true
	case opOr:
		return left | right, true
	case opPlus:
		return left + right, true
	case opMinus:
		return left - right, true
	case opMul:
		return left * right, true
	case opShl:
		return left << right, true
	case opShr:
		return left >> right, true
	case opGe:
		if int64(left) >= int64(right) {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func (e *evaluation) must(value uint64, ok bool) uint64 {
	if !ok {
		e.Fail()
	}
	return value
}

func (e *evaluation) push(value uint64) {
	if e.depth == maxOperands {
		e.Fail()
		return
	}
	e.operands[e.depth] = value
	e.depth++
}

func (e *evaluation) pop() uint64 {
	if e.depth == 0 {
		e.Fail()
		return 0
	}
	e.depth--
	return e.operands[e.depth]
}
