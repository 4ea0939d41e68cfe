package dwarflines

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("it is damaged")

// cursor reads the fields of a section. Past the end it gives zeroes, and has failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) more() bool { return len(c.rest) > 0 }

func (c *cursor) fail() {
	c.rest = nil
	c.failed = true
}

func (c *cursor) take(size uint64) []byte {
	if size > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}

// part takes some bytes, to be read by themselves.
func (c *cursor) part(size uint64) cursor {
	taken := c.take(size)
	return cursor{taken, c.failed}
}

// fixed reads a number of up to eight bytes.
func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

// unsigned reads a LEB128 number.
func (c *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return value
}

// signed reads a LEB128 number whose last bit is its sign.
func (c *cursor) signed() int64 {
	var value int64
	for shift := 0; shift < 64; shift += 7 {
		next := c.fixed(1)
		value |= int64(next&0x7f) << shift
		if next&0x80 == 0 {
			spare := max(64-shift-7, 0)
			return value << spare >> spare
		}
	}
	c.fail()
	return 0
}

func (c *cursor) string() []byte {
	text, rest, found := bytes.Cut(c.rest, []byte{0})
	if !found {
		c.fail()
		return nil
	}
	c.rest = rest
	return text
}

// unit takes what begins with its own length, which also tells the size of offsets in it.
func (c *cursor) unit() (content cursor, offsetSize uint64) {
	const longFormat = 0xffffffff
	if length := c.fixed(4); length != longFormat {
		return c.part(length), 4
	}
	return c.part(c.fixed(8)), 8
}
