//go:build linux

package trace

import (
	"bytes"
	"maps"
	"path"
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// A program that buffers its output writes a line later than it prints it. That shows in
// the write which carries the line: it holds more lines than on a terminal, or it stands
// after calls that on a terminal it comes before. This file records both, for the judge.

// carrier is a [probes.Carrier] while its process runs on.
type carrier struct {
	probes.Carrier
	process     *process
	afterSignal bool
}

// countCall counts a call that has returned, if a line could wait in a buffer across it.
func (t *Tracer) countCall(p *process, c *call) {
	takesTime := c.class == probes.WaitCall || c.class == probes.ForkCall || c.class == probes.ChangeCall
	if !takesTime || c.writesOutput() {
		return
	}
	if p.calls == nil {
		p.calls = map[string]int{}
	}
	p.calls[c.name]++
	for _, carried := range t.activity.carriers {
		if carried.process == p {
			carried.After[c.name]++
		}
	}
}

func (c *call) writesOutput() bool {
	return c.action == probes.Wrote && (strings.HasPrefix(c.target, "pipe:") || strings.HasPrefix(c.target, "/dev/pts/"))
}

// noteCarrier takes in the events that came during a write.
func (t *Tracer) noteCarrier(th *thread, c *call, events []probes.Event) {
	const smallestBuffer, mostRead = 4096, 1 << 20
	for _, e := range events {
		inOutput := e.Stream != "" && !path.IsAbs(e.Stream)
		itsOwn := inOutput && c.writesOutput() || e.Stream != "" && e.Stream == c.target
		known := t.activity.carriers[e.Name]
		if !itsOwn || c.result <= 0 || known != nil && (known.afterSignal || !t.shuttingDown()) {
			continue
		}
		data := written(th.id, c, mostRead)
		t.activity.carriers[e.Name] = &carrier{
			process:     th.process,
			afterSignal: t.shuttingDown(),
			Carrier: probes.Carrier{
				Lines:  bytes.Count(data, []byte("\n")),
				Block:  len(data)%smallestBuffer == 0 && !bytes.HasSuffix(data, []byte("\n")),
				Before: maps.Clone(th.process.calls),
				After:  map[string]int{},
			},
		}
	}
}
