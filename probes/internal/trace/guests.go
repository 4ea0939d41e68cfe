//go:build linux

package trace

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/jvm"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/node"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes/python"
)

// This file keeps the runtimes of languages, one for each process that runs one.

var openers = []runtimes.Open{python.Open, node.Open, jvm.Open}

// wakeSignal makes a process stop for the tracer, which has no other way to be woken. It is not delivered.
const wakeSignal = unix.SIGURG

// guests are all runtimes of one life. Other threads may use what the lock guards.
type guests struct {
	options   *Options
	search    *search
	injection *injection

	outcomes map[string]error  // by lineage; nil once a runtime has worked there
	lacks    map[string]string // as [probes.Trace.NoLines]
	moved    *probes.Moved
	hasEnded bool // no more points are sought

	mu       sync.Mutex
	all      map[int]*guest // by process
	hasBegun bool
	posted   []func()
}

func newGuests(options *Options, search *search, injection *injection) *guests {
	return &guests{
		options: options, search: search, injection: injection,
		outcomes: map[string]error{}, lacks: map[string]string{}, all: map[int]*guest{},
	}
}

// execed is told of a thread that has begun to run a program.
func (all *guests) execed(th *thread) {
	all.ended(th.process)
	th.isOurs = false
	if !all.options.Agents {
		return
	}
	g := all.newGuest(th.process)
	for _, open := range openers {
		runtime, err := open(g.describe())
		if err != nil {
			g.Fail(err)
		}
		if runtime != nil {
			all.add(g, runtime)
		}
	}
}

func (all *guests) forked(child *process) {
	if child.parent == nil || child.parent.guest == nil {
		return
	}
	g := all.newGuest(child)
	if runtime := child.parent.guest.Fork(g.describe()); runtime != nil {
		all.add(g, runtime)
		g.Fail(nil)
	}
}

func (all *guests) newGuest(p *process) *guest {
	return &guest{guests: all, process: p, lineage: p.Lineage, roles: map[uint64]role{}, hung: make(chan []probes.Blocked, 1)}
}

func (all *guests) add(g *guest, runtime runtimes.Runtime) {
	g.Runtime, g.process.guest = runtime, g
	all.mu.Lock()
	defer all.mu.Unlock()
	all.all[g.process.id] = g
	if all.hasEnded {
		g.End()
	} else if all.hasBegun {
		g.Begin(false)
	}
}

// ended is told of a process that has ended, or has left its program.
func (all *guests) ended(p *process) {
	g := p.guest
	if g == nil {
		return
	}
	all.mu.Lock()
	delete(all.all, p.id)
	all.mu.Unlock()
	p.guest = nil
	g.Close()
	for _, standing := range g.standing {
		all.injection.drop(standing)
	}
}

// begin may be called from any thread.
func (all *guests) begin(mayWait bool) {
	all.mu.Lock()
	var present []*guest
	if !all.hasBegun {
		all.hasBegun, present = true, slices.Collect(maps.Values(all.all))
	}
	all.mu.Unlock()
	for _, g := range present {
		g.Begin(mayWait)
	}
}

// attend does what has been posted, and tells the runtimes once their points have come.
func (all *guests) attend() {
	all.mu.Lock()
	posted := all.posted
	all.posted = nil
	all.mu.Unlock()
	for _, do := range posted {
		do()
	}
	if !all.hasEnded && all.injection.hit != nil && !all.injection.awaitsPartner() {
		all.hasEnded = true
		for _, g := range all.all { // only this thread writes it
			g.End()
		}
	}
}

// takesWake reports whether a signal is one that only [guest.Post] has sent.
func (th *thread) takesWake(signal unix.Signal) bool {
	return signal == wakeSignal && th.id == th.process.id && th.process.wakes.Swap(false)
}

// AskHang returns where a process will tell what it waits for, once it has been sent
// [runtimes.HangSignal]. That is nil if it has no agent. Any thread may call it.
func (t *Tracer) AskHang(pid int) <-chan []probes.Blocked {
	t.guests.mu.Lock()
	defer t.guests.mu.Unlock()
	if g := t.guests.all[pid]; g != nil && g.AnswersHang() {
		return g.hung
	}
	return nil
}

// report replaces what the breakpoints have to say of an interpreter.
func (all *guests) report(trace *probes.Trace) {
	if all.moved != nil && all.injection.hit == nil {
		trace.Moved = all.moved
	}
	if trace.NoLines == nil {
		return
	}
	for _, lineage := range slices.Sorted(maps.Keys(all.outcomes)) {
		delete(trace.NoLines, lineage)
		if why := all.outcomes[lineage]; why != nil {
			trace.NoLines[lineage] = why.Error()
			trace.Unseen = append(trace.Unseen, lineage)
		}
	}
	maps.Copy(trace.NoLines, all.lacks)
}
