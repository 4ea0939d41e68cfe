package cfi

import (
	"strings"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"
)

// linkSize is that of a record's first field. It is zero in a common record, and in that of
// a function it is the distance back to the common one.
const linkSize = 4

// common is what several functions share: a CIE.
type common struct {
	codeUnit, dataUnit uint64 // by which advances and offsets are multiplied
	returnColumn       uint64
	pointers           encoding
	hasExtras          bool
	signal             bool
	program            cursor.Cursor
}

// function is the record of one function: an FDE.
type function struct {
	common      common
	start, size uint64
	program     cursor.Cursor
}

func commonOf(body cursor.Cursor) (address uint64) {
	own := body.Address
	return own - body.Unsigned(linkSize)
}

func parseCommon(c cursor.Cursor) (shared common, ok bool) {
	if c.Unsigned(linkSize) != 0 {
		return shared, false
	}
	version := c.Byte()
	letters := string(c.Text())
	shared.codeUnit = c.ULEB()
	shared.dataUnit = c.SLEB()
	switch version {
	case 1:
		shared.returnColumn = uint64(c.Byte())
	case 3:
		shared.returnColumn = c.ULEB()
	default:
		return shared, false
	}
	var extras cursor.Cursor
	if letters, shared.hasExtras = strings.CutPrefix(letters, "z"); shared.hasExtras {
		extras = c.Block()
	}
	shared.readExtras(letters, &extras)
	shared.program = c
	return shared, !c.Failed && !extras.Failed && shared.returnColumn < columns
}

// readExtras reads the augmentation, which has one letter for each item.
func (shared *common) readExtras(letters string, extras *cursor.Cursor) {
	for _, letter := range letters {
		switch letter {
		case 'R':
			shared.pointers = encoding(extras.Byte())
		case 'S':
			shared.signal = true
		case 'P': // the routine that handles exceptions
			number(extras, encoding(extras.Byte()))
		case 'L': // the encoding of that routine's data
			extras.Byte()
		case 'B', 'G': // arm64's second signing key, and its tagged stacks
		default:
			extras.Fail()
		}
	}
}

func parseFunction(c cursor.Cursor, shared common) (f function, ok bool) {
	c.Take(linkSize)
	f.common = shared
	f.start = pointer(&c, shared.pointers)
	f.size = number(&c, shared.pointers)
	if shared.hasExtras {
		c.Block()
	}
	f.program = c
	return f, !c.Failed
}
