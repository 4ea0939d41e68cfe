//go:build linux

package trace

import (
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const maxDiary = 5_000 // touches, and lives

// routine are the signals that never ask a process to stop.
var routine = []unix.Signal{unix.SIGCHLD, unix.SIGURG, unix.SIGCONT, unix.SIGALRM, unix.SIGPROF, unix.SIGWINCH, unix.SIGSEGV}

// diary keeps the Activity of a diagnostic trial.
type diary struct {
	touches []probes.Touch
	index   map[touchKey]int
	lives   map[*process]bool
	reacted time.Duration
}

type touchKey struct {
	action probes.Action
	path   string
}

func (t *Tracer) stopping() bool {
	phase := t.phase.Load()
	return phase != nil && phase.phase == probes.Shutdown
}

func (t *Tracer) noteCall(th *thread, c *call) {
	if !t.Activity {
		return
	}
	now := t.observer.Now()
	sends := c.class == probes.SignalCall && c.name != "rt_sigaction" && c.name != "tgkill" && c.detail != "0"
	if t.stopping() {
		th.process.life.Forwarded = th.process.life.Forwarded || sends && c.info.args[0] != uint64(th.process.PID)
		acts := sends || c.class == probes.ForkCall || c.class == probes.ChangeCall
		if th.id == t.root && acts && t.reacted == 0 {
			t.reacted = now
		}
	}
	key := touchKey{c.action, c.detail}
	switch {
	case c.action == "", c.action != probes.LookedFor && c.result < 0:
		return
	case c.action == probes.LookedFor && (t.StopFile == "" || path.Base(c.detail) != path.Base(t.StopFile)):
		return
	case c.subject == aPath || c.subject == aPathAt:
		key.path = t.resolve(th, c)
	}
	i, known := t.index[key]
	if !known {
		if len(t.touches) >= maxDiary {
			return
		}
		if t.index == nil {
			t.index = map[touchKey]int{}
		}
		i, t.index[key] = len(t.touches), len(t.touches)
		t.touches = append(t.touches, probes.Touch{Action: key.action, Path: key.path, First: now})
	}
	touch := &t.touches[i]
	touch.Last = now
	touch.Count++
	if c.action == probes.Wrote {
		touch.Bytes += c.result
	}
}

func (t *Tracer) noteSignal(p *process, signal unix.Signal) {
	if t.stopping() && !slices.Contains(routine, signal) {
		p.life.Signalled = true
	}
}

func (t *Tracer) noteEnd(p *process, status unix.WaitStatus) {
	if !t.Activity || !t.stopping() || len(t.lives) >= maxDiary {
		return
	}
	if t.lives == nil {
		t.lives = map[*process]bool{}
	}
	t.lives[p] = true
	p.life.Ended, p.life.Killed = t.observer.Now(), status.Signal() == unix.SIGKILL
}

func (t *Tracer) activity() *probes.Activity {
	a := &probes.Activity{Touches: t.touches, Reacted: t.reacted}
	for p := range t.lives {
		a.Lives = append(a.Lives, p.life)
	}
	slices.SortFunc(a.Lives, func(x, y probes.Life) int { return x.PID - y.PID })
	return a
}
