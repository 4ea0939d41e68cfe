//go:build linux

package actions

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// recoveryLook is the time between looks at how far the lives have come.
const recoveryLook = 2 * time.Millisecond

// errNotRecovered leaves out the rest of a restart. The life that failed has it in its record.
var errNotRecovered = &program.Halt{Ending: probes.Complete}

// recover waits for all that a restart asks of lives that are ready.
func (s *sequence) recover(ctx context.Context, spec wire.Recover) error {
	deadline := s.life.Record().Launched + spec.Within
	until := s.life.Until()
	onlyLinger := until == nil && !spec.Finishes
	events, quietSince := s.Observer.Count(), s.life.Now()
	for {
		if count := s.Observer.Count(); count > events {
			events, quietSince = count, s.life.Now()
		}
		overdue := s.life.Now() >= deadline
		switch quitter := s.quitter(); {
		case quitter != nil:
			quitter.Conclude(probes.Quit, probes.Until)
			return errNotRecovered
		case until != nil && until.IsSet(), onlyLinger && (overdue || s.haveSettled(s.life.Now()-quietSince, spec.Quiet)):
			return s.recovered(ctx, spec, deadline)
		case overdue:
			return s.stuck()
		}
		if err := sleep(ctx, recoveryLook); err != nil {
			return err
		}
	}
}

// running returns the current lives that are not known to have ended.
func (r *Runner) running() (lives []*program.Life) {
	for _, p := range r.Programs {
		if !hasEnded(p.Life()) {
			lives = append(lives, p.Life())
		}
	}
	return lives
}

// quitter returns a life that has ended with nobody asking, and had no job to finish.
func (r *Runner) quitter() *program.Life {
	for _, p := range r.Programs {
		if life := p.Life(); !hasEnded(life) && life.Gone() {
			life.Leave(probes.QuitUnasked)
			if !hasFinished(p) {
				return life
			}
			life.Record().Reason = probes.RanToEnd
		}
	}
	return nil
}

// haveSettled gives longer to a life that is running, or waiting for a core: it may be about to fail.
func (r *Runner) haveSettled(quiet, needed time.Duration) bool {
	const whileBusy = 10
	isBusy := func(life *program.Life) bool { return !life.Asleep() }
	return quiet >= whileBusy*needed || quiet >= needed && !slices.ContainsFunc(r.running(), isBusy)
}

func (s *sequence) recovered(ctx context.Context, spec wire.Recover, deadline time.Duration) (err error) {
	lives := s.running()
	for _, life := range lives {
		life.Conclude(probes.Recovered, probes.Until)
	}
	if spec.Patience > 0 && len(lives) > 0 {
		lives[0].Record().Recovery.Behind, err = s.catchUp(ctx, spec, deadline)
	}
	return err
}

// stuck goes on to a plain stop if the awaited line may only sit in a buffer, as that brings it to light.
func (s *sequence) stuck() error {
	s.life.Conclude(probes.Stuck, probes.Until)
	if slices.ContainsFunc(s.Plan.Watches, func(w wire.Watch) bool { return w.Name == probes.Until && w.Evidence.Traits().Lines }) {
		return nil
	}
	if !hasEnded(s.life) {
		s.life.Kill(true)
	}
	return errNotRecovered
}

// catchUp lets the lives run for as long as ids are missing, and now and then one fewer. It reports
// whether that was still so at the deadline.
func (s *sequence) catchUp(ctx context.Context, spec wire.Recover, deadline time.Duration) (behind bool, err error) {
	fewest := math.MaxInt
	var progressed time.Duration
	for {
		now, err := s.Missing(ctx)
		if now < fewest {
			fewest, progressed = now, s.life.Now()
		}
		if err != nil || now == 0 || s.life.Now()-progressed >= spec.Patience {
			return false, err
		}
		if s.life.Now() >= deadline {
			return true, nil
		}
		if err := sleep(ctx, spec.Quiet); err != nil || slices.ContainsFunc(s.running(), (*program.Life).Gone) {
			return false, err
		}
	}
}
