package evidence

import (
	"bytes"
	"regexp"
)

// The exit statuses with which a panic ends a program.
const (
	goPanicStatus   = 2
	rustPanicStatus = 101
)

var (
	goPanic   = regexp.MustCompile(`^(panic|fatal error|SIG(SEGV|ABRT|BUS|ILL|FPE)): `)
	rustPanic = regexp.MustCompile(`^thread '.*'( \(\d+\))? panicked at `)
)

// PanicStatus returns the status that a program exits with if this line of its output
// begins a panic that ends it. For any other line it returns 0.
func PanicStatus(line []byte) int {
	switch {
	case !mayBeginPanic(line):
		return 0
	case goPanic.Match(line):
		return goPanicStatus
	case rustPanic.Match(line):
		return rustPanicStatus
	}
	return 0
}

// mayBeginPanic spares most lines the patterns.
func mayBeginPanic(line []byte) bool {
	const shortest = len("panic: ")
	return len(line) >= shortest && bytes.IndexByte([]byte("pfSt"), line[0]) >= 0
}
