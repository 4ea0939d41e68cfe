//go:build linux

package actions

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

const never time.Duration = math.MaxInt64

// sequence is how far the actions have come with one life. In each phase it belongs to one thread.
type sequence struct {
	*phase
	program *program.Program
	life    *program.Life

	// Before the request to stop.
	from    time.Duration // what a wait counts from
	spent   time.Duration // of the grace, by hooks and by waiting for other programs
	atPoint bool

	isRoutedUntilGone bool

	// From the request on.
	request  wire.Ask
	asked    program.Asked
	grace    time.Duration // what was left of it
	deadline time.Duration // its end, with the pauses that are known so far
}

// takeAll takes those of a phase's actions that are the life's, for as long as that lasts.
func (s *sequence) takeAll(ctx context.Context, actions wire.Phase) error {
	for _, action := range actions {
		// A wait for all is in the name of one, which may have finished.
		isForAll := action.Wait != nil || action.Recover != nil || action.Serve != nil
		if action.Program != s.program.Name || hasEnded(s.life) && !isForAll {
			continue
		}
		var halt *program.Halt
		err := s.takeOne(ctx, action)
		switch {
		case !errors.As(err, &halt) || halt.Ending != probes.ExitedEarly:
		case s.program.IsNew(), s.life.Record().Reloading != nil:
			err = s.stall(halt, "")
		case !s.program.IsLone() || action.Life > 0:
			err = s.quit()
		}
		if err != nil {
			return err
		}
	}
	if s.isRoutedUntilGone {
		s.Pools[s.program.Declared()].Withdraw(s.program.Name, 0)
		s.isRoutedUntilGone = false
	}
	for _, milestone := range s.milestones[s.program.Name] {
		milestone.Set()
	}
	return nil
}

func (s *sequence) takeOne(ctx context.Context, action wire.Action) error {
	if action.Hook != nil || action.Ask != nil || action.Reload != nil || action.Await != nil && action.Await.Until == wire.Done && !s.load.deployed {
		s.life.WatchChildren()
	}
	switch {
	case action.Launch != nil:
		return s.launch(ctx)
	case action.Await != nil:
		return s.await(ctx, *action.Await)
	case action.Wait != nil:
		return s.letAllRun(ctx, *action.Wait)
	case action.Point != nil:
		return s.point(ctx, *action.Point)
	case action.Hook != nil:
		return s.hook(ctx, *action.Hook)
	case action.Ask != nil:
		return s.ask(ctx, *action.Ask)
	case action.Signal != nil:
		return s.signal(ctx, *action.Signal)
	case action.Kill != nil:
		return s.kill(ctx, *action.Kill)
	case action.Finish != nil:
		return s.life.Finish(ctx, *action.Finish)
	case action.WatchStart != nil:
		return s.life.WatchStart(ctx, *action.WatchStart)
	case action.Recover != nil:
		return s.recover(ctx, *action.Recover)
	case action.Settle != nil:
		return s.life.Settle(ctx, *action.Settle)
	case action.Reload != nil:
		return s.reload(ctx, *action.Reload)
	case action.Follow != nil:
		return s.follow(ctx, *action.Follow)
	case action.Route != nil:
		s.route(*action.Route)
		return nil
	case action.Serve != nil:
		return s.serve(ctx, *action.Serve)
	case action.Complete != nil:
		return s.complete(ctx, *action.Complete)
	default:
		return errors.New("an action of the plan is empty")
	}
}

// quit is for a life that has ended before its signal, where the trial goes on. For its clients,
// that was its stop.
func (s *sequence) quit() error {
	if err := s.beginStop(); err != nil {
		return err
	}
	s.stopping()
	s.stopped(s.program.Name, s.life.Now())
	s.life.Leave(probes.QuitUnasked)
	return nil
}

// letAllRun waits on if one of several ends meanwhile. [Runner.StillUp] says what comes of that.
func (s *sequence) letAllRun(ctx context.Context, wait wire.Wait) error {
	s.awaitServed(ctx)
	s.load.delayFrom.CompareAndSwap(0, int64(s.from))
	if s.program.IsLone() {
		return s.wait(ctx, wait)
	}
	if err := sleep(ctx, s.from+wait.Delay-s.life.Now()); err != nil || wait.Own == 0 || s.life.Gone() {
		return err
	}
	_, err := s.life.Waits.RunBriefly(ctx, wait.Own)
	return err
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *sequence) await(ctx context.Context, wait wire.Await) error {
	began := s.life.Now()
	var limit <-chan time.Time
	if wait.InGrace {
		limit = time.After(wait.Limit - s.spent)
	} else if wait.Limit > 0 {
		limit = time.After(wait.Limit)
	}
waiting:
	for _, name := range wait.Programs {
		if s.milestones[name] == nil {
			continue
		}
		select {
		case <-s.milestones[name][wait.Until].Done():
		case <-limit:
			break waiting
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if wait.InGrace {
		s.spent += (s.life.Now() - began).Truncate(wait.Unit)
	}
	s.from = s.life.Now()
	switch {
	case wait.Then == 0:
		return nil
	case !s.life.WasLaunched():
		return sleep(ctx, wait.Then)
	}
	return s.wait(ctx, wire.Wait{Delay: wait.Then})
}
