//go:build linux

package actions

import (
	"cmp"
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

// progress is how lately a missing id must have been made up for, if the lives are to count as still at it.
const progress = time.Second

// leastToServe is the time that the load has however late the lives were ready.
const leastToServe = time.Second

// errNotRecovered leaves out the rest of a restart. The life that failed has it in its record.
var errNotRecovered = &program.Halt{Ending: probes.Complete}

// recover waits for all that a restart asks of lives that are ready.
func (s *sequence) recover(ctx context.Context, spec wire.Recover) error {
	w := &watch{sequence: s, spec: spec, began: s.life.Now(), deadline: s.life.Record().Launched + spec.Within, fewest: math.MaxInt}
	if err := w.serve(ctx, w.deadline, spec.Quiet); err != nil {
		return err
	}
	until := s.life.Until()
	onlyLinger := until == nil && !spec.Finishes
	events, quietSince := s.Observer.Count(), s.life.Now()
	for settled := false; ; {
		if count := s.Observer.Count(); count > events {
			events, quietSince = count, s.life.Now()
		}
		overdue := s.life.Now() >= w.deadline
		settled = settled || onlyLinger && (overdue || s.haveSettled(s.life.Now()-quietSince, spec.Quiet))
		switch quitter := s.quitter(); {
		case quitter != nil:
			w.conclude(quitter, probes.Quit)
			return errNotRecovered
		case until != nil && until.IsSet():
			return w.recovered()
		case settled:
			switch over, err := w.isOver(ctx); {
			case err != nil:
				return err
			case over && !slices.ContainsFunc(s.running(), (*program.Life).Gone):
				return w.recovered()
			}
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
	for _, p := range r.Running() {
		lives = append(lives, p.Life())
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

// watch follows lives that have nothing to show, for as long as they may yet fail or do a job again.
type watch struct {
	*sequence
	spec     wire.Recover
	began    time.Duration
	deadline time.Duration

	// What the last reading of the account showed.
	read       time.Duration
	missing    bool // more ids than may be lost
	doubled    bool // likewise
	fewest     int  // that were missing at any reading
	progressed time.Duration
}

// serve waits until the lives have served the load again.
func (w *watch) serve(ctx context.Context, deadline, span time.Duration) error {
	inTime, cancel := context.WithTimeout(ctx, max(deadline-w.life.Now(), leastToServe))
	defer cancel()
	unserved, err := w.LoadAgain(inTime, span)
	if err = cmp.Or(context.Cause(ctx), err); err != nil || unserved == nil {
		return err
	}
	if quitter := w.quitter(); quitter != nil {
		w.conclude(quitter, probes.Quit)
		return errNotRecovered
	}
	called := w.sequences[life{unserved.Program, w.life.Number()}].life
	w.conclude(called, probes.Stuck).Unserved = unserved
	if !hasEnded(called) {
		called.Kill(unserved.Fate.Answer == probes.Unsure) // only one that leaves a request open may hang
	}
	return errNotRecovered
}

func (w *watch) isOver(ctx context.Context) (bool, error) {
	now := w.life.Now()
	end := w.began + w.spec.Watch
	// A reading may run a command, so they get rarer. One falls on each moment that can end the watch.
	pause := min(max((now-w.began)/4, w.spec.Quiet), progress/2)
	isDue := now >= w.read+pause || w.read < end && now >= end || w.read < w.deadline && now >= w.deadline
	if isDue && (w.spec.MostLost != nil || w.spec.MostDoubled != nil && now < end) {
		if err := w.readAccount(ctx); err != nil {
			return false, err
		}
	}
	if w.missing {
		return w.read >= w.deadline, nil
	}
	if !w.doubled && now < end {
		return false, nil
	}
	if w.spec.Watch < leastToServe {
		return true, nil
	}
	return true, w.serve(ctx, now+w.spec.Within, leastToServe) // it may have gone wrong since
}

func (w *watch) readAccount(ctx context.Context) error {
	w.read = w.life.Now()
	work, err := w.Account(ctx)
	if err != nil {
		return err
	}
	w.missing = w.spec.MostLost != nil && work.Lost > *w.spec.MostLost && !work.Unlike
	w.doubled = w.spec.MostDoubled != nil && work.Doubled > *w.spec.MostDoubled
	if work.Lost < w.fewest {
		w.fewest, w.progressed = work.Lost, w.read
	}
	return nil
}

func (w *watch) recovered() error {
	for _, life := range w.running() {
		recovery := w.conclude(life, probes.Recovered)
		recovery.Overdue = w.missing
		recovery.Behind = w.missing && w.read-w.progressed < progress
	}
	return nil
}

func (w *watch) conclude(life *program.Life, outcome probes.RecoveryOutcome) *probes.Recovery {
	recovery := life.Conclude(outcome, probes.Until)
	if w.life.Until() == nil && !w.spec.Finishes {
		recovery.Watched = recovery.Decided - w.began
	}
	return recovery
}
