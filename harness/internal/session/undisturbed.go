package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// Before any trial, the target is left alone a few times: to find out whether it finishes, how
// long that takes, and what it makes of its files.

const (
	// A target that says that it finishes has this long.
	longestRun = 2 * time.Minute
	// One of which nothing is known is taken for a service once it has run, or slept, for so long.
	longestUnknownRun   = 10 * time.Second
	longestUnknownSleep = 2 * time.Second
	longestUnknownStart = 3 * time.Second
	// A run time is the median of so many runs, unless the first takes long.
	timings = 3
	longRun = time.Second
	// plainStopAfter is the longest that a service runs before the stop that shows its files.
	plainStopAfter = 100 * time.Millisecond
)

// leaveAlone makes the undisturbed trials that the scenario calls for.
func (s *Session) leaveAlone(ctx context.Context) error {
	s.wasLeftAlone = true
	areServices, err := s.learnStart(ctx)
	if err != nil {
		return err
	}
	if planned, wanted := s.firstLook(); wanted && !areServices {
		if err := s.timeRun(ctx, planned, s.Model.Finishes); err != nil {
			return err
		}
	}
	return s.learnAftermath(ctx)
}

// finishAlike returns what gives a side longer to finish, if another has. A version that
// is only slower must not pass for a service, of which just the beginning is tested.
func (g *Group) finishAlike() func(*Session, context.Context) error {
	const slowdown = 10
	var longest time.Duration
	for _, s := range g.Sessions {
		longest = max(longest, s.RunTime)
	}
	return func(s *Session, ctx context.Context) error {
		hasFailed := slices.ContainsFunc(s.Undisturbed, func(t *probes.Trial) bool { return t.Ending != probes.Complete })
		if longest == 0 || s.RunTime > 0 || hasFailed {
			return nil
		}
		s.Undisturbed = nil
		wait := wire.Finish{Within: longestUnknownRun + slowdown*longest}
		if err := s.timeRun(ctx, s.Template.Alone(wait, plan.Watching{}), true); err != nil {
			return s.Explain(err)
		}
		return s.Explain(s.learnAftermath(ctx))
	}
}

// learnAftermath finds out how a target that finishes ends when it is run again, and what it leaves.
func (s *Session) learnAftermath(ctx context.Context) error {
	if err := s.learnRerun(ctx); err != nil {
		return err
	}
	return s.learnFiles(ctx)
}

func (s *Session) learnRerun(ctx context.Context) error {
	if s.RunTime == 0 || s.Scenario.Restart == nil {
		return nil
	}
	control, err := s.Run(ctx, s.Template.AloneTwice(wire.Finish{Within: longestRun}))
	if err == nil {
		s.Undisturbed = append(s.Undisturbed, control)
	}
	return err
}

// EndsAlone leaves a service alone for so long. It returns nil unless that ends by itself.
func (s *Session) EndsAlone(ctx context.Context, within time.Duration) (*probes.Trial, error) {
	trial, err := s.Run(ctx, s.Template.Alone(wire.Finish{Within: within}, plan.Watching{}))
	if errors.As(err, new(*wire.Refusal)) || err == nil && trial.Ending != probes.Finished {
		return nil, nil
	}
	return trial, err
}

// learnFiles finds out which files the target replaces, and what it makes of them.
func (s *Session) learnFiles(ctx context.Context) error {
	// Several programs never finish, so a plain stop stands for their undisturbed run.
	if s.Model.ChecksReplaced && (s.RunTime > 0 || s.Scenario.HasPrograms()) {
		result, err := s.result(ctx, s.undisturbed(plan.Watching{Search: true}))
		if err != nil {
			return err
		}
		s.changes, s.Template = &result.Changes, s.Template.WithFound(result.Changes)
	}
	if s.Template.Base.Files == nil {
		return nil
	}
	first, err := s.Reference(ctx)
	if first == nil {
		return err
	}
	s.Undisturbed = append(s.Undisturbed, first)
	if !s.Model.Finished(first) {
		return nil
	}
	// A file that has the time in it must not pass for one that is always the same.
	select {
	case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
	case <-ctx.Done():
	}
	second, err := s.Reference(ctx)
	if second != nil {
		s.Undisturbed = append(s.Undisturbed, second)
	}
	return err
}

