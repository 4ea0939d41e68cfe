// Package pack keeps the bulk of a report small, in memory and in its files.
package pack

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"iter"
)

// Pack is JSON documents, one a line, compressed as they are added. The zero Pack is empty.
type Pack struct {
	packed bytes.Buffer
	zip    *gzip.Writer
}

// Add appends a document.
func (p *Pack) Add(document any) error {
	line, err := json.Marshal(document)
	p.AddLine(line)
	return err
}

// AddLine appends one that is JSON already.
func (p *Pack) AddLine(line []byte) {
	if p.zip == nil {
		p.zip = gzip.NewWriter(&p.packed)
	}
	_, _ = p.zip.Write(append(line, '\n')) // a buffer takes all
}

// Len is its size in bytes, less the last few documents until it is closed.
func (p *Pack) Len() int { return p.packed.Len() }

// Close returns all that was added.
func (p *Pack) Close() Packed {
	if p.zip != nil {
		_ = p.zip.Close()
	}
	return p.packed.Bytes()
}

// Packed is a closed pack.
type Packed []byte

// mostUnpacked bounds what is read of one, which a damaged file could make endless.
const mostUnpacked = 256 << 20

// Lines yields the documents, up to any damage.
func (p Packed) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		unzipped, err := gzip.NewReader(bytes.NewReader(p))
		if err != nil {
			return
		}
		lines := bufio.NewReader(io.LimitReader(unzipped, mostUnpacked))
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil || !yield(line[:len(line)-1]) {
				return
			}
		}
	}
}

// Head returns the first documents, of at most so many bytes unpacked.
func (p Packed) Head(size int) Packed {
	var first Pack
	for line := range p.Lines() {
		if size -= len(line); size < 0 {
			return first.Close()
		}
		first.AddLine(line)
	}
	return p
}
