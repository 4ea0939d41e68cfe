package harness

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/harness/internal/session"
	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// attempts is how often a point is aimed at before it counts as unreached. An attempt
// that breaks a rule on its way there is kept.
//
// A running program that misses a point is given longer. Which calls a shutdown makes
// depends on the work that the signal found under way, so there only another chance helps.
var attempts = map[probes.Phase]int{probes.Running: 3, probes.Shutdown: 10}

const attemptsAtAPair = 2

// liveSide is one side of a run under way. It is safe for concurrent use.
type liveSide struct {
	*session.Session
	analysis *analysis.Live
	worked   atomic.Bool // a trial has run to its end, so later faults are not bad input
	pace     pace
	slack    *sweep.Slack
	watches  *watches // set before its first trial
	sources  keptSources

	investigated bool // belongs to the job's goroutine
}

func newLiveSide(s *session.Session, written judge.Model) *liveSide {
	live := analysis.NewLive(s.Model)
	for _, trial := range s.Made() {
		live.AddExtra(trial)
	}
	return &liveSide{
		Session:  s,
		analysis: live,
		slack:    sweep.NewSlack(written, min(s.Template.Grace(), s.Template.RestartWait())),
		sources:  keptSources{asked: map[string]bool{}},
	}
}

// sideError is a fault of one side's trial, to be explained once all have stopped.
type sideError struct {
	error
	side *liveSide
}

func (e sideError) Unwrap() error { return e.error }

// run runs a trial. Once one has worked, a failing setup or service costs only its own.
func (s *liveSide) run(ctx context.Context, planned plan.Trial) (*probes.Trial, error) {
	began := time.Now()
	trial, err := s.Run(ctx, s.watches.apply(s, planned))
	var refusal *wire.Refusal
	switch {
	case errors.As(err, &refusal) && s.worked.Load():
		return s.Failed(planned, refusal.Message), nil
	case err != nil:
		return nil, sideError{err, s}
	case !s.worked.Load() && checkCouldNotRun(trial) && !s.isViolated(trial):
		return nil, sideError{&wire.Refusal{Key: wire.CheckKey, Message: trial.Check.Problem}, s}
	case trial.Ending == probes.Complete:
		s.worked.Store(true)
		s.watches.add(trial, time.Since(began))
	}
	return trial, nil
}

func checkCouldNotRun(t *probes.Trial) bool {
	return t.Check != nil && judge.CouldNotRun(t.Check.Status)
}

func (s *liveSide) isViolated(t *probes.Trial) bool {
	return s.analysis.Judge(t).Verdict == scenarios.Violated
}

// aim runs a trial at a point. Each time that it does not come, it is waited for longer, and
// at the pace of the profiles that saw it.
func (s *liveSide) aim(ctx context.Context, params probes.Params) (*probes.Trial, error) {
	var missed *probes.Trial
	for attempt := 1; ; attempt++ {
		began := time.Now()
		trial, err := s.run(ctx, s.Template.Aimed(params))
		if missed != nil && errors.Is(err, errOverBudget) {
			return missed, nil
		}
		if err == nil && judge.SlowedToDeath(trial) && canStep(*params.Aim) { // that slows nothing past the point
			params.Aim = new(*params.Aim)
			params.Aim.Stepped = true
			continue
		}
		if err != nil || trial.Main().AtKill != nil || judge.WasStuck(trial) {
			return trial, err
		}
		s.pace.add(time.Since(began) - judge.Watched(trial))
		s.slack.Add(trial)
		if attempt >= attemptsAt(trial) || s.isViolated(trial) {
			return trial, nil
		}
		missed = trial
		next := *params.Aim
		next.Wait *= 2
		next.Stepped = !next.Far
		params.Aim = &next
	}
}

func canStep(aim probes.Aim) bool { return !aim.Stepped && !aim.Far && !aim.IsLine() }

// timed runs a trial whose stop comes after a delay. If the target finishes sooner than it was
// measured to, and so escapes the stop, that is tried again within the time that it took.
func (s *liveSide) timed(ctx context.Context, params probes.Params) (*probes.Trial, error) {
	const mostAttempts = 10
	for attempt := 1; ; attempt++ {
		trial, err := s.run(ctx, s.Template.Timed(params))
		if err != nil {
			return nil, err
		}
		escaped := s.Template.SpansRun() && s.Model.Escaped(trial)
		if !escaped || attempt == mostAttempts || s.isViolated(trial) {
			return trial, nil
		}
		ready, _ := trial.First(probes.Ready)
		end, _ := trial.First(probes.Exited)
		params = plan.Sooner(params, end.At-ready.At, attempt)
	}
}

// attemptsAt returns how often a point is aimed at, if it goes as in this trial.
func attemptsAt(trial *probes.Trial) int {
	switch {
	case trial.Trace().Hit == nil && trial.Aim.IsPair(): // the partner's wait may be what keeps it away
		return attemptsAtAPair
	case trial.Trace().Hit == nil && trial.Trace().Moved == nil:
		return attempts[trial.Aim.Phase]
	case trial.Trace().Hit != nil && trial.Trace().Hit.Frozen: // a collection may have been under way
		return attempts[probes.Running]
	default:
		return 1
	}
}

// keep stores a measured trial, and counts it. It returns the ways to break a rule that
// the trial is the first to show at a point.
func (j *job) keep(ctx context.Context, s *liveSide, trial *probes.Trial) ([]analysis.Way, error) {
	if err := j.recording.trial(trial); err != nil {
		return nil, err
	}
	verdict, first := s.analysis.Add(trial)
	j.progress.count(verdict == scenarios.Violated)
	files := filesOf(trial)
	if verdict == scenarios.Violated {
		files = append(files, analysis.FilesToBlame(analysis.Judged{Trial: trial, Judgement: s.analysis.Judge(trial)})...)
	}
	return first, j.keepSources(ctx, s, files)
}
