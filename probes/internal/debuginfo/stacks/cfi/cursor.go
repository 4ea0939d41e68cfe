package cfi

import (
	"bytes"
	"encoding/binary"
)

// cursor reads values one after another. Once one is missing or malformed it has failed,
// and gives only zeros, so that a caller need only look at the end.
type cursor struct {
	data    []byte
	address uint64 // of the first byte of data
	failed  bool
}

func (c *cursor) fail() {
	c.data = nil
	c.failed = true
}

func (c *cursor) more() bool { return len(c.data) > 0 }

func (c *cursor) take(size uint64) []byte {
	if size > uint64(len(c.data)) {
		c.fail()
		return nil
	}
	taken := c.data[:size]
	c.data = c.data[size:]
	c.address += size
	return taken
}

// block takes some bytes that are preceded by their count.
func (c *cursor) block() cursor {
	size := c.uleb()
	address := c.address
	return cursor{data: c.take(size), address: address}
}

func (c *cursor) unsigned(size uint64) uint64 {
	var padded [8]byte
	copy(padded[:], c.take(size))
	return binary.LittleEndian.Uint64(padded[:])
}

// signed returns two's complement, like sleb: sums of addresses and offsets wrap as they should.
func (c *cursor) signed(size uint64) uint64 { return extendSign(c.unsigned(size), 8*size) }

func extendSign(value, bits uint64) uint64 {
	spare := 64 - min(bits, 64)
	return uint64(int64(value<<spare) >> spare)
}

func (c *cursor) byte() byte { return byte(c.unsigned(1)) }

func (c *cursor) uleb() uint64 {
	value, _ := c.leb()
	return value
}

func (c *cursor) sleb() uint64 { return extendSign(c.leb()) }

func (c *cursor) leb() (value, bits uint64) {
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.fail()
		return 0, 0
	}
	c.take(uint64(size))
	return value, 7 * uint64(size)
}

func (c *cursor) text() string {
	text, _, _ := bytes.Cut(c.data, []byte{0})
	c.take(uint64(len(text)) + 1)
	return string(text)
}

// encoding says how a pointer is written: its lower half gives the form of a number, and its
// upper half what the number is counted from.
type encoding byte

const (
	formMask   encoding = 0x0f
	formWord   encoding = 0x00
	formULEB   encoding = 0x01
	formUint16 encoding = 0x02
	formUint32 encoding = 0x03
	formUint64 encoding = 0x04
	formSLEB   encoding = 0x09
	formInt16  encoding = 0x0a
	formInt32  encoding = 0x0b
	formInt64  encoding = 0x0c

	fromZero   encoding = 0x00
	fromItself encoding = 0x10
	fromHeader encoding = 0x30
)

func (c *cursor) number(e encoding) uint64 {
	switch e & formMask {
	case formWord, formUint64, formInt64:
		return c.unsigned(8)
	case formULEB:
		return c.uleb()
	case formUint16:
		return c.unsigned(2)
	case formUint32:
		return c.unsigned(4)
	case formSLEB:
		return c.sleb()
	case formInt16:
		return c.signed(2)
	case formInt32:
		return c.signed(4)
	}
	c.fail()
	return 0
}

func (c *cursor) pointer(e encoding) uint64 {
	own := c.address
	switch e &^ formMask {
	case fromZero:
		return c.number(e)
	case fromItself:
		return own + c.number(e)
	}
	c.fail()
	return 0
}
