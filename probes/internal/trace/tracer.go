//go:build linux

// Package trace follows the target with ptrace: to hold the maker of a folder
// until it is watched, to say who wrote a marker, and to act at one system call.
package trace

import (
	"errors"
	"path"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/spawn"
)

// Options say what the tracer is to do. It stops the target no more than they need.
type Options struct {
	Level    probes.Tracing
	Folders  bool         // hold whoever makes a folder
	Markers  probes.Kind  // the kind of start marker whose writer is wanted, if any
	Profile  probes.Phase // list the steps of this phase
	Aim      *probes.Aim
	Activity bool
	StopFile string
	Dir      string              // left out of the paths in a point's name
	Redact   func(string) string // applied to them first

	Launched func()              // the target's own exec has succeeded
	Ready    func()              // the call that has just ended made the target ready
	Exited   func(probes.Status) // the target itself has ended
	Fire     func()              // send the aim's signal, and return once it is sent
}

// Tracer traces one trial. All methods but SetPhase belong to the one locked
// thread that launches the target.
type Tracer struct {
	Options
	observer *observe.Observer
	procs    proc.FS // the probe's

	root     int
	launched bool
	threads  map[int]*thread
	early    map[int]bool // children that stopped before their parent announced them
	phase    atomic.Pointer[phaseStart]

	namer
	aimer
	diary
}

type phaseStart struct {
	phase probes.Phase
	at    time.Duration
}

type process struct {
	observe.Actor
	lineage  string
	parent   string // its lineage
	threaded bool
	since    string // its last notable call
	minors   map[probes.Call]int
	life     probes.Life
}

type thread struct {
	id          int
	process     *process
	call        *call // the call it is in
	interrupted *call // a call that the kernel may restart
	last        *call
}

// New returns a tracer that reports to observer.
func New(options Options, observer *observe.Observer, procs proc.FS) *Tracer {
	return &Tracer{Options: options, observer: observer, procs: procs, threads: map[int]*thread{}, early: map[int]bool{}}
}

// SetPhase begins a phase.
func (t *Tracer) SetPhase(phase probes.Phase) {
	next := &phaseStart{phase, t.observer.Now()}
	if phase == probes.Shutdown {
		t.phase.Store(next)
	} else {
		t.phase.CompareAndSwap(nil, next)
	}
}

// Attach seizes the target before it runs. Seizing, unlike PTRACE_TRACEME,
// lets a target that stops itself really stop.
func (t *Tracer) Attach(pid int) error {
	const options = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACESECCOMP |
		unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	if errno := request(unix.PTRACE_SEIZE, pid, options); errno != 0 {
		return Forbidden{errno}
	}
	t.root = pid
	t.threads[pid] = &thread{id: pid, process: t.newProcess(t.procs.Status(pid))}
	return nil
}

// Run traces until no process of the target is left.
func (t *Tracer) Run() {
	const tick = 50 * time.Microsecond
	for {
		flags := unix.WALL | unix.WNOTHREAD // other threads have children and tracees of their own
		if t.releaseIfDue() {
			flags |= unix.WNOHANG
		}
		var status unix.WaitStatus
		tid, err := unix.Wait4(-1, &status, flags, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case tid == 0:
			mono.SleepUntil(mono.Now() + tick)
		case status.Stopped():
			t.stopped(tid, status)
		default:
			t.ended(tid, status)
		}
	}
}

// Report puts what was traced into the trial, after Run.
func (t *Tracer) Report(trial *probes.Trial) {
	t.release()
	trial.Steps, trial.Hit, trial.Held = t.steps, t.hit, append(trial.Held, t.spans...)
	if t.Activity {
		trial.Activity = t.activity()
	}
}

