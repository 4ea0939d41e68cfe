//go:build linux

// Package actions takes the steps of a plan, one after the other.
//
// A stopper is data: a list such as wait, hook, ask, signal, kill. Nothing here
// knows which stopper a list came from, or what the trial is for. A timed trial and
// an aimed one differ only in the step that comes before the request to stop.
package actions

import (
	"context"
	"errors"
	"fmt"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// Load is the clients, as far as they are told of the stop.
type Load interface {
	// Problem says why they have not done their job up to now, if they have not.
	Problem() string
	Hooking()
	Stopping()
	Stopped(probes.Span)
}

// Take takes a plan's steps on programs that are all ready. It must be called
// from the sandbox's first thread. A step that ends the trial early returns a
// [*program.Halt].
func Take(ctx context.Context, steps []wire.Step, programs []*program.Program, load Load) error {
	stops := map[string]*stop{}
	for _, p := range programs {
		stops[p.Name()] = newStop(p, load)
	}
	for _, step := range steps {
		s := stops[step.Program]
		if s == nil {
			return fmt.Errorf("a step is for the program %q, which the plan lacks", step.Program)
		}
		if err := s.take(ctx, step); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *stop) take(ctx context.Context, step wire.Step) error {
	switch {
	case step.Wait != nil:
		return s.wait(ctx, *step.Wait)
	case step.Point != nil:
		return s.point(ctx, *step.Point)
	case step.Hook != nil:
		return s.hook(ctx, *step.Hook)
	case step.Ask != nil:
		return s.ask(ctx, *step.Ask)
	case step.Signal != nil:
		return s.signal(ctx, *step.Signal)
	case step.Kill != nil:
		return s.kill(ctx, *step.Kill)
	case step.Finish != nil:
		return s.life.Finish(ctx, *step.Finish)
	default:
		return errors.New("a step of the plan is empty")
	}
}
