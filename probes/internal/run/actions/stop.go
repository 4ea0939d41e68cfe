//go:build linux

package actions

import (
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// commandHold is how long a thread is kept at a point for stop.command to do its
// work. It cannot wait for ever, as the command may need an answer from the program.
const commandHold = 100 * time.Millisecond

func (s *sequence) wait(ctx context.Context, action wire.Wait) error {
	if err := s.woken(s.life.Waits.Until(ctx, s.from+action.Delay)); err != nil || action.Own == 0 {
		return err
	}
	return s.woken(s.life.Waits.RunBriefly(ctx, action.Own))
}

func (s *sequence) woken(wake program.Wake, err error) error {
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

func (s *sequence) point(ctx context.Context, action wire.Point) error {
	s.life.BeginRunning()
	if s.life.Aim() == nil { // a profile, which has no point to be kept waiting at
		s.awaitServed(ctx)
	}
	if err := s.wait(ctx, wire.Wait{Delay: action.Within}); err != nil || s.atPoint {
		return err
	}
	if err := s.woken(s.runOn(ctx, action)); err != nil || s.atPoint {
		return err
	}
	return &program.Halt{Ending: probes.Unreached}
}

func (s *sequence) runOn(ctx context.Context, action wire.Point) (program.Wake, error) {
	if action.ToEnd {
		return s.life.Waits.RunToEnd(ctx, action)
	}
	return s.life.Waits.RunFor(ctx, action)
}

func (s *sequence) hook(ctx context.Context, action wire.Hook) error {
	if s.life.Gone() {
		return s.life.ExitedEarly()
	}
	if err := s.beginStop(); err != nil {
		return err
	}
	s.load.tell(s.program.Name, (*clients.Group).Hooking)
	began, err := s.runHook(ctx, action)
	if err != nil {
		return err
	}
	if !action.Free {
		s.spent += (s.life.Now() - began).Truncate(action.Unit)
	}
	s.life.AwaitPolled()
	s.from = s.life.Now()
	return nil
}

func (s *sequence) runHook(ctx context.Context, action wire.Hook) (began time.Duration, err error) {
	if action.Handler != nil {
		return s.life.Hooks.PreStop(ctx, action, action.Limit-s.spent)
	}
	hook, began, err := s.life.Hooks.Start(action.Script)
	if err != nil {
		return 0, err
	}
	if _, err := hook.WaitFor(ctx, action.Limit); err != nil {
		return 0, err
	}
	if hook.CouldNotRun() {
		return 0, hook.Refusal(wire.HookKey, wire.HookKey+" could not be run")
	}
	return began, nil
}

func (s *sequence) ask(ctx context.Context, action wire.Ask) (err error) {
	if running := s.life.Describe(); !running {
		return s.life.ExitedEarly()
	}
	if err := s.beginStop(); err != nil {
		return err
	}
	if s.asked, err = s.life.Ask(action, s.stopping); err != nil {
		return err
	}
	s.stopped(s.program.Name, s.asked.At)
	s.from = s.asked.At
	s.request = action
	s.grace = max(action.Grace-s.spent, action.Least)
	s.deadline = s.asked.At + s.grace
	s.life.Record().Deadline = s.deadline
	return s.release(ctx)
}

// release lets the program go on from the aim's point, if it has been asked there.
func (s *sequence) release(ctx context.Context) (err error) {
	defer s.milestones[s.program.Name][wire.Asked].Set()
	if !s.atPoint {
		return nil
	}
	s.atPoint = false
	if command := s.asked.Command; command != nil {
		_, err = command.WaitFor(ctx, commandHold)
	}
	s.life.Waits.Release()
	return err
}

func (s *sequence) signal(ctx context.Context, action wire.Signal) error {
	due, err := s.runUntil(ctx, s.from+action.After)
	if due {
		s.life.Signal(action.Signal, action.To)
	}
	return err
}

func (s *sequence) kill(ctx context.Context, action wire.Kill) error {
	until := never
	if s.request.IfDiscarded > 0 && s.life.Discarded(s.request.Signal) {
		until = s.asked.At + s.request.IfDiscarded
	}
	givenUp, err := s.runUntil(ctx, until)
	if err != nil {
		return err
	}
	killed := s.life.Kill(action.Look)
	s.life.Record().GivenUp = givenUp && killed
	if err := s.checkCommand(killed); err != nil {
		return err
	}
	if !killed {
		s.life.SignalSurvivors(action.Survivors)
		s.life.FindOrphans(ctx, action.Settle)
	}
	s.life.End()
	return nil
}

// checkCommand keeps a program from being blamed for a stop.command that failed.
func (s *sequence) checkCommand(killed bool) error {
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
func (s *sequence) runUntil(ctx context.Context, until time.Duration) (due bool, err error) {
	for {
		switch wake, err := s.life.Waits.Until(ctx, min(until, s.deadline)); {
		case err != nil || wake == program.Gone:
			return false, err
		case wake == program.AtPoint && s.life.Aim() == nil: // it came to its end just as it was asked to stop
			s.life.Waits.Release()
		case wake == program.AtPoint:
			s.actInShutdown()
		case until < s.deadline:
			return true, nil
		case !s.extendGrace():
			return false, nil
		}
	}
}

func (s *sequence) actInShutdown() {
	switch aim := s.life.Aim(); {
	case aim.Disk != "" && s.Disk.Fault == probes.FullDisk:
		s.Disk.Fill()
	case aim.Disk != "":
		s.life.Signal(probes.Kill, probes.ToAll)
	case aim.Again:
		s.life.Signal(s.request.AgainSignal, s.request.AgainTo)
	}
	s.life.Waits.Release()
}

// extendGrace gives back the time for which chaos has paused the program, and reports
// whether any was still owed. The program runs between pauses, so this comes to an end.
func (s *sequence) extendGrace() bool {
	before := s.deadline
	s.deadline = s.asked.At + s.grace + s.life.Chaos.PausedSince(s.asked.At)
	return s.deadline > before
}
