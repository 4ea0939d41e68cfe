// Package cursor reads the little-endian fields of DWARF sections that may be damaged.
package cursor

import (
	"bytes"
	"encoding/binary"
)

// Cursor reads values one after another. Once one is missing or malformed it has failed, and
// gives only zeros, so that a caller need only look at the end.
type Cursor struct {
	Data    []byte // what is left
	Address uint64 // of the first byte of Data
	Failed  bool
}

// Fail drops what is left.
func (c *Cursor) Fail() { *c = Cursor{Failed: true} }

// More reports whether anything is left.
func (c *Cursor) More() bool { return len(c.Data) > 0 }

// Take returns the next bytes.
func (c *Cursor) Take(size uint64) []byte {
	if size > uint64(len(c.Data)) {
		c.Fail()
		return nil
	}
	taken := c.Data[:size]
	c.Data = c.Data[size:]
	c.Address += size
	return taken
}

// Part takes some bytes, to be read by themselves.
func (c *Cursor) Part(size uint64) Cursor {
	address := c.Address
	taken := c.Take(size)
	return Cursor{taken, address, c.Failed}
}

// Block takes some bytes that are preceded by their count.
func (c *Cursor) Block() Cursor { return c.Part(c.ULEB()) }

// Byte reads one.
func (c *Cursor) Byte() byte { return byte(c.Unsigned(1)) }

// Unsigned reads a number of up to eight bytes.
func (c *Cursor) Unsigned(size uint64) uint64 {
	var padded [8]byte
	copy(padded[:], c.Take(size))
	return binary.LittleEndian.Uint64(padded[:])
}

// Signed returns two's complement, so that sums of addresses and offsets wrap as they should.
func (c *Cursor) Signed(size uint64) uint64 { return extendSign(c.Unsigned(size), 8*size) }

// ULEB reads an unsigned LEB128 number.
func (c *Cursor) ULEB() uint64 {
	value, _ := c.leb()
	return value
}

// SLEB reads a signed LEB128 number, as two's complement.
func (c *Cursor) SLEB() uint64 { return extendSign(c.leb()) }

func (c *Cursor) leb() (value, bits uint64) {
	for ; bits < 64; bits += 7 {
		next := c.Unsigned(1)
		value |= next & 0x7f << bits
		if next&0x80 == 0 {
			return value, bits + 7
		}
	}
	c.Fail()
	return 0, 0
}

func extendSign(value, bits uint64) uint64 {
	spare := 64 - min(bits, 64)
	return uint64(int64(value<<spare) >> spare)
}

// Text reads a string that ends with a zero byte.
func (c *Cursor) Text() []byte {
	text, _, _ := bytes.Cut(c.Data, []byte{0})
	if c.Take(uint64(len(text))+1) == nil {
		return nil
	}
	return text
}
