//go:build linux

package trace

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/redact"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// This file follows the program's processes and threads as they come and go.

// process and thread are what the tracer knows of its tracees, and belong to its thread.
type process struct {
	observe.Actor
	*naming.Process
	id     int // as the probe numbers it
	parent *process
	fate   probes.Life
	errand errand
	calls  map[string]int // by name, in a diagnostic trial
	code   *code          // nil until it is needed
	// passes counts how often it has passed each breakpoint that it has no use for. It is nil
	// once it has run an exec.
	passes map[*symbols.Line]int
}

// code is what a process has run since its last exec.
type code struct {
	*stacks.Process
	isGo bool
}

type thread struct {
	id          int
	process     *process
	call        *call // the call it is in
	interrupted *call // a call that the kernel may restart
	last        *call // the last that it completed, unless one may have gone unseen
	trail       trail
	over        *overstep // set while it runs the instruction under a breakpoint
	wasStepped  bool
}

func (t *Tracer) codeOf(p *process) *code {
	if p.code == nil {
		view := stacks.Open(t.procs, p.id, t.Dir)
		modules := view.Modules()
		p.code = &code{Process: view, isGo: len(modules) > 0 && modules[0].Kind() == symbols.Go}
	}
	return p.code
}

func (t *Tracer) forked(parent *thread) {
	message, err := unix.PtraceGetEventMsg(parent.id)
	if err != nil {
		return // it has died; the child is adopted at its own first stop
	}
	child := int(message)
	if !t.early[child] {
		t.adopt(child)
	}
	delete(t.early, child)
}

// adopt registers a new thread or process. Its own first stop and its parent's
// event come in either order, so all is read from /proc.
func (t *Tracer) adopt(tid int) *thread {
	th := &thread{id: tid, process: &process{Process: &naming.Process{}}}
	t.threads[tid] = th
	if t.Level == probes.TraceFolders {
		return th
	}
	status := t.procs.Status(tid)
	if leader := t.threads[status.ID("Tgid")]; leader != nil && leader != th {
		th.process = leader.process
		th.process.Threaded = true
		return th
	}
	var parent *process
	var parentsNames *naming.Process
	if known := t.threads[status.ID("PPid")]; known != nil {
		parent = known.process
		parentsNames = parent.Process
	}
	t.currentPhase()
	th.process = newProcess(tid, status, t.namer.Forked(parentsNames))
	th.process.parent = parent
	th.process.Fork = new(t.observer.Mark())
	if t.lines != nil {
		th.process.passes = map[*symbols.Line]int{}
		t.lines.Forked(tid, th.process.Lineage)
	}
	return th
}

func newProcess(id int, status proc.Status, names *naming.Process) *process {
	pid := status.InnerID("NSpid")
	return &process{Actor: observe.Actor{PID: pid}, Process: names, id: id, fate: probes.Life{PID: pid}}
}

func (t *Tracer) execed(th *thread) *thread {
	// An exec from another thread than the first takes over the first's id.
	if former, err := unix.PtraceGetEventMsg(th.id); err == nil && int(former) != th.id {
		if caller := t.threads[int(former)]; caller != nil {
			t.drop(th)
			delete(t.threads, caller.id)
			caller.id = th.id
			t.threads[th.id] = caller
			th = caller
		}
	}
	if t.Level != probes.TraceFolders {
		t.noteProgram(th.process)
	}
	if !t.launched {
		t.launched = true
		t.listener.Launched()
	}
	return th
}

// noteProgram takes in what a process has just begun to run.
func (t *Tracer) noteProgram(p *process) {
	p.code = nil
	p.passes = nil
	t.namer.Execed(p.Process, redact.Name(t.Secrets, t.procs.Name(p.id)))
	if t.Commands {
		p.noteMarkers(t.observer.Exec(p.Actor, t.procs.Command(p.id)))
	}
	if t.lines != nil {
		t.lines.Execed(p.id, p.Lineage)
	}
}

func (t *Tracer) ended(tid int, status unix.WaitStatus) {
	if th := t.threads[tid]; th != nil {
		t.drop(th)
		delete(t.threads, tid)
		t.noteEnd(th.process, status)
	}
	if t.lines != nil {
		t.lines.Ended(tid)
	}
	if tid == t.root {
		t.root = 0 // the id is free for another process now
		t.listener.Exited(spawn.StatusOf(status))
	}
}

// drop lets go of a thread that died, perhaps in the middle of a call.
func (t *Tracer) drop(th *thread) {
	if th.call != nil && th.call.intent {
		t.observer.Leave(th.id)
	}
	if th == t.injection.paused {
		t.injection.hit.Settled = true // there is no thread left to hold for longer
		t.release()
	}
}
