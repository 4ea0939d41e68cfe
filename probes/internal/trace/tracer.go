//go:build linux

// Package trace follows the target with ptrace: to say who wrote a marker, to act at one
// system call or source line, and to pause the maker of a folder where package intercept does not.
//
// Each stop slows the target. So a seccomp filter stops it only at the calls that make
// folders, markers or readiness, and at those of the kind that is aimed at. It is stopped
// at every call only for a profile or a diagnosis, and on the last stretch to a minor call.
package trace

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
	"github.com/racewindow/racewindow/probes/internal/trace/naming"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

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

// Observer puts what the tracer sees in order with a trial's other events; see [observe.Life].
type Observer interface {
	Now() time.Duration
	Mark() probes.Place
	Seen(probes.Name) *latch.Latch
	Enter(thread int, intent observe.Intent)
	Leave(thread int) []probes.Event
	Exec(by observe.Actor, command string) []probes.Event
}

// clock tells the time of the trial.
type clock func() time.Duration

// Tracer traces one life of one program. It takes each stop of a thread, tells its parts, and
// lets the thread go on. The kernel takes ptrace requests only from the thread that attached,
// so the Tracer and its parts belong to the locked thread that launches the program. The
// methods that other threads may call say so.
type Tracer struct {
	Options
	listener Listener
	observer Observer

	thread   int // the tracer's own
	root     int // the program's first process, until it ends
	used     time.Duration
	launched bool
	stopped  sync.Map // by id, the [stacks.Registers] of each thread that STOP has stopped

	lines     *lines.Breakpoints // nil if no line is listed or aimed at
	phases    *phases
	family    *family
	profile   *profile
	search    *search
	injection *injection
	traps     traps
	guests    *guests
	activity  *activity

	casualties []probes.Casualty
	storm      probes.Storm
}

// New returns a tracer that records through observer. procs is the probe's /proc.
func New(options Options, listener Listener, observer Observer, procs proc.FS) *Tracer {
	t := &Tracer{Options: options, listener: listener, observer: observer, thread: unix.Gettid()}
	if options.hasBreakpoints() {
		t.lines = lines.New(procs, options.Aim)
	}
	namer := naming.New(options.Dir, options.redactNames())
	t.phases = &phases{now: observer.Now, sought: options.soughtPhase(), namer: namer}
	t.family = &family{
		options: &t.Options, procs: procs, observer: observer, phases: t.phases, lines: t.lines,
		threads: map[int]*thread{}, early: map[int]bool{},
	}
	t.profile = newProfile()
	t.search = &search{
		aim: options.Aim, noCalls: options.NoCalls, callers: options.Callers, phases: t.phases, family: t.family, profile: t.profile,
		passedWithin: map[probes.Call]bool{},
	}
	t.injection = &injection{aim: options.Aim, signal: options.Signal, now: observer.Now, secrets: options.Secrets}
	t.injection.atPoint = func() {
		t.search.active = false
		listener.AtPoint()
	}
	t.traps = traps{t.lines, t.search, t.injection}
	t.guests = newGuests(&t.Options, t.search, t.injection)
	t.family.guests = t.guests
	t.activity = newActivity(t.phases, options.StopFile)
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
	t.family.addRoot(pid)
	return nil
}

