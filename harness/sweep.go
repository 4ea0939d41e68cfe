package harness

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/racewindow/racewindow/harness/internal/points"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

const (
	profiles  = 3
	sweepJobs = 4
	// attempts is how often a point is aimed at before it counts as unreached.
	// Only whether it was reached decides on another; a verdict never does.
	attempts = 3
	// shutdownAfter is how long the target runs before the signal whose shutdown is swept.
	shutdownAfter = 10 * time.Millisecond
	// shutdownSpan is how much of a shutdown is profiled.
	shutdownSpan = 2 * time.Second
	// patience is how much of the default budget may go to waiting for a KILL.
	patience = 30 * time.Second
)

func (j *job) sweep(ctx context.Context, sides []reports.Side) error {
	j.manifest.Hold = *j.Hold
	if e := j.scenario.Expect; j.Jobs == 0 && e.Window == nil && e.LastStart == nil && e.ExitWithin == nil && e.ReadyWithin == nil && e.Within == nil {
		j.Jobs = min(runtime.NumCPU(), sweepJobs) // no rule has a limit that the load could break
	}
	if err := j.open(ctx, reports.KindSweep, sides); err != nil {
		return err
	}
	for _, s := range j.sides {
		if err := j.sweepSide(ctx, s); err != nil {
			return err
		}
	}
	return j.diagnose(ctx)
}

func (j *job) sweepSide(ctx context.Context, s *side) error {
	began, budget := time.Now(), cmp.Or(j.Budget, DefaultBudget)
	tries, err := j.chart(ctx, s)
	if err != nil {
		return err
	}
	enough := func() string {
		switch {
		case time.Since(began) > budget:
			return fmt.Sprintf("the budget of %v ran out; raise --budget", budget)
		case j.Budget == 0 && s.Plan.Stop.Grace >= time.Second && time.Duration(s.killed)*s.Plan.Stop.Grace >= patience:
			return "point after point waited out the grace; shorten stop.grace, or give --budget"
		}
		return ""
	}
	found := &findings{}
	j.stage("points", s, len(tries))
	err = j.inParallel(ctx, j.Jobs, len(tries), enough, func(ctx context.Context, i int) error {
		trial, err := j.aim(ctx, s, probes.Shot{Index: i, Seed: uint32(*j.Seed) + uint32(i), Aim: &tries[i].Aim})
		if err != nil {
			return err
		}
		judgement, err := j.keep(s, trial)
		for _, v := range found.add(trial, judgement) {
			j.Log(fmt.Sprintf("found after %.1f s: %s at %v", time.Since(began).Seconds(), v.Rule, trial.Aim.Point))
		}
		return err
	})
	if err != nil {
		return err
	}
	return j.confirm(ctx, s, found)
}

// phasePlan returns the plan of a trial that acts in, or profiles, a phase.
func phasePlan(s *side, phase probes.Phase, shot probes.Shot) probes.Plan {
	plan, delay := s.Plan, s.Scenario.Stop.Delay
	plan.Shot = shot
	if phase == probes.Running {
		plan.ReadyAtExec, plan.Delay = s.Scenario.Ready == nil, time.Duration(delay.Max)
		return plan
	}
	plan.Delay = min(time.Duration(delay.Min)+shutdownAfter, time.Duration(delay.Max))
	if s.Scenario.Ready == nil { // a target that never goes idle has no settled moment to be stopped at
		plan.ReadyTimeout = time.Duration(delay.Max) + shutdownSpan
	}
	return plan
}

// chart profiles the side, stores its points, and returns this shard's tries in order.
func (j *job) chart(ctx context.Context, s *side) ([]points.Try, error) {
	chart := reports.Chart{Side: s.Name, Points: []reports.ChartPoint{}}
	options := points.Options{Hold: *j.Hold, Again: s.Scenario.Stop.Again != nil, To: s.Scenario.Stop.To}
	phases := []probes.Phase{probes.Running}
	if options.Again || options.Hold > 0 {
		phases = append(phases, probes.Shutdown)
	}
	var tries []points.Try
	for _, phase := range phases {
		j.Log(fmt.Sprintf("profiling %s while %s", cmp.Or(s.Name, "the target"), map[probes.Phase]string{probes.Running: "it runs", probes.Shutdown: "it shuts down"}[phase]))
		steps, problem, err := j.profile(ctx, s, phase)
		if err != nil {
			return nil, err
		}
		if problem != "" && phase == probes.Shutdown && !options.Again {
			j.group.Warn("No step of the shutdown was held: " + problem)
		} else if chart.Problem = problem; problem != "" {
			break
		}
		tries = append(tries, points.Add(&chart, phase, steps, options)...)
	}
	tries = slices.DeleteFunc(tries, func(t points.Try) bool { return !j.Shard.HasPoint(t.Point) })
	points.Sort(tries)
	return tries, j.store(func(r *reports.Recorder) error { return r.Chart(chart) })
}

func (j *job) profile(ctx context.Context, s *side, phase probes.Phase) (steps [][]probes.Step, problem string, err error) {
	plan := phasePlan(s, phase, probes.Shot{Purpose: probes.Profile, Phase: phase})
	plan.Stop.Grace, plan.Check = min(plan.Stop.Grace, shutdownSpan), ""
	for len(steps) < profiles {
		trial, err := j.run(ctx, s, plan)
		if err != nil {
			return nil, "", err
		}
		if trial.Ending != probes.Complete && trial.Ending != probes.Unreached {
			problem = s.Scenario.Judge(trial).Cause
			if phase == probes.Running {
				s.survey.Add(trial)
			}
			for _, line := range trial.Output[max(0, len(trial.Output)-10):] {
				problem += "\n" + line.Stream + ": " + line.Text
			}
			return nil, problem, nil
		}
		steps = append(steps, trial.Steps)
	}
	return steps, "", nil
}

// aim runs a trial at a point.
func (j *job) aim(ctx context.Context, s *side, shot probes.Shot) (*probes.Trial, error) {
	for attempt := 1; ; attempt++ {
		trial, err := j.run(ctx, s, phasePlan(s, shot.Aim.Phase, shot))
		if err != nil || trial.Hit != nil || attempt == attempts || trial.AtKill != nil {
			return trial, err
		}
		longer := *shot.Aim
		longer.Wait *= 2
		shot.Aim = &longer
	}
}
