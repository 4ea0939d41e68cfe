//go:build linux

package stacks

import (
	"encoding/binary"
	"slices"
	"strings"
)

const maxPythonBytes = 4 << 20

// bytes returns the content of a bytes object, or nil.
func (py *python) bytes(object uint64) []byte {
	size := py.memory.word(object + pythonLength)
	if py.memory.word(object+pythonType) != py.bytesType || size > maxPythonBytes {
		return nil
	}
	return py.memory.bytes(object+pythonBytes, size)
}

// text returns that of a str whose characters follow its header, as in all names, or "".
func (py *python) text(object uint64) string {
	const widthShift, widthMask, compactBit, asciiBit = 2, 7, 1 << 5, 1 << 6
	m := py.memory
	length := m.word(object + pythonLength)
	state := m.int(object + pythonState)
	if m.word(object+pythonType) != py.stringType || length > maxText || state&compactBit == 0 {
		return ""
	}
	if state&asciiBit != 0 {
		return string(m.bytes(object+py.layout.asciiText, length))
	}
	width := state >> widthShift & widthMask
	if width != 1 && width != 2 && width != 4 {
		return ""
	}
	var text strings.Builder
	characters := m.bytes(object+py.layout.otherText, length*uint64(width))
	for character := range slices.Chunk(characters, width) {
		var padded [4]byte
		copy(padded[:], character)
		text.WriteRune(rune(binary.LittleEndian.Uint32(padded[:])))
	}
	return text.String()
}
