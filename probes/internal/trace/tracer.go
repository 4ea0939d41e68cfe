//go:build linux

// Package trace follows the target with ptrace: to say who wrote a marker, to act at one
// system call, and to hold the maker of a folder where package gate does not.
//
// Each stop slows the target, so there are three levels. At the lighter two, a
// seccomp filter stops it only at the calls that make folders or markers. At
// [probes.TraceCalls] it stops at every call, until the aim's point is passed.
package trace

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/secrets"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/redact"
	"github.com/racewindow/racewindow/probes/internal/spawn"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
)

// Options say what the tracer is to do. It stops the program no more than they need.
type Options struct {
	Level    probes.Tracing
	Folders  bool            // hold whoever makes a folder
	Forks    bool            // say of each start whose fork it follows, and whether that process waited
	Markers  []probes.Action // those that write a start marker whose writer is wanted
	Profile  probes.Phase    // list the steps of this phase
	Aim      *probes.Aim
	Activity bool
	StopFile string
	Dir      string           // left out of the paths in a point's name
	Secrets  secrets.Redactor // taken out of them first
}

// Listener is told, on the tracer's thread, what becomes of the program. The
// thread in question stays stopped until the method returns.
type Listener interface {
	// Launched is called when the program's own exec has succeeded.
	Launched()
	// Ready is called when the call that has just ended made the program ready.
	Ready()
	// AtPoint is called at the aim's point. It returns once any signal is sent.
	AtPoint()
	// Exited is called when the program's first process has ended.
	Exited(probes.Status)
}

// Tracer traces one life of one program. The kernel takes ptrace requests only
// from the thread that attached, so the Tracer belongs to the locked thread that
// launches the program. The methods that other threads may call say so.
type Tracer struct {
	Options
	listener Listener
	observer *observe.Life
	procs    proc.FS // the probe's

	thread   int // the tracer's own
	root     int // the program's first process
	launched bool
	threads  map[int]*thread
	early    map[int]bool // children that stopped before their parent announced them

	phase atomic.Pointer[phaseStart] // the one field that other threads write
	named *phaseStart                // the phase that the namer is in
	namer *naming.Namer

	profile  profile
	slowed   []time.Duration
	aim      aiming
	activity activity
}

// process and thread are what the tracer knows of its tracees, and belong to its thread.
type process struct {
	observe.Actor
	*naming.Process
	parent *process
	fate   probes.Life
	errand errand
	calls  map[string]int // by name, in a diagnostic trial
}

type thread struct {
	id          int
	process     *process
	call        *call // the call it is in
	interrupted *call // a call that the kernel may restart
	last        *call // the last that it completed
	trail       trail
}

// New returns a tracer that records through observer.
func New(options Options, listener Listener, observer *observe.Life, procs proc.FS) *Tracer {
	return &Tracer{
		Options:  options,
		listener: listener,
		observer: observer,
		procs:    procs,
		threads:  map[int]*thread{},
		early:    map[int]bool{},
		namer:    naming.New(options.Dir, options.Secrets.Text),
		activity: activity{index: map[touchKey]int{}, ended: map[*process]bool{}, carriers: map[probes.Name]*carrier{}},
		profile:  profile{turns: map[turn]int{}},
		thread:   unix.Gettid(),
	}
}

