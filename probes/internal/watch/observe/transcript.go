//go:build linux

package observe

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

const (
	headLines     = 20
	tailLines     = 40
	mostDumpLines = 20_000
)

// transcript is what is kept of one life's output.
type transcript struct {
	excerpt  *excerpt
	panicked evidence.PanicTrace
	uncaught evidence.Uncaught
	muted    bool     // see [Life.Mute]
	dump     []string // its lines since then
}

// add takes a line as it was written, and as it is stored.
func (t *transcript) add(whole []byte, line probes.OutputLine) {
	t.excerpt.add(line)
	t.uncaught.Add(line)
	if t.panicked.Wants(line.Stream, whole) {
		t.panicked.Add(line.Stream, line.Text)
	}
}

func (t *transcript) addToDump(line string) {
	if len(t.dump) < mostDumpLines {
		t.dump = append(t.dump, line)
	}
}

// excerpt is the first and the last lines of the output.
type excerpt struct {
	head  []probes.OutputLine
	ring  [tailLines]probes.OutputLine
	later int // how many lines came after the head
}

func (e *excerpt) add(line probes.OutputLine) {
	if len(e.head) < headLines {
		e.head = append(e.head, line)
		return
	}
	e.ring[e.later%tailLines] = line
	e.later++
}

// lines also returns how many were left out between the first and the last.
func (e *excerpt) lines() (lines []probes.OutputLine, omitted int) {
	lines = slices.Clone(e.head)
	omitted = max(0, e.later-tailLines)
	for i := omitted; i < e.later; i++ {
		lines = append(lines, e.ring[i%tailLines])
	}
	return lines, omitted
}
