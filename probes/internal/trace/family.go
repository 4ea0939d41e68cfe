//go:build linux

package trace

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/redact"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// family follows the program's processes and threads as they come and go.
type family struct {
	options  *Options
	procs    proc.FS
	observer Observer
	phases   *phases
	lines    *lines.Breakpoints // or nil
	guests   *guests

	threads map[int]*thread
	early   map[int]bool // children that stopped before their parent announced them
}

func (f *family) addRoot(pid int) {
	f.threads[pid] = &thread{id: pid, process: f.newProcess(pid, f.procs.Status(pid), &naming.Process{})}
}

// stopped returns a thread that has stopped, which may be a new one.
func (f *family) stopped(tid int) *thread {
	if th := f.threads[tid]; th != nil {
		return th
	}
	f.early[tid] = true
	return f.adopt(tid)
}

func (f *family) forked(parent *thread) {
	message, err := unix.PtraceGetEventMsg(parent.id)
	if err != nil {
		return // it has died; the child is adopted at its own first stop
	}
	child := int(message)
	if !f.early[child] {
		f.adopt(child)
	}
	delete(f.early, child)
}

// adopt registers a new thread or process. Its own first stop and its parent's
// event come in either order, so all is read from /proc.
func (f *family) adopt(tid int) *thread {
	th := &thread{id: tid, process: &process{Process: &naming.Process{}, procs: f.procs}}
	f.threads[tid] = th
	if f.options.Level == probes.TraceFolders {
		return th
	}
	status := f.procs.Status(tid)
	if leader := f.threads[status.ID("Tgid")]; leader != nil && leader != th {
		th.process = leader.process
		th.process.Threaded = true
		return th
	}
	var parent *process
	var parentsNames *naming.Process
	if known := f.threads[status.ID("PPid")]; known != nil {
		parent = known.process
		parentsNames = parent.Process
	}
	f.phases.current()
	th.process = f.newProcess(tid, status, f.phases.namer.Forked(parentsNames))
	th.process.parent = parent
	if parent != nil {
		th.process.start.entry = parent.start.entry // it has that breakpoint too
	}
	th.process.Fork = new(f.observer.Mark())
	if f.options.Forks {
		th.process.waits = &waitDetector{looks: map[string]int{}}
	}
	if f.lines != nil {
		th.process.passes = map[*symbols.Line]int{}
		f.lines.Forked(tid, th.process.Lineage)
	}
	f.guests.forked(th.process)
	return th
}

func (f *family) newProcess(id int, status proc.Status, names *naming.Process) *process {
	pid := status.InnerID("NSpid")
	return &process{
		Actor: observe.Actor{PID: pid}, Process: names, outcome: probes.ProcessEnd{PID: pid},
		id: id, procs: f.procs, dir: f.options.Dir,
	}
}

// execed returns the thread that has made an exec. If that was not its process's first thread,
// it has taken over the id of the first, which is gone.
func (f *family) execed(th *thread) *thread {
	if former, err := unix.PtraceGetEventMsg(th.id); err == nil && int(former) != th.id {
		if caller := f.threads[int(former)]; caller != nil {
			delete(f.threads, caller.id)
			caller.id = th.id
			f.threads[th.id] = caller
			th = caller
		}
	}
	if f.options.Level != probes.TraceFolders {
		f.noteProgram(th.process)
		f.guests.execed(th)
	}
	return th
}

// noteProgram takes in what a process has just begun to run.
func (f *family) noteProgram(p *process) {
	p.loaded = nil
	p.passes = nil
	f.phases.namer.Execed(p.Process, redact.Name(f.options.Secrets, f.procs.Name(p.id)))
	if f.options.Commands {
		p.noteMarkers(f.observer.Exec(p.Actor, f.procs.Command(p.id)))
	}
	if f.lines != nil {
		f.lines.Execed(p.id, p.Lineage)
	}
}

// ended forgets a thread, and returns it if it was known.
func (f *family) ended(tid int) *thread {
	th := f.threads[tid]
	delete(f.threads, tid)
	if f.lines != nil {
		f.lines.Ended(tid)
	}
	if th != nil && tid == th.process.id {
		f.guests.ended(th.process)
	}
	return th
}

// keepTraced is called at the entry of a call, which may ask for a child that is not.
func keepTraced(c *call) {
	flags := c.cloneFlags()
	if flags&unix.CLONE_UNTRACED == 0 {
		return
	}
	flags &^= unix.CLONE_UNTRACED
	if c.name == "clone" {
		_ = setArgument(c.thread.id, 0, flags) // it may have died
	} else {
		_ = proc.Poke(c.thread.id, c.info.args[0], binary.NativeEndian.AppendUint64(nil, flags))
	}
}
