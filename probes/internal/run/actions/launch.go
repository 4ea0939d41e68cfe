//go:build linux

package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	// A program that its stopper would restart is tried again after a pause, which doubles.
	mostRelaunches = 7
	firstPause     = 50 * time.Millisecond
	shownLines     = 15
)

// launches counts the lives that a phase launches, and that are not ready now.
type launches struct {
	mu      sync.Mutex
	missing int
	allUp   *latch.Latch
}

func newLaunches(actions wire.Phase) *launches {
	l := &launches{allUp: latch.New()}
	for _, action := range actions {
		if action.Launch != nil {
			l.missing++
		}
	}
	return l
}

// count changes how many are missing, unless none is any more.
func (l *launches) count(change int) (counted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.allUp.IsSet() {
		return false
	}
	if l.missing += change; l.missing == 0 {
		l.allUp.Set()
	}
	return true
}

func (s *sequence) launch(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		var halt *program.Halt
		switch err := s.keepUp(ctx); {
		case !errors.As(err, &halt):
			return err
		case halt.Ending == probes.ExitedEarly && hasFinished(s.program):
			s.life.Leave(probes.RanToEnd)
			s.launches.count(-1)
			return nil
		case halt.Ending == probes.NeverReady, !s.program.Restarts, attempt == mostRelaunches,
			len(s.Programs) == 1 && s.life.Number() == 0: // nothing can have changed for another try
			return s.failedToStart(halt)
		}
		if err := s.program.TryAgain(); err != nil {
			return err
		}
		s.life = s.program.Life()
		if err := sleep(ctx, firstPause<<attempt); err != nil {
			return err
		}
	}
}

// keepUp launches the life, and watches it until all are ready.
func (s *sequence) keepUp(ctx context.Context) error {
	if err := cmp.Or(s.Launching(s.program), s.life.Launch()); err != nil {
		return err
	}
	s.Launched()
	started := s.milestones[s.program.Name][wire.Started]
	if err := s.life.AwaitReady(ctx, started.Set); err != nil {
		return err
	}
	if err := s.Up(s.program); err != nil {
		return err
	}
	started.Set()
	s.launches.count(-1)
	s.milestones[s.program.Name][wire.Ready].Set() // for good, even if it then fails and is launched again
	if s.program.IsNew() {
		return nil
	}
	select {
	case <-s.launches.allUp.Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.life.Ended():
		if !s.launches.count(+1) {
			return nil // the next phase will find it gone
		}
		return s.life.ExitedEarly()
	}
}

// failedToStart returns what comes of a life that has ended, or never got ready.
func (s *sequence) failedToStart(halt *program.Halt) error {
	p := s.program
	why := cmp.Or(halt.Problem, p.WhyNotReady())
	switch {
	case p.IsNew():
		return s.stall(halt, why)
	case s.life.Number() > 0 && halt.Ending == probes.ExitedEarly:
		s.life.Conclude(probes.Quit, probes.Ready)
		return errNotRecovered
	case s.life.Number() > 0:
		if recovery := s.life.Conclude(probes.Stuck, probes.Ready); !p.IsLone() || halt.Problem != "" {
			recovery.Problem = why
		}
		s.life.Kill(true)
		return errNotRecovered
	case p.IsLone():
		return halt
	case halt.Ending == probes.NeverReady:
		return refusal(p, fmt.Sprintf("%s never got ready: %s", p.Name, why))
	default:
		return died(p, "while the programs were starting")
	}
}

// hasFinished reports whether a program that has ended has only done its job. One that ran until it
// was stopped has no job to finish in a later life.
func hasFinished(p *program.Program) bool {
	life := p.Life()
	mayEnd := p.Finishes || p.MayFinish && (life.Number() == 0 || p.FirstLife().EndedUnaided())
	return mayEnd && *life.Record().Exit == probes.Status{}
}

// StillUp refuses one of several programs that has ended since the start, unless it has only finished.
func (r *Runner) StillUp() error {
	running := 0
	for _, p := range r.Running() {
		switch life := p.Life(); {
		case p.IsLone(), !life.Gone():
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

// Running returns the programs that have been launched, and are not known to have ended.
func (r *Runner) Running() []*program.Program {
	return slices.DeleteFunc(slices.Clone(r.Programs), func(p *program.Program) bool { return !p.Life().WasLaunched() || hasEnded(p.Life()) })
}

// died refuses a program that has ended, with nobody asking.
func died(p *program.Program, when string) error {
	return refusal(p, fmt.Sprintf("%s ended with %s %s", p.Name, p.Life().HowItEnded(), when))
}

func refusal(p *program.Program, what string) error {
	output := p.Life().Output()
	if len(output) == 0 {
		return &wire.Refusal{Key: p.Key(), Message: what + "; it wrote nothing"}
	}
	var lines strings.Builder
	for _, line := range output[max(0, len(output)-shownLines):] {
		lines.WriteString("\n  " + line.Text)
	}
	return &wire.Refusal{Key: p.Key(), Message: what + "; its last lines were:" + lines.String()}
}
