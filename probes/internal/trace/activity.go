//go:build linux

package trace

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// maxActivity bounds the touches that are kept, and the ends of processes.
const maxActivity = 5_000

// activity is what a diagnostic trial sees the program do.
type activity struct {
	phases   *phases
	stopFile string

	touches  []probes.Touch
	index    map[touchKey]int // into touches
	ended    map[*process]bool
	reacted  time.Duration
	effects  effects
	carriers map[probes.Name]*carrier
}

type touchKey struct {
	action probes.Action
	path   string
}

func newActivity(phases *phases, stopFile string) *activity {
	return &activity{
		phases: phases, stopFile: stopFile,
		index: map[touchKey]int{}, ended: map[*process]bool{}, carriers: map[probes.Name]*carrier{},
	}
}

// noteCall takes in a call that has returned. byRoot says that the program's first thread made it.
func (a *activity) noteCall(c *call, byRoot bool) {
	now := a.phases.now()
	a.countCall(c)
	if a.phases.shuttingDown() {
		a.noteReaction(c, byRoot, now)
		a.effects.note(c)
	}
	if !a.isTouch(c) {
		return
	}
	key := touchKey{c.action, c.detail}
	if c.onPath() {
		key.path = c.resolve()
	}
	if touch := a.touch(key, now); touch != nil && c.action == probes.Wrote {
		touch.Bytes += c.result
	}
}

// noteReaction notes who passes the stop on, and when the target first acts on it.
func (a *activity) noteReaction(c *call, byRoot bool, now time.Duration) {
	sends := c.sendsSignal()
	if sends && c.info.args[0] != uint64(c.thread.process.PID) {
		c.thread.process.outcome.Forwarded = true
	} else if sends {
		c.thread.process.outcome.Raised = true
	}
	acts := sends || c.class == probes.ForkCall || c.class == probes.ChangeCall
	if acts && byRoot && a.reacted == 0 {
		a.reacted = now
	}
}

// isTouch reports whether the call changed something, or looked for the stop file.
func (a *activity) isTouch(c *call) bool {
	if c.action == probes.LookedFor {
		return a.stopFile != "" && path.Base(c.detail) == path.Base(a.stopFile)
	}
	return c.action != "" && c.result >= 0
}

// touch counts one more action on a path. It returns nil if there is no room.
func (a *activity) touch(key touchKey, now time.Duration) *probes.Touch {
	i, known := a.index[key]
	if !known {
		if len(a.touches) >= maxActivity {
			return nil
		}
		i = len(a.touches)
		a.index[key] = i
		a.touches = append(a.touches, probes.Touch{Action: key.action, Path: key.path, First: now})
	}
	a.touches[i].Last = now
	a.touches[i].Count++
	return &a.touches[i]
}

func (a *activity) noteEnd(p *process, status unix.WaitStatus) {
	if !a.phases.shuttingDown() || len(a.ended) >= maxActivity {
		return
	}
	a.ended[p] = true
	p.outcome.Ended = a.phases.now()
	p.outcome.Killed = status.Signal() == unix.SIGKILL
}

func (a *activity) report() *probes.Activity {
	report := &probes.Activity{Touches: a.touches, Reacted: a.reacted, Inert: !a.effects.any(), Carriers: map[probes.Name]probes.Carrier{}}
	for name, carried := range a.carriers {
		report.Carriers[name] = carried.Carrier
	}
	for p := range a.ended {
		p.outcome.Told = a.effects.wasTold(p)
		report.Ends = append(report.Ends, p.outcome)
	}
	slices.SortFunc(report.Ends, func(x, y probes.ProcessEnd) int { return cmp.Compare(x.PID, y.PID) })
	return report
}

// A program that buffers its output writes a line later than it prints it. That shows in
// the write which carries the line: it holds more lines than on a terminal, or it stands
// after calls that on a terminal it comes before. A carrier records both, for the judge.

// carrier is a [probes.Carrier] while its process runs on.
type carrier struct {
	probes.Carrier
	process     *process
	afterSignal bool
}

// countCall counts a call that has returned, if a line could wait in a buffer across it.
func (a *activity) countCall(c *call) {
	takesTime := c.class == probes.WaitCall || c.class == probes.ForkCall || c.class == probes.ChangeCall
	if !takesTime || c.writesOutput() {
		return
	}
	p := c.thread.process
	if p.calls == nil {
		p.calls = map[string]int{}
	}
	p.calls[c.name]++
	for _, carried := range a.carriers {
		if carried.process == p {
			carried.After[c.name]++
		}
	}
}

func (c *call) writesOutput() bool {
	return c.action == probes.Wrote && (strings.HasPrefix(c.target, "pipe:") || strings.HasPrefix(c.target, "/dev/pts/"))
}

// noteCarrier takes in the events that came during a write.
func (a *activity) noteCarrier(c *call, events []probes.Event) {
	const smallestBuffer, mostRead = 4096, 1 << 20
	for _, e := range events {
		inOutput := e.Stream != "" && !path.IsAbs(e.Stream)
		itsOwn := inOutput && c.writesOutput() || e.Stream != "" && e.Stream == c.target
		known := a.carriers[e.Name]
		if !itsOwn || c.result <= 0 || known != nil && (known.afterSignal || !a.phases.shuttingDown()) {
			continue
		}
		data := c.written(mostRead)
		a.carriers[e.Name] = &carrier{
			process:     c.thread.process,
			afterSignal: a.phases.shuttingDown(),
			Carrier: probes.Carrier{
				Lines:  bytes.Count(data, []byte("\n")),
				Block:  len(data)%smallestBuffer == 0 && !bytes.HasSuffix(data, []byte("\n")),
				Before: maps.Clone(c.thread.process.calls),
				After:  map[string]int{},
			},
		}
	}
}
