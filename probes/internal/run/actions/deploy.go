//go:build linux

package actions

import (
	"context"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

// errDeployOver leaves out the rest of a deploy that cannot go on. The life at fault has it in its record.
var errDeployOver = &program.Halt{Ending: probes.Complete}

// reload stands for the stop, for the clients. If a stop is to interrupt it, it is to them as a hook.
func (s *sequence) reload(ctx context.Context, action wire.Reload) (err error) {
	isDeploy := s.Plan.Drain.Deploy != ""
	begun := func(probes.Span) {}
	if err := s.load.beginWith(func() {}); err != nil {
		return err
	}
	s.asked, err = s.life.Reload(action, func() {
		if isDeploy {
			s.load.deployed, begun = true, s.load.clients.Deploying()
		} else {
			s.load.clients.Beginning(s.program.Name)
			s.load.tell(s.program.Name, (*clients.Group).Hooking)
		}
	})
	if err != nil {
		return err
	}
	begun(probes.Span{From: s.asked.At, To: s.life.Now()})
	return s.release(ctx)
}

func (s *sequence) follow(ctx context.Context, action wire.Follow) error {
	err := s.life.Follow(ctx, action, func() bool {
		if s.atPoint = s.life.Aim().Again; !s.atPoint {
			s.life.Waits.Release()
		}
		return !s.atPoint
	})
	if err == nil && s.life.Gone() {
		return s.life.ExitedEarly()
	}
	return err
}

func (r *Runner) beginRollout() error {
	return r.load.beginWith(func() {
		r.load.deployed = true
		begun := r.load.clients.Deploying()
		place := r.Observer.Mark()
		r.Observer.NoteOfAll(probes.Rollout.Event(), "", place)
		begun(probes.Span{From: place.At, To: r.Observer.Now()})
	})
}

func (s *sequence) route(action wire.Route) {
	defer s.milestones[s.program.Name][wire.Routed].Set()
	pool := s.Pools[s.program.Declared()]
	if s.program.IsNew() {
		pool.Admit(s.program.Name)
		return
	}
	if s.isRoutedUntilGone = action.UntilGone; !action.UntilGone {
		pool.Withdraw(s.program.Name, action.Lag)
	}
	s.life.Record().Serving.Withdrawn = s.life.Now()
	s.life.WatchListeners()
}

// stoppingReplica comes just before the signal of one.
func (s *sequence) stoppingReplica() {
	if len(s.life.Listeners.TCP) == 0 {
		return
	}
	s.load.stopping.Store(s.life)
	if s.load.clients.StoppingReplica(s.isRoutedUntilGone); s.isRoutedUntilGone {
		s.life.Record().Serving.Waiting = s.life.Waiting()
	}
}

// ReplicaActivity tells any goroutine what the replica that listens, and was last asked to stop, is doing.
// Only there can a request cross the close of its connection.
func (r *Runner) ReplicaActivity() proc.Activity {
	if life := r.load.stopping.Load(); life != nil {
		return life.Activity()
	}
	return proc.Activity{Busy: 1}
}

// stall ends a deploy at a life that has ended, or at a new replica that never got ready.
func (s *sequence) stall(halt *program.Halt, why string) error {
	if halt.Ending == probes.ExitedEarly {
		s.life.Leave(probes.QuitInDeploy)
	} else {
		s.life.Record().Serving.Unready = why
	}
	return errDeployOver
}

func (s *sequence) serve(ctx context.Context, action wire.Serve) error {
	var lagEnds time.Duration
	for _, pool := range s.Pools {
		lagEnds = max(lagEnds, pool.LagEnds())
	}
	if err := sleep(ctx, lagEnds-s.life.Now()); err != nil {
		return err
	}
	inTime, cancel := context.WithTimeout(ctx, action.Within)
	defer cancel()
	s.load.clients.AwaitServedAgain(inTime)
	return sleep(ctx, action.Watch)
}

func (s *sequence) complete(ctx context.Context, action wire.Complete) error {
	hasCompleted := func(name string) bool { return s.milestones[name] == nil || s.milestones[name][wire.Done].IsSet() }
	err := s.life.Complete(ctx, action, func() bool { return slices.ContainsFunc(action.Others, hasCompleted) })
	if record := s.life.Record(); err == nil && record.Reason == probes.RanToEnd && *record.Exit != (probes.Status{}) {
		return died(s.program, "in its Job, with no stop")
	}
	return err
}

// NoteQuitters records the end of the programs that a deploy should have left running, and has not.
func (r *Runner) NoteQuitters() {
	for _, p := range r.Running() {
		if life := p.Life(); life.Gone() {
			if life.Leave(probes.QuitInDeploy); hasFinished(p) && len(life.Listeners.TCP) == 0 && !p.IsNew() {
				life.Record().Reason = probes.RanToEnd
			}
		}
	}
}

// LeaveRunning kills what a deploy has left running.
func (r *Runner) LeaveRunning() {
	for _, p := range r.Running() {
		p.Life().Leave(probes.LeftRunning)
	}
}
