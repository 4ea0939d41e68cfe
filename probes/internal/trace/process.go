//go:build linux

package trace

import (
	"strconv"
	"sync/atomic"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// process and thread are what the tracer knows of its tracees.
type process struct {
	observe.Actor
	*naming.Process
	id      int // as procs numbers it
	procs   proc.FS
	dir     string // see [Options]
	parent  *process
	outcome probes.ProcessEnd
	waits   *waitDetector  // set while its calls may yet show that it waited
	calls   map[string]int // by name, in a diagnostic trial
	loaded  *code          // nil until it is needed
	start   start          // in a profile
	guest   *guest         // nil unless it runs a language that can be seen into
	wakes   atomic.Bool    // a [wakeSignal] is on its way
	// passes counts how often it has passed each breakpoint that it has no use for. It is nil
	// once it has run an exec.
	passes map[*symbols.Line]int
}

// code is what a process has run since its last exec.
type code struct {
	*stacks.Process
	isGo bool
}

// A thread that only a runtime knows has no id.
type thread struct {
	id            int
	process       *process
	call          *call // the call it is in
	interrupted   *call // a call that the kernel may restart
	last          *call // the last that it completed, unless one may have gone unseen
	recent        recentCalls
	singleStep    *singleStep // set while it runs the instruction under a breakpoint
	singleStepped bool        // it has ever done so

	stand     *runtimes.Stand // set while it is at a point of which its runtime has told
	diversion *diversion
	isOurs    bool // it runs only for an agent
}

func (p *process) code() *code {
	if p.loaded == nil {
		view := stacks.Open(p.procs, p.id, p.dir)
		modules := view.Modules()
		p.loaded = &code{Process: view, isGo: len(modules) > 0 && modules[0].Kind() == symbols.Go}
	}
	return p.loaded
}

// stack returns that of a stopped thread, and why it lacks frames.
func (th *thread) stack(atLine bool) (stack []probes.Frame, lack error) {
	if th.stand != nil && (len(th.stand.Stack) > 0 || th.id == 0) {
		return th.stand.Stack, nil
	}
	registers, err := stacks.RegistersOf(th.id)
	if err != nil {
		return nil, err
	}
	return th.process.code().Stack(registers, atLine)
}

// strand tells the goroutine that a stopped thread runs, or else the thread, from all others.
func (th *thread) strand() uint64 {
	if !th.process.code().isGo {
		return uint64(th.id)
	}
	registers, _ := stacks.RegistersOf(th.id) // if it has died, so has its goroutine
	return registers.Goroutine()
}

// file returns what the descriptor in a call's argument is open on, as /proc names it.
func (th *thread) file(descriptor uint64) string {
	return th.process.procs.Descriptor(th.id, descriptor)
}

func descriptorLink(argument uint64) string { return "fd/" + strconv.Itoa(int(int32(argument))) }

// restarts reports whether the thread is making its interrupted call again.
func (th *thread) restarts(name string, info syscallInfo) bool {
	c := th.interrupted
	if c == nil {
		return false
	}
	return name == "restart_syscall" || name == c.name && info.sp == c.info.sp
}
