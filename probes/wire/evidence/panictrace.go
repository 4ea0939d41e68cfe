package evidence

import (
	"bytes"
	"slices"
	"strings"
)

const mostTraceLines = 60

// PanicTrace picks a panic and its trace out of a program's output, line by line.
type PanicTrace struct {
	First string   // the first line that began a panic
	Lines []string // the last panic, with what followed on its stream

	stream string
}

// Wants reports whether a line is to be added. It spares most lines their copying.
func (p *PanicTrace) Wants(stream string, line []byte) bool {
	goesOn := len(p.Lines) > 0 && len(p.Lines) < mostTraceLines && stream == p.stream
	return goesOn || p.beginsAt(line)
}

// Add takes a line that is wanted.
func (p *PanicTrace) Add(stream, line string) {
	if p.beginsAt([]byte(line)) {
		p.Lines = nil
		p.stream = stream
	}
	if p.First == "" {
		p.First = line
	}
	p.Lines = append(p.Lines, line)
}

// beginsAt reports whether a line begins another panic than the one so far. A Go program can
// log one that it has recovered from, and die of a later one. In Rust a later one is most often
// that of the thread which joins the first.
func (p *PanicTrace) beginsAt(line []byte) bool {
	const stackHeading = "goroutine "
	switch status := PanicStatus(line); {
	case status == 0:
		return false
	case len(p.Lines) == 0:
		return true
	case status == rustPanicStatus, bytes.HasPrefix(line, []byte(stackHeading)):
		return false
	default:
		hadStack := slices.ContainsFunc(p.Lines, func(l string) bool { return strings.HasPrefix(l, stackHeading) })
		return hadStack || len(p.Lines) >= mostTraceLines
	}
}
