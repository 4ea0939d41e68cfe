//go:build linux

// Package startup starts the programs of a stack, each as soon as those that it waits for are
// ready. A program that does not get there is refused, with its output.
package startup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	// A program that its stopper would restart is tried again after a pause, which doubles.
	mostRelaunches = 7
	firstPause     = 50 * time.Millisecond
	shownLines     = 15
)

// start is the start of one stack. Each program has a thread, and they share only the latches.
type start struct {
	programs []*program.Program
	ready    map[string]*latch.Latch // set once, even if the program then fails and is launched again

	mu      sync.Mutex
	missing int // how many are not ready now
	allUp   *latch.Latch
}

// Start returns once all programs are ready, or have finished. It is for the sandbox's first thread.
func Start(ctx context.Context, sandbox *isolate.Sandbox, programs []*program.Program) error {
	s := &start{programs: programs, ready: map[string]*latch.Latch{}, missing: len(programs), allUp: latch.New()}
	for _, p := range programs {
		s.ready[p.Name()] = latch.New()
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var starting sync.WaitGroup
	for _, p := range programs {
		starting.Add(1)
		sandbox.Go(func() {
			defer starting.Done()
			if err := s.bringUp(ctx, p); err != nil {
				fail(err)
			}
		})
	}
	starting.Wait()
	return context.Cause(ctx)
}

func (s *start) bringUp(ctx context.Context, p *program.Program) error {
	for _, name := range p.Member().After {
		select {
		case <-s.ready[name].Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	for attempt := 0; ; attempt++ {
		var halt *program.Halt
		switch err := s.keepUp(ctx, p); {
		case !errors.As(err, &halt):
			return err
		case halt.Ending == probes.NeverReady:
			return neverReady(p, halt)
		case hasFinished(p):
			p.Life().Leave(probes.RanToEnd)
			s.count(p, -1)
			return nil
		case !p.Member().Restarts || attempt == mostRelaunches || len(s.programs) == 1:
			return died(p, "while the programs were starting")
		}
		if err := p.TryAgain(); err != nil {
			return err
		}
		select {
		case <-time.After(firstPause << attempt):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// keepUp launches a program, and watches it until all are ready.
func (s *start) keepUp(ctx context.Context, p *program.Program) error {
	life := p.Life()
	if err := life.Launch(); err != nil {
		return err
	}
	if err := life.PostStart(ctx); err != nil {
		return err
	}
	if err := life.AwaitReady(ctx); err != nil {
		return err
	}
	s.count(p, -1)
	select {
	case <-s.allUp.Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-life.Ended():
		if !s.count(p, +1) {
			return nil // the stop will find it gone
		}
		return life.ExitedEarly()
	}
}

// count changes how many are missing, unless none is any more.
func (s *start) count(p *program.Program, change int) (counted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.allUp.IsSet() {
		return false
	}
	s.ready[p.Name()].Set()
	if s.missing += change; s.missing == 0 {
		s.allUp.Set()
	}
	return true
}

func hasFinished(p *program.Program) bool {
	mayEnd := p.Member().Finishes || p.Member().MayFinish
	return mayEnd && *p.Life().Record().Exit == probes.Status{}
}

// StillUp refuses a program that has ended since the start, unless it has only finished.
func StillUp(programs []*program.Program) error {
	running := 0
	for _, p := range programs {
		life := p.Life()
		switch {
		case life.Course() != "":
		case !life.Gone():
			running++
		default:
			life.Leave(probes.RanToEnd)
			if !hasFinished(p) {
				return died(p, "before the stop began")
			}
		}
	}
	if running == 0 {
		return &wire.Refusal{Message: "every program had ended by itself before the stop began, so there was nothing to stop"}
	}
	return nil
}

// died refuses a program that has ended, with nobody asking.
func died(p *program.Program, when string) error {
	return refusal(p, fmt.Sprintf("%s ended with %v %s", p.Name(), p.Life().Record().Exit, when))
}

func neverReady(p *program.Program, halt *program.Halt) error {
	why := halt.Problem
	if why == "" {
		why = p.WhyNotReady()
	}
	return refusal(p, fmt.Sprintf("%s never got ready: %s", p.Name(), why))
}

func refusal(p *program.Program, what string) error {
	output := p.Life().Output()
	if len(output) == 0 {
		return &wire.Refusal{Key: p.Member().Key, Message: what + "; it wrote nothing"}
	}
	var lines strings.Builder
	for _, line := range output[max(0, len(output)-shownLines):] {
		lines.WriteString("\n  " + line.Text)
	}
	return &wire.Refusal{Key: p.Member().Key, Message: what + "; its last lines were:" + lines.String()}
}
