package harness

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	maxCases       = 12
	replaysOfACase = 20
	// A stop that takes this long may spend it waiting, so its replays can run side by side.
	slowStop = 250 * time.Millisecond
	slowJobs = 10
)

// saveCases picks each finding's best point, saves it as a case and replays it. The rate
// comes from fresh trials, and not from those by which the point was picked.
func (j *job) saveCases(ctx context.Context, s *liveSide, stored *analysis.Side) error {
	findings := slices.DeleteFunc(slices.Clone(stored.Sweep.Findings), func(f *analysis.Finding) bool {
		return len(f.Shots) == 0 // it is at no point
	})
	replayed := map[probes.Aim]bool{} // one point can break several rules
	for _, finding := range findings[:min(len(findings), maxCases)] {
		r := replayer{job: j, side: s, stored: stored, finding: finding}
		shot, err := sweep.PickCase(finding.Shots, func(shot probes.Shot, n int) (int, error) {
			return r.score(ctx, shot, n)
		})
		if err != nil {
			return err
		}
		if err := j.saveCase(s, finding, shot); err != nil {
			return err
		}
		if replayed[*shot.Aim] {
			continue
		}
		replayed[*shot.Aim] = true
		if err := r.record(ctx, shot); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) saveCase(s *liveSide, finding *analysis.Finding, shot probes.Shot) error {
	scenario, err := s.Scenario.YAML()
	if err != nil {
		return err
	}
	source := s.Side
	source.Source = s.Resolved
	return j.recording.saveCase(store.Case{
		Rule:     scenarios.Rule(finding.Rule),
		Subject:  finding.Subject,
		Shot:     shot,
		Source:   source,
		Scenario: string(scenario),
	}, s.Scenario.Target.Dir)
}

// replayer repeats the shots of one finding.
type replayer struct {
	job     *job
	side    *liveSide
	stored  *analysis.Side
	finding *analysis.Finding
}

// score returns how many of n replays show the finding. None is stored.
func (r replayer) score(ctx context.Context, shot probes.Shot, n int) (int, error) {
	var reproduced atomic.Int32
	err := r.replay(ctx, shot, n, func(replay analysis.Judged) error {
		if r.finding.ReproducedBy(replay) {
			reproduced.Add(1)
		}
		return nil
	})
	return int(reproduced.Load()), err
}

// record stores the replays from which the report takes the case's rate.
func (r replayer) record(ctx context.Context, shot probes.Shot) error {
	progress := r.job.progress
	progress.begin("replays of "+string(r.finding.Rule), r.side.Name, replaysOfACase)
	var violated atomic.Int32
	err := r.replay(ctx, shot, replaysOfACase, func(replay analysis.Judged) error {
		if replay.Verdict == judge.Violated {
			violated.Add(1)
		}
		progress.count(replay.Verdict == judge.Violated)
		return r.job.recording.trial(replay.Trial)
	})
	progress.settle(int(violated.Load()))
	return err
}

func (r replayer) replay(
	ctx context.Context, shot probes.Shot, n int, take func(analysis.Judged) error,
) error {
	shot.Purpose = probes.Replay
	_, err := batch{size: n, jobs: r.jobs()}.run(ctx, func(ctx context.Context, _ int) error {
		trial, err := r.side.aim(ctx, shot)
		if err != nil {
			return err
		}
		return take(r.stored.Judge(trial))
	})
	return err
}

func (r replayer) jobs() int {
	idle := r.finding.StopTook > slowStop && r.stored.Model.Rule(r.finding.Rule).BrokenByWaiting
	if idle && !r.job.scenario.Target.Network {
		return max(r.job.Jobs, slowJobs)
	}
	return r.job.Jobs
}
