//go:build linux

package observe

import (
	"slices"
)

// mostDumpLines bounds the lines that are kept of a muted life.
const mostDumpLines = 20_000

// Mute ends the life's evidence, as it is kept alive after its grace only to say where it stands.
// What it prints from now on is no output of the trial's, and [Life.Dump] has it. The other programs
// are watched as before, but until stopped is called, a file that could be anyone's may be its doing.
func (l *Life) Mute() (stopped func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.audit()
	l.flushLines(l.own...)
	l.muted = true
	for _, w := range l.watches {
		w.muted = true
	}
	l.Observer.muted++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.drain()
		l.Observer.muted--
	}
}

// Dump returns the lines that the life has printed since it was muted.
func (l *Life) Dump() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drain()
	return slices.Clone(l.dump)
}

func (l *Life) addToDump(line []byte) {
	if len(l.dump) < mostDumpLines {
		l.dump = append(l.dump, l.shorten(line))
	}
}