// Run traces until no process of the target is left.
func (t *Tracer) Run() {
	var lastStop time.Duration
	for {
		flags := unix.WALL | unix.WNOTHREAD // other threads have children and tracees of their own
		t.guests.attend()
		if th := t.injection.releaseIfDue(t.family.threads); th != nil {
			t.resume(th, 0)
		}
		if t.injection.holdsAny() {
			flags |= unix.WNOHANG
		}
		var status unix.WaitStatus
		var used unix.Rusage
		tid, err := unix.Wait4(-1, &status, flags, &used)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil: // no child is left
			t.injection.release()
			return
		case tid == 0:
			mono.SleepUntil(mono.Now() + t.injection.pollInterval(lastStop))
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

// CPUTime returns what the tracer has used so far. Any thread may call it.
func (t *Tracer) CPUTime() time.Duration { return mono.CPUTimeOf(t.thread) }

// SinceNews returns how long ago a profile last met a line or a call for the first time. Any thread may call it.
func (t *Tracer) SinceNews() time.Duration {
	return t.phases.elapsed() - time.Duration(t.profile.lastNews.Load())
}

// ProgramTime returns what the program's first process has used, with the children that it
// reaped. Any thread may call it once Run has returned.
func (t *Tracer) ProgramTime() time.Duration { return t.used }

// Casualties returns the children that ended in the shutdown, other than with 0. Any thread may call it
// once Run has returned.
func (t *Tracer) Casualties() []probes.Casualty { return t.casualties }

// RegistersOf returns those of a thread that STOP has stopped, which only its tracer can read.
// Any thread may call it.
func (t *Tracer) RegistersOf(tid int) (registers stacks.Registers, stopped bool) {
	kept, _ := t.stopped.Load(tid)
	registers, stopped = kept.(stacks.Registers)
	return registers, stopped
}

func (t *Tracer) atStop(tid int, status unix.WaitStatus) {
	th := t.family.stopped(tid)
	if t.root != 0 && t.storm.Count <= longestStorm {
		t.phases.countStop()
	}
	t.stopped.Delete(tid)
	t.traps.endSingleStep(th)
	const atSystemCall = unix.SIGTRAP | 0x80 // by PTRACE_O_TRACESYSGOOD
	signal := status.StopSignal()
	var deliver unix.Signal
	switch event := int(status >> 16); {
	case signal == atSystemCall, event == unix.PTRACE_EVENT_SECCOMP:
		t.atCall(th)
	case event == unix.PTRACE_EVENT_FORK,
		event == unix.PTRACE_EVENT_VFORK,
		event == unix.PTRACE_EVENT_CLONE:
		t.family.forked(th)
	case event == unix.PTRACE_EVENT_EXEC:
		th = t.execed(th)
	case event == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP:
		if registers, err := stacks.RegistersOf(tid); err == nil { // else it has died
			t.stopped.Store(tid, registers)
		}
		request(unix.PTRACE_LISTEN, tid, 0) // a group-stop: stay stopped until CONT
		return
	case event == 0 && signal == unix.SIGTRAP && (th.leavesLoader() || t.traps.take(th)):
	case event == 0 && (signal == unix.SIGSEGV && th.diversion != nil && th.returns() || th.takesWake(signal)):
	case event == 0:
		deliver = signal
		t.noteSignal(th.process, signal)
		th.spareSocketCall(signal)
	}
	if !t.injection.holds(th) {
		t.resume(th, deliver)
	}
}

func (t *Tracer) execed(th *thread) *thread {
	caller := t.family.execed(th)
	if caller != th {
		t.drop(th)
	}
	t.checkWidth(caller)
	if !t.launched {
		t.launched = true
		t.search.active = t.Level == probes.TraceCalls
		t.listener.Launched()
	}
	if t.Profile != "" && !t.NoCalls {
		caller.noteStart(caller.id == t.root && t.phases.inSought() != nil)
	}
	return caller
}

// routine are the signals that never ask a process to stop.
var routine = []unix.Signal{
	unix.SIGCHLD, unix.SIGURG, unix.SIGCONT, unix.SIGALRM, unix.SIGPROF, unix.SIGWINCH, unix.SIGSEGV,
}

// longestStorm is how often in a row a program can take one other signal, and still be getting somewhere. Past that
// it is going round in circles, and tracing takes nothing from it.
const longestStorm = 500

func (t *Tracer) noteSignal(p *process, signal unix.Signal) {
	if t.phases.shuttingDown() && !slices.Contains(routine, signal) {
		p.outcome.Signalled = true
		t.injection.noteSignal(p, probes.SignalOf(int(signal)))
		if name := probes.SignalOf(int(signal)); p.id == t.root && name == t.storm.Signal {
			t.storm.Count++
		} else if p.id == t.root && t.storm.Count <= longestStorm {
			t.storm = probes.Storm{Signal: name, Count: 1}
		}
		if t.Profile != "" {
			t.profile.signalled[p.Lineage] = true
		}
	}
}

func (t *Tracer) ended(tid int, status unix.WaitStatus) {
	if th := t.family.ended(tid); th != nil {
		t.drop(th)
		if t.Activity {
			t.activity.noteEnd(th.process, status)
		}
		if isChild := tid == th.process.id && tid != t.root; isChild && status != 0 && t.phases.shuttingDown() && len(t.casualties) < maxActivity {
			name := th.process.Lineage[strings.LastIndexByte(th.process.Lineage, '>')+1:]
			t.casualties = append(t.casualties, probes.Casualty{Process: probes.Process{PID: th.process.PID, Name: name}, Status: spawn.StatusOf(status)})
		}
	}
	if tid == t.root {
		if t.Aim != nil && t.Aim.Point == probes.OwnEnd {
			t.injection.hit = &probes.Hit{}
		}
		t.root = 0 // the id is free for another process now
		t.listener.Exited(spawn.StatusOf(status))
	}
}

// drop lets go of a thread that died, perhaps in the middle of a call.
func (t *Tracer) drop(th *thread) {
	if th.call != nil && th.call.intent {
		t.observer.Leave(th.id)
	}
	if th.call != nil {
		th.call.leaveDisk()
	}
	t.injection.drop(th)
}

// resume lets a thread run as far as it may before it is stopped again.
func (t *Tracer) resume(th *thread, deliver unix.Signal) {
	stand := th.stand
	if th.stand = nil; th.id == 0 {
		stand.Release()
		return
	}
	stepsAll := th.process.waits != nil || t.search.stopsAtEveryCall(th.process) || th.process.guest != nil && th.process.guest.Steps(th.id)
	how := unix.PTRACE_CONT
	switch {
	case th.singleStep != nil:
		how = unix.PTRACE_SINGLESTEP
	case stepsAll && !th.isOurs, th.call != nil && t.awaitsExit(th.call):
		how = unix.PTRACE_SYSCALL
	default:
		th.call = nil // its exit will not be seen
		th.last = nil
	}
	request(how, th.id, uintptr(deliver))
}

// awaitsExit reports whether the end of a call must be seen.
func (t *Tracer) awaitsExit(c *call) bool {
	return c.isOurs || c.intent || len(c.changes) > 0 || c.awaitsDisk() || c.timeout != nil || t.traps.mapsCode(c) || t.search.awaitsExit(c)
}
