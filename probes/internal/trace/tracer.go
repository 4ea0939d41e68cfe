//go:build linux

// Package trace follows the target with ptrace: to say who wrote a marker, to act at one
// system call or source line, and to hold the maker of a folder where package interceptor does not.
//
// Each stop slows the target. So a seccomp filter stops it only at the calls that make
// folders, markers or readiness, and at those of the kind that is aimed at. It is stepped
// from call to call only for a profile or a diagnosis, and on the last stretch to a minor call.
package trace

import (
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Options say what the tracer is to do. It stops the program no more than they need.
type Options struct {
	Level    probes.Tracing
	Folders  bool            // hold whoever makes a folder
	Forks    bool            // say of each start whose fork it follows, and whether that process waited
	Markers  []probes.Action // those that write a start marker whose writer is wanted
	Commands bool            // offer each exec as evidence
	Ready    []probes.Action // those that can make it ready
	Listens  bool            // it is ready once it listens on some port
	Profile  probes.Phase    // list the steps of this phase
	NoCalls  bool            // leave its system calls out of that list
	Lines    bool            // have its source lines in it
	Aim      *probes.Aim
	Activity bool
	Files    Files // nil if changes to files are not wanted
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
	used     time.Duration
	launched bool
	threads  map[int]*thread
	early    map[int]bool // children that stopped before their parent announced them

	phase atomic.Pointer[phaseStart] // the one field that other threads write
	named *phaseStart                // the phase that the namer is in
	namer *naming.Namer

	lines     *lines.Breakpoints // nil if no line is listed or aimed at
	stopped   stoppedThreads
	profile   profile
	phases    struct{ slowed []time.Duration }
	injection aiming
	activity  activity
}

// New returns a tracer that records through observer.
func New(options Options, listener Listener, observer *observe.Life, procs proc.FS) *Tracer {
	t := &Tracer{
		Options:  options,
		listener: listener,
		observer: observer,
		procs:    procs,
		threads:  map[int]*thread{},
		early:    map[int]bool{},
		namer:    naming.New(options.Dir, options.Secrets.Text),
		activity: activity{index: map[touchKey]int{}, ended: map[*process]bool{}, carriers: map[probes.Name]*carrier{}},
		profile:  newProfile(),
		thread:   unix.Gettid(),
	}
	if options.hasBreakpoints() {
		t.lines = lines.New(procs, options.Aim)
	}
	return t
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
	t.threads[pid] = &thread{id: pid, process: newProcess(pid, t.procs.Status(pid), &naming.Process{})}
	return nil
}

// Run traces until no process of the target is left.
func (t *Tracer) Run() {
	var lastStop time.Duration
	for {
		flags := unix.WALL | unix.WNOTHREAD // other threads have children and tracees of their own
		if t.releaseIfDue() {
			flags |= unix.WNOHANG
		}
		var status unix.WaitStatus
		var used unix.Rusage
		tid, err := unix.Wait4(-1, &status, flags, &used)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil: // no child is left
			t.release()
			return
		case tid == 0:
			t.doze(t.observer.Now() - lastStop)
		case status.Stopped():
			t.atStop(tid, status)
			lastStop = t.observer.Now()
		default:
			if tid == t.root {
				t.used = time.Duration(used.Utime.Nano() + used.Stime.Nano())
			}
			t.ended(tid, status)
		}
	}
}

// doze sleeps between two looks during a hold, since wait4 has no timeout. The longer the
// program has been quiet, the longer it sleeps, so that many holds can share a core.
func (t *Tracer) doze(quiet time.Duration) {
	const shortest, longest, share = 50 * time.Microsecond, time.Millisecond, 4
	sleep := min(quiet/share, longest)
	if left := t.injection.pausedUntil - t.observer.Now(); left > 0 {
		sleep = min(sleep, left)
	}
	mono.SleepUntil(mono.Now() + max(sleep, shortest))
}

// CPUTime returns what the tracer has used so far. Any thread may call it.
func (t *Tracer) CPUTime() time.Duration { return mono.CPUTimeOf(t.thread) }

// ProgramTime returns what the program's first process has used, with the children that it
// reaped. Any thread may call it once Run has returned.
func (t *Tracer) ProgramTime() time.Duration { return t.used }

func (t *Tracer) atStop(tid int, status unix.WaitStatus) {
	th := t.threads[tid]
	if th == nil {
		th = t.adopt(tid)
		t.early[tid] = true
	}
	t.countStop()
	t.stopped.forget(tid)
	t.endOverstep(th)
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
		t.stopped.keep(tid)
		request(unix.PTRACE_LISTEN, tid, 0) // a group-stop: stay stopped until CONT
		return
	case event == 0 && signal == unix.SIGTRAP && t.takeTrap(th):
	case event == 0:
		deliver = signal
		t.noteSignal(th.process, signal)
		t.spareSocketCall(th, signal)
	}
	if th != t.injection.paused {
		t.resume(th, deliver)
	}
}
