//go:build linux

package actions

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// commandHold is how long a thread is kept at a point for stop.command to do its
// work. It cannot wait for ever, as the command may need an answer from the program.
const commandHold = 100 * time.Millisecond

// stop is how far the steps have come with one program's current life. It belongs
// to the thread that takes that program's steps.
type stop struct {
	life *program.Life
	load Load

	// Before the request to stop.
	from    time.Duration // what a Wait or a Point counts from
	spent   time.Duration // of the grace, by hooks and by waiting for other programs
	atPoint bool

	// From the request on.
	request  wire.Ask
	asked    program.Asked
	grace    time.Duration // what the hook has left of it
	deadline time.Duration // its end, with the pauses that are known so far
}

func newStop(p *program.Program, load Load) *stop {
	return &stop{life: p.Life(), load: load, from: p.Life().ReadyAt()}
}

func (s *stop) wait(ctx context.Context, step wire.Wait) error {
	if err := s.woken(s.life.WaitUntil(ctx, s.from+step.Delay)); err != nil || step.Own == 0 {
		return err
	}
	return s.woken(s.life.RunBriefly(ctx, step.Own))
}

func (s *stop) woken(wake program.Wake, err error) error {
	switch {
	case err != nil:
		return err
	case wake == program.Gone:
		return s.life.ExitedEarly()
	default:
		s.atPoint = wake == program.AtPoint
		return nil
	}
}

func (s *stop) point(ctx context.Context, step wire.Point) error {
	s.life.BeginRunning()
	if err := s.wait(ctx, wire.Wait{Delay: step.Within}); err != nil || s.atPoint {
		return err
	}
	if err := s.woken(s.runOn(ctx, step)); err != nil || s.atPoint {
		return err
	}
	return &program.Halt{Ending: probes.Unreached}
}

func (s *stop) runOn(ctx context.Context, step wire.Point) (program.Wake, error) {
	if step.ToEnd {
		return s.life.RunToEnd(ctx, step.Limit)
	}
	return s.life.RunFor(ctx, step.Own, step.Limit)
}

func (s *stop) hook(ctx context.Context, step wire.Hook) error {
	s.load.Hooking()
	began, err := s.runHook(ctx, step)
	if err != nil {
		return err
	}
	if !step.Free {
		s.spent += (s.life.Now() - began).Truncate(step.Unit)
	}
	s.life.AwaitPolled()
	s.from = s.life.Now()
	return nil
}

func (s *stop) runHook(ctx context.Context, step wire.Hook) (began time.Duration, err error) {
	if step.Action != nil {
		return s.life.PreStop(ctx, *step.Action, step.Limit-s.spent)
	}
	hook, began, err := s.life.StartHook(step.Script)
	if err != nil {
		return 0, err
	}
	if _, err := hook.WaitFor(ctx, step.Limit); err != nil {
		return 0, err
	}
	if hook.CouldNotRun() {
		return 0, hook.Refusal(wire.HookKey, wire.HookKey+" could not be run")
	}
	return began, nil
}

func (s *stop) ask(ctx context.Context, step wire.Ask) (err error) {
	if running := s.life.Describe(); !running {
		return s.life.ExitedEarly()
	}
	if problem := s.load.Problem(); problem != "" {
		return &program.Halt{Ending: probes.Failed, Problem: problem}
	}
	if s.asked, err = s.life.Ask(step, s.load.Stopping); err != nil {
		return err
	}
	s.load.Stopped(probes.Span{From: s.asked.At, To: s.life.Now()})
	s.request = step
	s.grace = max(step.Grace-s.spent, step.Least)
	s.deadline = s.asked.At + s.grace
	if !s.atPoint {
		return nil
	}
	if command := s.asked.Command; command != nil {
		_, err = command.WaitFor(ctx, commandHold)
	}
	s.life.Release()
	return err
}

func (s *stop) signal(ctx context.Context, step wire.Signal) error {
	due, err := s.runUntil(ctx, s.asked.At+step.After)
	if due {
		s.life.Signal(step.Signal, step.To)
	}
	return err
}

func (s *stop) kill(ctx context.Context, step wire.Kill) error {
	if _, err := s.runUntil(ctx, math.MaxInt64); err != nil {
		return err
	}
	killed := s.life.Kill(step.Look)
	if err := s.checkCommand(killed); err != nil {
		return err
	}
	if !killed {
		s.life.SignalSurvivors(step.Survivors)
		s.life.FindOrphans(ctx, step.Settle)
	}
	return nil
}

// checkCommand keeps a program from being blamed for a stop.command that failed.
func (s *stop) checkCommand(killed bool) error {
	const key = wire.StopCommandKey
	switch command := s.asked.Command; {
	case command == nil:
		return nil
	case command.CouldNotRun():
		return command.Refusal(key, key+" could not be run")
	case killed && command.Status().Code != 0:
		failure := command.Refusal(key, key+" failed with "+command.Status().String())
		return &program.Halt{Ending: probes.Failed, Problem: failure.Message}
	default:
		return nil
	}
}

// runUntil lets the shutdown go on until a time. It reports false if the program
// ended first, or its grace did.
func (s *stop) runUntil(ctx context.Context, until time.Duration) (due bool, err error) {
	for {
		switch wake, err := s.life.WaitUntil(ctx, min(until, s.deadline)); {
		case err != nil || wake == program.Gone:
			return false, err
		case wake == program.AtPoint:
			s.actInShutdown()
		case until < s.deadline:
			return true, nil
		case !s.extendGrace():
			return false, nil
		}
	}
}

func (s *stop) actInShutdown() {
	if s.life.Aim().Again {
		s.life.Signal(cmp.Or(s.request.AgainSignal, s.request.Signal), cmp.Or(s.request.AgainTo, s.request.To))
	}
	s.life.Release()
}

// extendGrace gives back the time for which chaos has paused the program, and reports
// whether any was still owed. The program runs between pauses, so this comes to an end.
func (s *stop) extendGrace() bool {
	before := s.deadline
	s.deadline = s.asked.At + s.grace + s.life.PausedSince(s.asked.At)
	return s.deadline > before
}
