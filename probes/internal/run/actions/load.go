//go:build linux

package actions

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
)

// load is the clients, as far as they are told of the stop, and what else happens once as that
// begins. The lives share it.
type load struct {
	clients *clients.All // nil while there are none
	onBegin func()

	delayFrom atomic.Int64 // what the first wait counted from

	deployed bool                         // a deploy has begun, and stands for the stop of all
	stopping atomic.Pointer[program.Life] // the replica that was last asked to

	begin   sync.Once
	problem string // why the clients had not done their job by then
	inject  sync.Once
	faults  map[string]probes.EndReason // what chaos has done, by program
}

// UnderLoad has clients told of the stop, until [Runner.EndLives]. It calls onBegin just before the
// first hook or signal.
func (r *Runner) UnderLoad(all *clients.All, onBegin func()) {
	r.load = load{clients: all, onBegin: onBegin, faults: map[string]probes.EndReason{}}
}

// DelayFrom returns the moment from which the wait before the stop counted, or 0 if there was none.
func (r *Runner) DelayFrom() time.Duration { return time.Duration(r.load.delayFrom.Load()) }

// awaitServed has the next wait count from when every client has been served.
func (s *sequence) awaitServed(ctx context.Context) {
	if s.load.clients != nil {
		s.from = max(s.from, s.load.clients.AwaitServed(ctx))
	}
}

// beforeStop finds out which programs are there to be stopped, and where they listen.
func (r *Runner) beforeStop() error {
	if err := r.StillUp(); err != nil || len(r.Programs) == 1 {
		return err
	}
	for _, p := range r.Running() {
		p.Life().LookAtListeners()
	}
	return nil
}

func hasEnded(life *program.Life) bool { return life.Record().Exit != nil }

// beginStop has the first hook or signal of any program begin the stop of all. What a client fails
// at after that may be the stop's doing.
func (s *sequence) beginStop() error {
	return s.load.beginWith(func() { s.load.clients.Beginning(s.program.Name) })
}

func (l *load) beginWith(tell func()) error {
	if l.clients == nil {
		return nil
	}
	l.begin.Do(func() {
		if l.problem = l.clients.Problem(); l.problem == "" {
			l.onBegin()
			tell()
		}
	})
	if l.problem != "" {
		return &program.Halt{Ending: probes.Failed, Problem: l.problem}
	}
	return nil
}

// tell tells the clients of a program something, if there are any.
func (l *load) tell(program string, news func(*clients.Group)) {
	if l.clients != nil {
		news(l.clients.Of(program))
	}
}

// stopping comes just before the life's request to stop. Chaos strikes before the first of those.
func (s *sequence) stopping() {
	if s.load.clients != nil {
		s.load.inject.Do(s.injectFaults)
	}
	if s.program.Replica != nil && s.load.deployed {
		s.stoppingReplica()
	}
	s.load.tell(s.program.Name, (*clients.Group).Stopping)
}

func (r *Runner) stopped(program string, from time.Duration) {
	r.load.tell(program, func(g *clients.Group) { g.Stopped(probes.Span{From: from, To: r.Observer.Now()}) })
}

func (r *Runner) injectFaults() {
	for _, name := range slices.Concat(r.Plan.Chaos.Freeze, r.Plan.Chaos.Kill) {
		victim := r.sequences[life{program: name}].life
		if hasEnded(victim) {
			continue
		}
		r.load.faults[name] = probes.FrozenByChaos
		if slices.Contains(r.Plan.Chaos.Kill, name) {
			r.load.faults[name] = probes.KilledByChaos
		}
		r.load.tell(name, (*clients.Group).Stopping)
		began := r.Observer.Now()
		victim.Chaos.InjectFault(r.load.faults[name])
		r.stopped(name, began)
	}
}
