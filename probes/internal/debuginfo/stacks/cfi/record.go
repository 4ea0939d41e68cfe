package cfi

import "strings"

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
	program            cursor
}

// function is the record of one function: an FDE.
type function struct {
	common      common
	start, size uint64
	program     cursor
}

func commonOf(body cursor) (address uint64) {
	own := body.address
	return own - body.unsigned(linkSize)
}

func parseCommon(c cursor) (shared common, ok bool) {
	if c.unsigned(linkSize) != 0 {
		return shared, false
	}
	version := c.byte()
	letters := c.text()
	shared.codeUnit = c.uleb()
	shared.dataUnit = c.sleb()
	switch version {
	case 1:
		shared.returnColumn = uint64(c.byte())
	case 3:
		shared.returnColumn = c.uleb()
	default:
		return shared, false
	}
	var extras cursor
	if letters, shared.hasExtras = strings.CutPrefix(letters, "z"); shared.hasExtras {
		extras = c.block()
	}
	shared.readExtras(letters, &extras)
	shared.program = c
	return shared, !c.failed && !extras.failed && shared.returnColumn < columns
}

// readExtras reads the augmentation, which has one letter for each item.
func (shared *common) readExtras(letters string, extras *cursor) {
	for _, letter := range letters {
		switch letter {
		case 'R':
			shared.pointers = encoding(extras.byte())
		case 'S':
			shared.signal = true
		case 'P': // the routine that handles exceptions
			extras.number(encoding(extras.byte()))
		case 'L': // the encoding of that routine's data
			extras.byte()
		case 'B', 'G': // arm64's second signing key, and its tagged stacks
		default:
			extras.fail()
		}
	}
}

func parseFunction(c cursor, shared common) (f function, ok bool) {
	c.take(linkSize)
	f.common = shared
	f.start = c.pointer(shared.pointers)
	f.size = c.number(shared.pointers)
	if shared.hasExtras {
		c.block()
	}
	f.program = c
	return f, !c.failed
}
