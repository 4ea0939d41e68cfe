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
// after. So the tracer sees each call of a new process until it writes a marker, or waits.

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

// waitDetector is what a forked process has done on its way to a marker.
type waitDetector struct {
	calls    int
	looks    map[string]int
	ownPipes []string // those that it made, as /proc names them
}

// detectWait takes in a call that has returned.
func (p *process) detectWait(c *call, now clock) {
	d := p.waits
	if d == nil {
		return
	}
	if c.name == "pipe" || c.name == "pipe2" {
		if ends := proc.Peek(c.thread.id, c.info.args[0], make([]byte, 4)); len(ends) == 4 {
			d.ownPipes = append(d.ownPipes, c.thread.file(uint64(binary.NativeEndian.Uint32(ends))))
		}
	}
	if d.spins(c) || d.isWait(c, now()-c.began) {
		// Whoever forked it may be waiting for it in turn, as a shell does for sleep.
		for ; p != nil; p = p.parent {
			p.Waited = p.Fork != nil
			p.waits = nil
		}
	}
}

func (d *waitDetector) spins(c *call) bool {
	d.calls++
	key := c.name + " " + c.detail
	switch c.class {
	case probes.LookupCall:
		d.looks[key]++
	case probes.ForkCall:
		d.looks[key] += looksPerFork
	default:
	}
	return d.calls > mostCallsBeforeMarker || d.looks[key] > mostLooks
}

// isWait leaves out a wait for the process's own child, or for its output. That is a wait
// only if the child waits.
func (d *waitDetector) isWait(c *call, took time.Duration) bool {
	th := c.thread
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
		return took > longRuntimeWait
	case strings.HasPrefix(c.name, "read"):
		kind := th.process.procs.FileKind(th.id, descriptorLink(c.info.args[0]))
		canBlock := kind == unix.S_IFIFO || kind == unix.S_IFSOCK || strings.HasPrefix(c.target, "anon_inode")
		return canBlock && !slices.Contains(d.ownPipes, c.target)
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
			p.waits = nil
		}
	}
}
