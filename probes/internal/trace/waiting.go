//go:build linux

package trace

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// A start may be dated by its worker's fork only if the worker went straight to its marker.
// One that waited in between may have been forked in advance, and been given its job long
// after. So the tracer steps each new process until it writes a marker, or waits.

const (
	// A process that makes so many calls, or looks at one path so often, is waiting for something.
	mostCallsBeforeMarker = 5_000
	mostLooks             = 50
	looksPerFork          = 5
	// A runtime's threads wait for each other all the time, and briefly.
	longRuntimeWait = 5 * time.Millisecond
)

// alsoWaits are the calls that wait, beside those of [probes.WaitCall].
var alsoWaits = strings.Fields("flock semop semtimedop msgrcv mq_timedreceive sched_yield")

// errand is what a forked process has done on its way to a marker.
type errand struct {
	marked   bool
	calls    int
	looks    map[string]int
	ownPipes []string // those that it made, as /proc names them
}

// onErrand reports whether the process's calls may yet show that it waited.
func (t *Tracer) onErrand(p *process) bool {
	return t.Forks && p.Fork != nil && !p.Waited && !p.errand.marked
}

// followErrand takes in a call that has returned.
func (t *Tracer) followErrand(th *thread, c *call) {
	p := th.process
	if !t.onErrand(p) {
		return
	}
	if c.name == "pipe" || c.name == "pipe2" {
		if ends := proc.Peek(th.id, c.info.args[0], make([]byte, 4)); len(ends) == 4 {
			link := descriptorLink(uint64(binary.NativeEndian.Uint32(ends)))
			p.errand.ownPipes = append(p.errand.ownPipes, t.procs.Link(th.id, link))
		}
	}
	if p.errand.spins(c) || t.waits(th, c) {
		// Whoever forked it may be waiting for it in turn, as a shell does for sleep.
		for ; p != nil; p = p.parent {
			p.Waited = p.Fork != nil
		}
	}
}

func (e *errand) spins(c *call) bool {
	if e.looks == nil {
		e.looks = map[string]int{}
	}
	e.calls++
	key := c.name + " " + c.detail
	switch c.class {
	case probes.LookupCall:
		e.looks[key]++
	case probes.ForkCall:
		e.looks[key] += looksPerFork
	default:
	}
	return e.calls > mostCallsBeforeMarker || e.looks[key] > mostLooks
}

// waits leaves out a wait for the process's own child, or for its output. That is a wait
// only if the child waits.
func (t *Tracer) waits(th *thread, c *call) bool {
	switch {
	case c.class != probes.WaitCall && !slices.Contains(alsoWaits, c.name):
		return false
	case c.name == "wait4", c.name == "waitid":
		return false
	case c.name == "poll" && int32(c.info.args[2]) == 0:
		return false
	case c.name == "futex" && !c.waitsOnFutex():
		return false
	case c.noise && th.process.Threaded:
		return t.observer.Now()-c.began > longRuntimeWait
	case strings.HasPrefix(c.name, "read"):
		kind := t.procs.FileKind(th.id, descriptorLink(c.info.args[0]))
		canBlock := kind == unix.S_IFIFO || kind == unix.S_IFSOCK || strings.HasPrefix(c.target, "anon_inode")
		return canBlock && !slices.Contains(th.process.errand.ownPipes, c.target)
	}
	return true
}

// The bits of a futex call's operation, and the two operations that wait.
const (
	futexOperations = 0x7f
	futexWait       = 0
	futexWaitBitset = 9
)

func (c *call) waitsOnFutex() bool {
	operation := c.info.args[1] & futexOperations
	return operation == futexWait || operation == futexWaitBitset
}

// noteMarkers takes in the events that came during one of the process's calls.
func (p *process) noteMarkers(events []probes.Event) {
	for _, e := range events {
		if e.Name == probes.Start && e.PID == p.PID {
			p.errand.marked = true
		}
	}
}
