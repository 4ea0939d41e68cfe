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
	// A panic can begin in the midst of a line. Go's then still has its stack.
	goPanic   = regexp.MustCompile(`^(panic|fatal error|SIG(SEGV|ABRT|BUS|ILL|FPE)): |^goroutine \d+ .*\[running.*\]:$`)
	rustPanic = regexp.MustCompile(`thread '.*'( \(\d+\))? panicked at `)
)

// PanicStatus returns the status that a program exits with if this line of its output
// shows a panic that ends it. For any other line it returns 0.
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
	return len(line) >= shortest && (bytes.IndexByte([]byte("pfSg"), line[0]) >= 0 || bytes.Contains(line, []byte(" panicked at ")))
}

// MayBePanic reports whether a panic ends a program with this status.
func MayBePanic(status int) bool { return status == goPanicStatus || status == rustPanicStatus }

var recovery = regexp.MustCompile(` \[recovered(, repanicked)?\]$`)

// WithoutRecovery takes from a Go panic's message what only says which deferred calls it has passed.
func WithoutRecovery(message string) string { return recovery.ReplaceAllString(message, "") }