func (s *Session) alone(watching plan.Watching) plan.Trial {
	return s.Template.Alone(wire.Finish{Within: longestRun}, watching)
}

// undisturbed returns a trial in which a target that finishes is left alone, and others are stopped plainly.
func (s *Session) undisturbed(watching plan.Watching) plan.Trial {
	if s.Model.Finishes {
		return s.alone(watching)
	}
	return s.Template.StoppedPlainly(min(s.Template.Delay.Max, plainStopAfter), watching)
}

// timeRun sets RunTime if the target finishes in the trial that is planned, and in further ones.
func (s *Session) timeRun(ctx context.Context, planned plan.Trial, mustFinish bool) error {
	var took []time.Duration
	for len(took) == 0 || len(took) < timings && took[0] < longRun {
		trial, err := s.Run(ctx, planned)
		if err != nil {
			return err
		}
		if !s.Model.Finished(trial) {
			s.keepIfFailure(trial, mustFinish)
			return nil
		}
		ready, _ := trial.First(probes.Ready)
		end, _ := trial.First(probes.Exited)
		took = append(took, end.At-ready.At)
		s.Undisturbed = append(s.Undisturbed, trial)
		planned = s.alone(plan.Watching{})
	}
	slices.Sort(took)
	s.RunTime = max(took[len(took)/2].Round(time.Microsecond), time.Microsecond)
	hadMovableFolders := s.Template.Base.MovableFolders
	if err := s.compile(); err != nil || hadMovableFolders {
		return err
	}
	return s.rehearse(ctx)
}

// firstLook returns the trial that shows whether the target finishes. Where the scenario speaks
// of a service, it mostly waits only as long as a trial would before its stop.
func (s *Session) firstLook() (planned plan.Trial, wanted bool) {
	written := s.run.Scenario
	span := max(s.Template.Delay.Max, time.Millisecond)
	wait := wire.Finish{Within: longestUnknownRun, Asleep: longestUnknownSleep}
	switch {
	case written.HasPrograms(), written.Reload != nil:
		return plan.Trial{}, false
	case written.Target.Finishes != nil:
		return s.alone(plan.Watching{}), *written.Target.Finishes
	case !s.run.FindOut, len(s.Template.Base.Clients) > 0:
		return plan.Trial{}, false
	case s.Template.Base.Files != nil, written.Restart != nil && written.Restart.Until == nil: // much depends on it
	case written.Ready != nil:
		wait = wire.Finish{Within: span}
	case written.Sentinel != nil, written.Stop.Delay != nil:
		wait = wire.Finish{Within: max(span, longestUnknownSleep), Asleep: span}
	}
	return s.Template.ReadyWithin(longestUnknownStart).Alone(wait, plan.Watching{}), true
}

// keepIfFailure keeps a trial that did not finish, unless that only shows a service. One that
// fails soon after its own sign of readiness is left for the timed trials to count.
func (s *Session) keepIfFailure(trial *probes.Trial, mustFinish bool) {
	endedBadly := trial.Ending == probes.Finished && s.run.Scenario.Ready == nil
	if mustFinish || endedBadly || len(s.Undisturbed) > 0 {
		s.Undisturbed = append(s.Undisturbed, trial)
	}
}

// Reference runs an undisturbed trial that shows what becomes of the files. It returns nil for
// a service that could not be stopped, as its other trials will show that.
func (s *Session) Reference(ctx context.Context) (trial *probes.Trial, err error) {
	// The calls are only an explanation, so a target that cannot be traced does without.
	for _, traced := range []bool{true, false} {
		trial, err = s.Run(ctx, s.undisturbed(plan.Watching{Contents: true, Changes: traced}))
		switch {
		case err != nil && !errors.As(err, new(*wire.Refusal)):
			return nil, err
		case err != nil:
		case trial.Ending == probes.Complete, s.Model.Finished(trial):
			return trial, nil
		case trial.Ending == probes.NeverReady, s.Model.Finishes && s.RunTime == 0:
			return nil, nil
		}
	}
	if !s.Model.Finishes {
		return nil, err
	}
	return trial, err
}
