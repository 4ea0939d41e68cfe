// Package pylines reads the co_linetable of a code object of CPython, from 3.11 on.
//
// The table is a run of entries, each for up to eight units of bytecode. Only the first byte of
// an entry has its top bit set. It gives the entry's length and form, and the form says how far
// the line has moved since the entry before. Columns are not read.
package pylines

import "math"

const (
	startBit   = 0x80
	lengthMask = 0x07
	formShift  = 3
	formMask   = 0x0f
)

// The forms of entry. Those below formSameLine stay on the line too.
const (
	formSameLine   = 10 // then one line on, and two
	formNoColumns  = 13
	formLong       = 14
	formNoLocation = 15
)

// Line returns the line of the unit of bytecode at an index, given the first line of its code
// object. It finds none if the compiler gave it none, or if the table is damaged or too short.
func Line(table []byte, firstLine, index int) (line int, found bool) {
	line = firstLine
	for index >= 0 && len(table) > 0 && table[0]&startBit != 0 {
		size := 1
		for size < len(table) && table[size]&startBit == 0 {
			size++
		}
		form := int(table[0] >> formShift & formMask)
		delta, ok := lineDelta(form, table[1:size])
		if !ok {
			break
		}
		line += delta
		index -= int(table[0]&lengthMask) + 1
		if index < 0 && form != formNoLocation && line > 0 && line <= math.MaxInt32 {
			return line, true
		}
		table = table[size:]
	}
	return 0, false
}

func lineDelta(form int, operands []byte) (delta int, ok bool) {
	switch {
	case form == formNoLocation:
		return 0, len(operands) == 0
	case form == formNoColumns, form == formLong:
		return signed(operands)
	case form >= formSameLine:
		return form - formSameLine, len(operands) == 2
	default:
		return 0, len(operands) == 1
	}
}

// signed reads a number that has six bits in each byte, the lowest first, and its sign in the
// lowest of all.
func signed(operands []byte) (value int, ok bool) {
	const bits, moreBit, maxSize = 6, 0x40, 6
	for i, operand := range operands[:min(len(operands), maxSize)] {
		value |= int(operand&^moreBit) << (bits * i)
		switch {
		case operand&moreBit != 0:
		case value&1 != 0:
			return -(value >> 1), true
		default:
			return value >> 1, true
		}
	}
	return 0, false
}