func (t *Tracer) stopped(tid int, status unix.WaitStatus) {
	th := t.threads[tid]
	if th == nil {
		th = t.adopt(tid)
		t.early[tid] = true
	}
	signal, deliver := status.StopSignal(), unix.Signal(0)
	switch event := int(status >> 16); {
	case signal == unix.SIGTRAP|0x80, event == unix.PTRACE_EVENT_SECCOMP:
		t.atCall(th)
	case event == unix.PTRACE_EVENT_FORK, event == unix.PTRACE_EVENT_VFORK, event == unix.PTRACE_EVENT_CLONE:
		if child, err := unix.PtraceGetEventMsg(tid); err == nil {
			if !t.early[int(child)] {
				t.adopt(int(child))
			}
			delete(t.early, int(child))
		}
	case event == unix.PTRACE_EVENT_EXEC:
		th = t.execed(th)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		request(unix.PTRACE_LISTEN, tid, 0) // a group-stop: stay stopped until CONT
		return
	case event == 0:
		deliver = signal
		t.noteSignal(th.process, signal)
	}
	if th != t.held {
		t.resume(th, deliver)
	}
}

func (t *Tracer) resume(th *thread, deliver unix.Signal) {
	how := unix.PTRACE_CONT
	if t.stepping() && t.concerns(th) || th.call != nil && th.call.intent {
		how = unix.PTRACE_SYSCALL
	} else {
		th.call = nil // its exit will not be seen
	}
	request(how, th.id, uintptr(deliver))
}

// stepping reports whether every call still matters.
func (t *Tracer) stepping() bool {
	return t.launched && t.Level == probes.TraceCalls && t.hit == nil
}

// concerns reports whether the thread's calls matter. Once the target is ready,
// an aim needs only those of its own process.
func (t *Tracer) concerns(th *thread) bool {
	return t.Aim == nil || t.phase.Load() == nil || th.process.lineage == t.Aim.Process ||
		th.call != nil && th.call.point != nil // an exec, which has just renamed the process
}

// adopt registers a new thread or process. Its own first stop and its parent's
// event come in either order, so all is read from /proc.
func (t *Tracer) adopt(tid int) *thread {
	th := &thread{id: tid, process: &process{}}
	t.threads[tid] = th
	if t.Level == probes.TraceFolders {
		return th
	}
	status := t.procs.Status(tid)
	if leader := t.threads[status.ID("Tgid")]; leader != nil && leader != th {
		th.process = leader.process
		th.process.threaded = true
		return th
	}
	th.process = t.newProcess(status)
	fork := t.observer.Mark()
	th.process.Fork = &fork
	if parent := t.threads[status.ID("PPid")]; parent != nil {
		th.process.parent = parent.process.lineage + ">"
		th.process.lineage = th.process.parent + "fork"
	}
	t.begin(th.process)
	return th
}

func (t *Tracer) newProcess(status proc.Status) *process {
	pid := status.InnerID("NSpid")
	return &process{Actor: observe.Actor{PID: pid}, life: probes.Life{PID: pid}}
}

func (t *Tracer) execed(th *thread) *thread {
	// An exec from another thread than the first takes over the first's id.
	if former, err := unix.PtraceGetEventMsg(th.id); err == nil && int(former) != th.id {
		if caller := t.threads[int(former)]; caller != nil {
			t.drop(th)
			delete(t.threads, caller.id)
			caller.id, t.threads[th.id] = th.id, caller
			th = caller
		}
	}
	if t.Level != probes.TraceFolders {
		p := th.process
		p.threaded = false
		p.lineage = p.parent + t.generalise(path.Base(t.procs.Status(th.id).Field("Name")))
		t.observer.Exec(p.Actor, t.procs.Command(th.id))
	}
	if !t.launched {
		t.launched = true
		t.Launched()
	}
	return th
}

func (t *Tracer) ended(tid int, status unix.WaitStatus) {
	if th := t.threads[tid]; th != nil {
		t.drop(th)
		delete(t.threads, tid)
		t.noteEnd(th.process, status)
	}
	if tid == t.root {
		t.root = 0 // the id is free for another process now
		t.Exited(spawn.StatusOf(status))
	}
}

// drop lets go of a thread that died, perhaps in the middle of a call.
func (t *Tracer) drop(th *thread) {
	if th.call != nil && th.call.intent {
		t.observer.Leave(th.id)
	}
	if th == t.held {
		t.release()
	}
}
