//go:build linux

package program

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/internal/trace"
)

// processes is the PID namespace of one life. It is safe for concurrent use once
// the launch has returned.
//
// Besides the program's own processes, the namespace holds a tiny init, unless the
// program is PID 1, and the hooks that run beside it. Neither is counted.
type processes struct {
	init     *spawn.Process // nil if the program is PID 1
	first    *spawn.Process // nil if it could not be started
	tracer   *trace.Tracer  // nil if it is not traced
	firstPID int            // as the program itself knows it

	// In a reload a successor may take the place of first, in all that is said of that.
	mayHandOver atomic.Bool
	successor   atomic.Pointer[leader]

	inner      proc.FS // the namespace's own /proc
	outer      proc.FS // the probe's
	sharedProc bool    // inner is what the whole sandbox sees at /proc

	status probes.Status // of first; written before exited is set
	exited *latch.Latch
	reaped *latch.Latch // set when the launching thread has nothing left to wait for

	mu    sync.Mutex
	hooks []int // the ids of their sessions, in the namespace
}

func newProcesses(outer proc.FS, sharedProc bool) *processes {
	return &processes{
		inner:      proc.None,
		outer:      outer,
		sharedProc: sharedProc,
		exited:     latch.New(),
		reaped:     latch.New(),
	}
}

// killAll ends the namespace.
func (p *processes) killAll() {
	if p.init != nil {
		p.init.Signal(unix.SIGKILL)
	}
	if p.first != nil {
		p.first.Signal(unix.SIGKILL)
	}
}

// reapAll waits until the namespace, which has been killed, is empty.
func (p *processes) reapAll() {
	p.reaped.Wait()
	if p.init != nil {
		p.init.Wait() // returns only after all others in its namespace are reaped
	}
}

// gone reports whether the first process can run no more code.
func (p *processes) gone() bool {
	return p.exited.IsSet() || !p.mayHandOver.Load() && !p.outer.Alive(p.main().PID)
}

func (p *processes) listeningPorts() []int { return p.inner.ListeningPorts(p.pids()) }

func (p *processes) close() { p.inner.Close() }

// addHook sets a hook apart from the program. Each leads a session of its own.
func (p *processes) addHook(hook *helper.Helper) {
	session := p.outer.Status(hook.PID()).InnerID("NSpid")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks = append(p.hooks, session)
}

func (p *processes) hookSessions() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.hooks)
}

// pids lists the program's processes, as they number themselves.
func (p *processes) pids() []int {
	hooks := p.hookSessions()
	return slices.DeleteFunc(p.inner.PIDs(), func(pid int) bool {
		if pid == 1 && p.init != nil {
			return true
		}
		return len(hooks) > 0 && slices.Contains(hooks, p.inner.Status(pid).ID("NSsid"))
	})
}

// describeFirst returns nil if the first process is gone.
func (p *processes) describeFirst() *probes.Process { return p.inner.Describe(p.main().innerPID) }

// describeAll returns the program's processes that are alive.
func (p *processes) describeAll() (alive []probes.Process) {
	for pids := p.pids(); len(pids) > 0; {
		for _, pid := range pids {
			if process := p.inner.Describe(pid); process != nil && p.inner.Alive(pid) {
				alive = append(alive, *process)
			}
		}
		if len(alive) > 0 {
			return alive
		}
		// One that forked and exited in between must not pass for none.
		newest := pids[len(pids)-1]
		pids = slices.DeleteFunc(p.pids(), func(pid int) bool { return pid <= newest })
	}
	return nil
}

// sleepers describes the program's threads if all are asleep, and else returns "".
// Two equal descriptions in a row mean that none of them ran in between.
func (p *processes) sleepers() string {
	const asleep = "SZT" // sleeping, a zombie, or stopped
	var all strings.Builder
	for _, pid := range p.pids() {
		for _, tid := range p.inner.Threads(pid) {
			status := p.inner.Status(tid)
			if state := status.Field("State"); state == "" || !strings.Contains(asleep, state[:1]) {
				return ""
			}
			if p.inner.IsKeptWaiting(tid) {
				return ""
			}
			fmt.Fprintln(&all, tid,
				status.Field("voluntary_ctxt_switches"), status.Field("nonvoluntary_ctxt_switches"))
		}
	}
	return all.String()
}

// cpuTime returns what the program's processes have used so far.
func (p *processes) cpuTime() (used time.Duration) {
	for _, pid := range p.pids() {
		used += p.inner.CPUTime(pid)
	}
	return used
}

// groups lists the program's process groups, as the probe numbers them.
func (p *processes) groups() (groups []int) {
	for _, status := range p.fromOutside() {
		if group := status.ID("NSpgid"); !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

// fromOutside describes the program's processes as the probe's own /proc does.
func (p *processes) fromOutside() (all []proc.Status) {
	namespace := p.inner.Link(1, "ns/pid")
	hooks := p.hookSessions()
	for _, pid := range p.outer.InNamespace(namespace) {
		// The init is in a session that began outside the namespace, which has no id there.
		status := p.outer.Status(pid)
		if session := status.InnerID("NSsid"); session != 0 && !slices.Contains(hooks, session) {
			all = append(all, status)
		}
	}
	return all
}

// signaller returns the function that sends a signal. It does beforehand all that
// it can, to keep the fences around the signal close together.
func (p *processes) signaller(signal probes.Signal, to probes.Scope) (send func()) {
	number := unix.Signal(signal.Number())
	if to == probes.ToProcess {
		return func() { p.main().Signal(number) }
	}
	// A whole group gets a signal at once, so that no fork slips past it. The
	// ids are those of the probe's PID namespace, which holds only trials.
	var ids []int
	switch to {
	case probes.ToAll:
		for _, group := range p.groups() {
			ids = append(ids, -group)
		}
	case probes.ToChildren:
		ids = p.children(signal)
	default:
		ids = []int{-cmp.Or(p.outer.Status(p.main().PID).ID("NSpgid"), p.first.PID)}
	}
	return func() {
		for _, id := range ids {
			_ = unix.Kill(id, number) // it may have ended
		}
	}
}

// children returns those of the first process or, if it has none, that process itself. It leaves out a filter such as
// tee, which would die of the signal while the program that writes to it is still stopping.
func (p *processes) children(signal probes.Signal) (pids []int) {
	takes, pipes := map[int]bool{}, map[string]bool{}
	for _, status := range p.fromOutside() {
		if pid := status.ID("Pid"); status.ID("PPid") == p.main().PID {
			pids = append(pids, pid)
			takes[pid] = status.Handled().Has(signal)
		}
	}
	if len(pids) == 0 {
		return []int{p.main().PID}
	}
	for _, pid := range pids {
		if out := p.outer.Link(pid, "fd/1"); strings.HasPrefix(out, "pipe:") && (takes[pid] || pipes[p.outer.Link(pid, "fd/0")]) {
			pipes[out] = true
		}
	}
	return slices.DeleteFunc(pids, func(pid int) bool { return !takes[pid] && pipes[p.outer.Link(pid, "fd/0")] })
}
