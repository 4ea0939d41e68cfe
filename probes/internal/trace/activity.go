//go:build linux

package trace

import (
	"cmp"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// maxActivity bounds the touches that are kept, and the ends of processes.
const maxActivity = 5_000

// routine are the signals that never ask a process to stop.
var routine = []unix.Signal{
	unix.SIGCHLD, unix.SIGURG, unix.SIGCONT, unix.SIGALRM, unix.SIGPROF, unix.SIGWINCH, unix.SIGSEGV,
}

// activity is what a diagnostic trial sees the program do. It belongs to the tracer's thread.
type activity struct {
	touches  []probes.Touch
	index    map[touchKey]int // into touches
	ended    map[*process]bool
	reacted  time.Duration
	carriers map[probes.Name]*carrier
}

type touchKey struct {
	action probes.Action
	path   string
}

// noteCall takes in a call that has returned.
func (t *Tracer) noteCall(th *thread, c *call) {
	if !t.Activity {
		return
	}
	now := t.observer.Now()
	t.countCall(th.process, c)
	if t.shuttingDown() {
		t.noteReaction(th, c, now)
	}
	if !t.touches(c) {
		return
	}
	key := touchKey{c.action, c.detail}
	if c.onPath() {
		key.path = t.resolve(th, c)
	}
	if touch := t.activity.touch(key, now); touch != nil && c.action == probes.Wrote {
		touch.Bytes += c.result
	}
}

// noteReaction notes who passes the stop on, and when the target first acts on it.
func (t *Tracer) noteReaction(th *thread, c *call, now time.Duration) {
	sends := c.sendsSignal()
	if sends && c.info.args[0] != uint64(th.process.PID) {
		th.process.fate.Forwarded = true
	}
	acts := sends || c.class == probes.ForkCall || c.class == probes.ChangeCall
	if acts && th.id == t.root && t.activity.reacted == 0 {
		t.activity.reacted = now
	}
}

// touches reports whether the call changed something, or looked for the stop file.
func (t *Tracer) touches(c *call) bool {
	if c.action == probes.LookedFor {
		return t.StopFile != "" && path.Base(c.detail) == path.Base(t.StopFile)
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

func (t *Tracer) noteSignal(p *process, signal unix.Signal) {
	if t.shuttingDown() && !slices.Contains(routine, signal) {
		p.fate.Signalled = true
		if t.injection.paused != nil && t.injection.paused.process == p {
			t.injection.signalled = true
		}
		if t.Profile != "" {
			t.profile.signalled[p.Lineage] = true
		}
	}
}

func (t *Tracer) noteEnd(p *process, status unix.WaitStatus) {
	if !t.Activity || !t.shuttingDown() || len(t.activity.ended) >= maxActivity {
		return
	}
	t.activity.ended[p] = true
	p.fate.Ended = t.observer.Now()
	p.fate.Killed = status.Signal() == unix.SIGKILL
}

func (a *activity) report() *probes.Activity {
	report := &probes.Activity{Touches: a.touches, Reacted: a.reacted, Carriers: map[probes.Name]probes.Carrier{}}
	for name, carried := range a.carriers {
		report.Carriers[name] = carried.Carrier
	}
	for p := range a.ended {
		report.Lives = append(report.Lives, p.fate)
	}
	slices.SortFunc(report.Lives, func(x, y probes.Life) int { return cmp.Compare(x.PID, y.PID) })
	return report
}
