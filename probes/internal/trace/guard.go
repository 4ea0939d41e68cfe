//go:build linux

package trace

import (
	"encoding/binary"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// This file watches the calls by which breakpoints could do harm, or be missing.

func (o Options) guardPicks() (picks []seccomp.Pick) {
	pick := func(call string, argument int, is bpf.JumpTest, value uint32) {
		picks = append(picks, seccomp.Pick{Call: call, If: &seccomp.Test{Argument: argument, Is: is, Value: value}})
	}
	if o.keepsChildren() {
		pick("clone", 0, bpf.JumpBitsSet, unix.CLONE_UNTRACED)
		picks = append(picks, seccomp.Pick{Call: "clone3"})
	}
	if o.hasBreakpoints() {
		pick("rt_sigaction", 0, bpf.JumpEqual, uint32(unix.SIGTRAP))
		pick("mmap", 2, bpf.JumpBitsSet, unix.PROT_EXEC)
	}
	return picks
}

// keepsChildren reports whether no child may go untraced. It would die of a breakpoint, and
// the calls that the filter picks would fail in it.
func (o Options) keepsChildren() bool { return o.Aim != nil || o.hasBreakpoints() }

// guardBreakpoints is called at the entry of a call.
func (t *Tracer) guardBreakpoints(th *thread, c *call) {
	if t.keepsChildren() {
		keepTraced(th.id, c)
	}
	if t.lines == nil {
		return
	}
	switch args := c.info.args; {
	case c.name == "rt_sigaction" && unix.Signal(args[0]) == unix.SIGTRAP && args[1] != 0:
		t.lines.SetsTrapAction(th.process.id, peekWord(th.id, args[1]))
	case c.name == "rt_sigprocmask" && args[0] != unix.SIG_UNBLOCK && args[1] != 0:
		t.lines.Blocks(th.process.id, probes.SignalSet(peekWord(th.id, args[1])))
	}
}

func keepTraced(tid int, c *call) {
	flags := cloneFlags(tid, c)
	if flags&unix.CLONE_UNTRACED == 0 {
		return
	}
	flags &^= unix.CLONE_UNTRACED
	if c.name == "clone" {
		_ = setArgument(tid, 0, flags) // it may have died
	} else {
		_ = proc.Poke(tid, c.info.args[0], binary.NativeEndian.AppendUint64(nil, flags))
	}
}

// mapsCode reports whether a call loads a library, which may have lines.
func (t *Tracer) mapsCode(c *call) bool {
	const protection, flags = 2, 3
	args := c.info.args
	return t.lines != nil && c.name == "mmap" && args[protection]&unix.PROT_EXEC != 0 && args[flags]&unix.MAP_ANONYMOUS == 0
}