// Attach seizes the target before it runs. Seizing, unlike PTRACE_TRACEME,
// lets a target that stops itself really stop.
func (t *Tracer) Attach(pid int) error {
	const options = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACESYSGOOD |
		unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC |
		unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE
	if errno := request(unix.PTRACE_SEIZE, pid, options); errno != 0 {
		return Forbidden{errno}
	}
	t.root = pid
	t.threads[pid] = &thread{id: pid, process: newProcess(t.procs.Status(pid), &naming.Process{})}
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
		case err != nil: // no child is left
			t.release()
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

// CPUTime returns what the tracer has used so far. Any thread may call it.
func (t *Tracer) CPUTime() time.Duration { return mono.CPUTimeOf(t.thread) }

// Report adds what was traced to the trial. Any thread may call it once Run has returned.
func (t *Tracer) Report(trial *probes.Trial) {
	t.profile.report(trial)
	if t.slowed != nil {
		trial.Slowed = t.slowed
	}
	trial.Held = append(trial.Held, t.aim.pauses...)
	if t.aim.hit != nil {
		trial.Hit = t.aim.hit
	}
	if t.Activity {
		trial.Activity = t.activity.report()
	}
}

func (t *Tracer) stopped(tid int, status unix.WaitStatus) {
	th := t.threads[tid]
	if th == nil {
		th = t.adopt(tid)
		t.early[tid] = true
	}
	t.countStop()
	const atSystemCall = unix.SIGTRAP | 0x80 // by PTRACE_O_TRACESYSGOOD
	signal := status.StopSignal()
	var deliver unix.Signal
	switch event := int(status >> 16); {
	case signal == atSystemCall, event == unix.PTRACE_EVENT_SECCOMP:
		t.atCall(th)
	case event == unix.PTRACE_EVENT_FORK,
		event == unix.PTRACE_EVENT_VFORK,
		event == unix.PTRACE_EVENT_CLONE:
		t.forked(th)
	case event == unix.PTRACE_EVENT_EXEC:
		th = t.execed(th)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		request(unix.PTRACE_LISTEN, tid, 0) // a group-stop: stay stopped until CONT
		return
	case event == 0:
		deliver = signal
		t.noteSignal(th.process, signal)
		t.spareSocketCall(th, signal)
	}
	if th != t.aim.paused {
		t.resume(th, deliver)
	}
}

func (t *Tracer) resume(th *thread, deliver unix.Signal) {
	how := unix.PTRACE_CONT
	awaitsExit := th.call != nil && (th.call.intent || th.call.timeout != nil)
	if awaitsExit || t.onErrand(th.process) || t.stepping() && t.concerns(th) {
		how = unix.PTRACE_SYSCALL
	} else {
		th.call = nil // its exit will not be seen
	}
	request(how, th.id, uintptr(deliver))
}

// stepping reports whether every call still matters.
func (t *Tracer) stepping() bool {
	return t.launched && t.Level == probes.TraceCalls && t.aim.hit == nil
}

// concerns reports whether the thread's calls matter. Once the target is ready,
// an aim needs only those of its own process. A far one leaves even those to the filter,
// but for the minor calls that it counts.
func (t *Tracer) concerns(th *thread) bool {
	if t.Aim == nil || t.beforePhases() {
		return true
	}
	inNamedCall := th.call != nil && th.call.point != nil // an exec has just renamed its process
	if inNamedCall || th.process.Lineage != t.Aim.Process {
		return inNamedCall
	}
	inNamedRestart := th.interrupted != nil && th.interrupted.point != nil
	return !t.Aim.Far || inNamedRestart || t.Aim.Since != "" && th.process.Since() == t.Aim.Since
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
	fork := t.observer.Mark()
	var parent *process
	var parentsNames *naming.Process
	if known := t.threads[status.ID("PPid")]; known != nil {
		parent = known.process
		parentsNames = parent.Process
	}
	t.currentPhase()
	th.process = newProcess(status, t.namer.Forked(parentsNames))
	th.process.parent = parent
	th.process.Fork = &fork
	return th
}

func newProcess(status proc.Status, names *naming.Process) *process {
	pid := status.InnerID("NSpid")
	return &process{Actor: observe.Actor{PID: pid}, Process: names, fate: probes.Life{PID: pid}}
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
		t.namer.Execed(th.process.Process, redact.Name(t.Secrets, t.procs.Status(th.id).Field("Name")))
		th.process.noteMarkers(t.observer.Exec(th.process.Actor, t.procs.Command(th.id)))
	}
	if !t.launched {
		t.launched = true
		t.listener.Launched()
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
		t.listener.Exited(spawn.StatusOf(status))
	}
}

// drop lets go of a thread that died, perhaps in the middle of a call.
func (t *Tracer) drop(th *thread) {
	if th.call != nil && th.call.intent {
		t.observer.Leave(th.id)
	}
	if th == t.aim.paused {
		t.release()
	}
}
