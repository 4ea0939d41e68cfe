package jdwp

import (
	"encoding/binary"
	"io"
)

// arguments are those of a command, as they are sent.
type arguments []byte

func (a arguments) byte(b byte) arguments   { return append(a, b) }
func (a arguments) int(n int32) arguments   { return binary.BigEndian.AppendUint32(a, uint32(n)) }
func (a arguments) id(id ID) arguments      { return binary.BigEndian.AppendUint64(a, uint64(id)) }
func (a arguments) text(s string) arguments { return append(a.int(int32(len(s))), s...) }

func of(ids ...ID) (a arguments) {
	for _, id := range ids {
		a = a.id(id)
	}
	return a
}

// packet is what is left to read of a reply, or of a set of events. Past an error it gives zeros.
type packet struct {
	data []byte
	err  error
}

func (p *packet) take(n int) []byte {
	if p.err == nil && (n < 0 || n > len(p.data)) {
		p.err = io.ErrUnexpectedEOF
	}
	if p.err != nil {
		return nil
	}
	taken := p.data[:n]
	p.data = p.data[n:]
	return taken
}

func (p *packet) number(size int) (n uint64) {
	for _, b := range p.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (p *packet) byte() byte        { return byte(p.number(1)) }
func (p *packet) int() int32        { return int32(p.number(4)) }
func (p *packet) id() ID            { return ID(p.number(8)) }
func (p *packet) bytes() []byte     { return p.take(int(p.int())) }
func (p *packet) text() string      { return string(p.bytes()) }
func (p *packet) nothing() struct{} { return struct{}{} }

// tagged reads an id that has its kind in front.
func (p *packet) tagged() ID {
	p.byte()
	return p.id()
}

func (p *packet) location() Location {
	return Location{Class: p.tagged(), Method: p.id(), Index: int64(p.number(8))}
}

func list[T any](element func(*packet) T) func(*packet) []T {
	return func(p *packet) (all []T) {
		for n := p.int(); n > 0 && p.err == nil; n-- {
			all = append(all, element(p))
		}
		return all
	}
}
