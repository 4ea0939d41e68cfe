package cfi

import "github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"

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

func number(c *cursor.Cursor, e encoding) uint64 {
	switch e & formMask {
	case formWord, formUint64, formInt64:
		return c.Unsigned(8)
	case formULEB:
		return c.ULEB()
	case formUint16:
		return c.Unsigned(2)
	case formUint32:
		return c.Unsigned(4)
	case formSLEB:
		return c.SLEB()
	case formInt16:
		return c.Signed(2)
	case formInt32:
		return c.Signed(4)
	}
	c.Fail()
	return 0
}

func pointer(c *cursor.Cursor, e encoding) uint64 {
	own := c.Address
	switch e &^ formMask {
	case fromZero:
		return number(c, e)
	case fromItself:
		return own + number(c, e)
	}
	c.Fail()
	return 0
}
