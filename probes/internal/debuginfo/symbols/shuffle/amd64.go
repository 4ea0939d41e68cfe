package shuffle

// An instruction of amd64 is a prefix, a REX byte, an opcode, and an operand that begins with a
// ModRM byte. All but the opcode can be absent.

const (
	longestInstruction = 15

	operandSizePrefix = 0x66
	escape            = 0x0f // the first byte of an opcode that has two

	rexWide          = 0x08
	rexHighRegisters = 0x03 // they extend the index and the base, which is then not SP
)

func lengthOnAMD64(code []byte) int {
	var padded [longestInstruction]byte
	copy(padded[:], code)
	at := 0
	prefix := padded[0]
	if prefix == operandSizePrefix || prefix == 0xf2 || prefix == 0xf3 {
		at++
	}
	var rex byte
	if padded[at]&0xf0 == 0x40 {
		rex = padded[at]
		at++
	}
	opcode := int(padded[at])
	at++
	if opcode == escape {
		opcode = escape<<8 | int(padded[at])
		at++
	}
	o := readOperand(padded[at:], rex)

	switch opcode {
	case 0x90: // NOP
		return at
	case 0xb8, 0xb9, 0xba, 0xbb, 0xbc, 0xbd, 0xbe, 0xbf: // MOV of a constant
		return at + constantSize(prefix, rex)
	case 0x8d, 0x0f1f: // LEA, and a long NOP: they read no memory
		return at + o.length
	case 0x31, 0x63, 0x88, 0x89, 0x8a, 0x8b, 0x0f10, 0x0f11, 0x0fb6, 0x0fb7, 0x0fbe, 0x0fbf: // XOR, and each MOV
		if o.isPrivate {
			return at + o.length
		}
	}
	return 0
}

func constantSize(prefix, rex byte) int {
	switch {
	case rex&rexWide != 0:
		return 8
	case prefix == operandSizePrefix:
		return 2
	default:
		return 4
	}
}

// operand is a ModRM byte, with what it calls for.
type operand struct {
	length    int
	isPrivate bool // it is a register, or lies at an offset from SP
}

func readOperand(code []byte, rex byte) operand {
	const (
		plain, shortOffset, longOffset, register = 0, 1, 2, 3 // the modes
		hasIndexByte, noBase                     = 4, 5       // two of the bases
		fromSP                                   = 0x24       // an index byte
	)
	mode := code[0] >> 6
	base := code[0] & 7
	if mode == register {
		return operand{length: 1, isPrivate: true}
	}
	o := operand{length: 1}
	if base == hasIndexByte {
		o.length++
		o.isPrivate = code[1] == fromSP && rex&rexHighRegisters == 0
		base = code[1] & 7
	}
	if mode == shortOffset {
		o.length++
	} else if mode == longOffset || mode == plain && base == noBase {
		o.length += 4
	}
	return o
}
