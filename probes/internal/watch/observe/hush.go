//go:build linux

package observe

import "slices"

// mostUnheard bounds the lines that are kept after a hush.
const mostUnheard = 20_000

// Hush ends the evidence, for a program that is kept alive after its grace only to say where it
// stands. What it prints from now on is no output of the trial's, and [Life.Unheard] has it.
func (l *Life) Hush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.audit()
	l.flushLines(l.streams...)
	l.hushed = true
}

// Unheard returns the lines that have been printed since the hush.
func (l *Life) Unheard() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drain()
	return slices.Clone(l.unheard)
}

func (o *Observer) keepUnheard(s *stream, line []byte) {
	if s.log == nil && len(o.unheard) < mostUnheard {
		o.unheard = append(o.unheard, o.shorten(line))
	}
	s.tooLong = false
}
