//go:build linux

package stacks

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

const (
	wordSize = 8
	// A block lies within one page, so all or none of it can be read. It takes hardly longer
	// to read than a word, and holds several frames.
	blockSize  = 1024
	blockCount = 16
	maxText    = 4096
)

// memory reads a process's memory during one stop. It keeps the last few blocks.
type memory struct {
	thread    int // any that is alive
	addresses [blockCount]uint64
	blocks    *[blockCount][blockSize]byte
	read      int // how many blocks have been read during this stop
}

// reset begins a new stop, at which all that was read before may have changed.
func (m *memory) reset(thread int) {
	m.thread = thread
	m.read = 0
}

// rest returns the bytes from an address to the end of its block, until the next read.
func (m *memory) rest(address uint64) []byte {
	offset := address % blockSize
	start := address - offset
	if start == 0 {
		return nil
	}
	for i, kept := range m.addresses[:min(m.read, blockCount)] {
		if kept == start {
			return m.blocks[i][offset:]
		}
	}
	if m.blocks == nil {
		m.blocks = new([blockCount][blockSize]byte)
	}
	i := m.read % blockCount
	if len(proc.Peek(m.thread, start, m.blocks[i][:])) < blockSize {
		m.addresses[i] = 0
		return nil
	}
	m.addresses[i] = start
	m.read++
	return m.blocks[i][offset:]
}

// fill reads all of buf.
func (m *memory) fill(address uint64, buf []byte) (ok bool) {
	if len(buf) > blockSize {
		return len(proc.Peek(m.thread, address, buf)) == len(buf)
	}
	for len(buf) > 0 {
		n := copy(buf, m.rest(address))
		if n == 0 {
			return false
		}
		buf = buf[n:]
		address += uint64(n)
	}
	return true
}

// bytes returns nil if they cannot all be read.
func (m *memory) bytes(address, size uint64) []byte {
	buf := make([]byte, size)
	if !m.fill(address, buf) {
		return nil
	}
	return buf
}

func (m *memory) holds(address uint64, want string) bool {
	for len(want) > 0 {
		have := m.rest(address)
		n := min(len(have), len(want))
		if n == 0 || string(have[:n]) != want[:n] {
			return false
		}
		want = want[n:]
		address += uint64(n)
	}
	return true
}

// Word reads one that is aligned.
func (m *memory) Word(address uint64) (value uint64, ok bool) {
	rest := m.rest(address)
	if len(rest) < wordSize {
		return 0, false
	}
	return binary.LittleEndian.Uint64(rest), true
}

// word returns 0 for what cannot be read, so that a chain of pointers is checked only at its end.
func (m *memory) word(address uint64) uint64 {
	value, _ := m.Word(address)
	return value
}

// words returns nil if they cannot all be read.
func (m *memory) words(address, count uint64) []uint64 {
	var words []uint64
	for word := range slices.Chunk(m.bytes(address, count*wordSize), wordSize) {
		words = append(words, binary.LittleEndian.Uint64(word))
	}
	return words
}

// int reads a C int that is aligned, or returns 0.
func (m *memory) int(address uint64) int {
	const size = 4
	rest := m.rest(address)
	if len(rest) < size {
		return 0
	}
	return int(int32(binary.LittleEndian.Uint32(rest)))
}

// text reads a C string, or returns "".
func (m *memory) text(address uint64) string {
	var text []byte
	for len(text) < maxText {
		part, _, ended := bytes.Cut(m.rest(address+uint64(len(text))), []byte{0})
		text = append(text, part...)
		if ended {
			return string(text)
		}
		if len(part) == 0 {
			break
		}
	}
	return ""
}
