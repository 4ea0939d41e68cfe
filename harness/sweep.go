package harness

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

const (
	sweepJobs = 4
	// mostSpentOnGraces is how much of the default budget may go to waiting for a KILL.
	mostSpentOnGraces = 30 * time.Second
)

func (j *job) sweep(ctx context.Context, sides []store.Side) error {
	j.manifest.Hold = *j.Hold
	hasTimeLimit := compiled.Of(j.scenario).Model.HasRule(func(t judge.Traits) bool { return t.Timed })
	if j.Jobs == 0 && !hasTimeLimit {
		j.Jobs = min(runtime.NumCPU(), sweepJobs)
	}
	if err := j.open(ctx, store.Sweep, sides); err != nil {
		return err
	}
	for _, s := range j.sides {
		if err := j.sweepSide(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// sweepSide has the extra trials come before the cases, since they can change how the
// others are judged, and so which findings there are.
func (j *job) sweepSide(ctx context.Context, s *liveSide) error {
	began := time.Now()
	tries, err := j.planSweep(ctx, s)
	if err != nil {
		return err
	}
	if err := j.tryPoints(ctx, s, tries, began); err != nil {
		return err
	}
	if err := j.investigate(ctx, s); err != nil {
		return err
	}
	stored, err := j.analyseStored(s)
	if err != nil {
		return err
	}
	j.progress.settle(stored.Violated)
	return j.saveCases(ctx, s, stored)
}

// planSweep profiles the side, stores its points, and returns this shard's tries in order.
func (j *job) planSweep(ctx context.Context, s *liveSide) ([]sweep.Try, error) {
	doing := map[probes.Phase]string{probes.Running: "runs", probes.Shutdown: "shuts down"}
	profiler := sweep.Profiler{
		Model: s.Model,
		Begin: func(phase probes.Phase) {
			j.Log(fmt.Sprintf("profiling %s while it %s", cmp.Or(s.Name, "the target"), doing[phase]))
		},
		Run: func(phase probes.Phase, limit time.Duration) (*probes.Trial, error) {
			return s.run(ctx, s.Template.Profile(phase, limit))
		},
	}
	planned, err := sweep.NewPlan(profiler, sweep.Options{
		Hold:  *j.Hold,
		Again: s.Scenario.Stop.Again != nil,
		To:    s.Scenario.Stop.To,
		Shard: j.manifest.Shard,
	})
	if err != nil {
		return nil, err
	}
	if planned.FailedLaunch != nil { // a symptom, for which there will be a diagnostic trial
		s.analysis.Add(planned.FailedLaunch)
	}
	planned.List.Side = s.Name
	return planned.Tries, j.recording.points(planned.List)
}

func (j *job) tryPoints(ctx context.Context, s *liveSide, tries []sweep.Try, began time.Time) error {
	j.progress.begin("points", s.Name, len(tries))
	all := batch{size: len(tries), jobs: j.Jobs, enough: func() string { return j.overBudget(s, began) }}
	return j.runBatch(ctx, all, func(ctx context.Context, i int) error {
		shot := probes.Shot{Index: i, Seed: uint32(*j.Seed) + uint32(i), Aim: &tries[i].Aim}
		trial, err := s.aim(ctx, shot)
		if err != nil {
			return err
		}
		found, err := j.keep(s, trial)
		for _, way := range found {
			j.progress.say(fmt.Sprintf("found after %.1f s: %s at %v",
				time.Since(began).Seconds(), way.Rule, trial.Aim.Point))
		}
		return err
	})
}

func (j *job) overBudget(s *liveSide, began time.Time) string {
	if budget := cmp.Or(j.Budget, DefaultBudget); time.Since(began) > budget {
		return fmt.Sprintf("the budget of %v ran out; raise --budget", budget)
	}
	grace := s.Template.Grace()
	spentOnGraces := time.Duration(s.analysis.Endings().Killed) * grace
	if j.Budget == 0 && grace >= time.Second && spentOnGraces >= mostSpentOnGraces {
		return "point after point waited out the grace; shorten stop.grace, or give --budget"
	}
	return ""
}

// analyseStored judges the side's trials from the run's folder, as its report will.
func (j *job) analyseStored(s *liveSide) (*analysis.Side, error) {
	run, err := store.OpenAlone(j.Out)
	if err != nil {
		return nil, err
	}
	sides, err := analysis.Analyse(run)
	if err != nil {
		return nil, err
	}
	return sides[slices.Index(j.sides, s)], nil
}
