//go:build linux

package trace

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
)

// effects is what the calls of a shutdown did beyond their own process. The handler that Go, Node or a
// JVM installs by itself has none, and that tells it from one of the program's.
type effects struct {
	acted      bool
	jvmThreads int
	isJVM      map[*process]bool
	sent, read map[message]bool
}

// message is what one process wrote to a pipe or a socket, or read from it.
type message struct {
	by *process
	// over names a pipe. The two ends of a socket have different names, so it is the same for all of those.
	over string
}

// note takes in a call of the shutdown that has returned.
func (e *effects) note(c *call) {
	p := c.thread.process
	if e.isJVM == nil {
		e.isJVM, e.sent, e.read = map[*process]bool{}, map[message]bool{}, map[message]bool{}
	}
	if _, known := e.isJVM[p]; !known {
		e.isJVM[p] = slices.ContainsFunc(stacks.Open(p.procs, p.id, p.dir).Modules(), func(m stacks.Loaded) bool { return m.Kind() == symbols.JVM })
	}
	switch {
	case c.result < 0:
	case e.isJVM[p]: // which tidies up its own files, and serves on until it halts
		if c.cloneFlags()&unix.CLONE_THREAD != 0 {
			e.jvmThreads++
		}
	case c.class == probes.ChangeCall, p.outcome.Forwarded:
		e.acted = true
	}

	if c.result > 0 && (c.detail == "pipe" || c.detail == "socket") {
		passed := message{by: p, over: c.target}
		if strings.HasPrefix(c.target, "socket:") {
			passed.over = c.detail
		}
		e.sent[passed] = e.sent[passed] || c.class == probes.ChangeCall
		if c.class == probes.WaitCall {
			e.read[passed] = true
		}
	}
}

// any reports whether code of the program's own has run. A JVM starts one thread for the signal, and one for each hook.
func (e *effects) any() bool { return e.acted || e.jvmThreads > 1 }

// wasTold reports whether a process read what its parent may have sent it in the shutdown.
func (e *effects) wasTold(p *process) bool {
	for passed := range e.read {
		if passed.by == p && e.sent[message{p.parent, passed.over}] {
			return true
		}
	}
	return false
}
