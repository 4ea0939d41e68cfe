package harness

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	replaysOfACase = 20
	longestPicking = 30 * time.Second
	// So many stops at no point, spread over the span, show whether a finding needs one.
	controls = 3
	// Each shorter hold is tried so often.
	triesOfAStall = 3
	// A stop that takes this long may spend it waiting, so its replays can run side by side.
	slowStop = 250 * time.Millisecond
	slowJobs = 10
)

// shorterHolds are those that a case is tried with, in twentieths of its own.
var shorterHolds = []time.Duration{0, 1, 5, 10}

// replayer repeats the trials of one finding.
type replayer struct {
	sweep   *sideSweep
	stored  *analysis.Side
	finding *analysis.Finding
	budget  budget
}

// settle picks the finding's best point, saves it as its case and replays it. The rate comes
// from fresh trials, and not from those by which the point was picked.
func (r replayer) settle(ctx context.Context, replayed map[probes.Aim]bool) error {
	params := r.finding.Draw[0]
	needsNoPoint, err := r.showsAtNoPoint(ctx)
	if err == nil && !needsNoPoint {
		params, err = r.pick(ctx)
	}
	if err == nil {
		err = r.sweep.saveCase(r.finding.Way, params)
	}
	if err != nil || replayed[*params.Aim] {
		return err
	}
	replayed[*params.Aim] = true
	params.Purpose = probes.Replay
	err = r.record(ctx, "replays", replaysOfACase, func(ctx context.Context, _ int) (*probes.Trial, error) {
		return r.sweep.side.aim(ctx, params)
	})
	if err != nil || needsNoPoint || params.Aim.Hold == 0 {
		return err
	}
	return r.measureStall(ctx, params)
}

// showsAtNoPoint reports whether every plain stop shows a finding that may need no point.
func (r replayer) showsAtNoPoint(ctx context.Context) (bool, error) {
	if !r.stored.MayFailEverywhere(r.finding) {
		return false, nil
	}
	var shown atomic.Int32
	side := r.sweep.side
	span := side.Template.Delay
	err := r.record(ctx, "plain stops", controls, func(ctx context.Context, i int) (*probes.Trial, error) {
		delay := span.Min + (span.Max-span.Min)*time.Duration(i+1)/(controls+1)
		trial, err := side.run(ctx, side.Template.Control(delay))
		if err == nil && r.finding.ReproducedBy(r.stored.Judge(trial)) {
			shown.Add(1)
		}
		return trial, err
	})
	return shown.Load() == controls, err
}

// pick takes at most two fifths of the finding's time. None of its trials is stored.
func (r replayer) pick(ctx context.Context) (probes.Params, error) {
	r.budget = r.budget.share(min(r.budget.left()*2/5, longestPicking))
	progress := r.sweep.progress
	progress.begin("picking a case of "+string(r.finding.Rule), r.sweep.side.Name, sweep.MostPicks(r.finding.Draw))
	params, err := sweep.PickCase(r.finding.Draw, func(params probes.Params, n int) (int, error) {
		params.Purpose = probes.Replay
		var reproduced atomic.Int32
		cut, err := r.batch(n).run(ctx, func(ctx context.Context, _ int) error {
			trial, err := r.sweep.side.aim(ctx, params)
			if err != nil {
				return err
			}
			replay := r.stored.Judge(trial)
			if r.finding.ReproducedBy(replay) {
				reproduced.Add(1)
			}
			progress.count(replay.Verdict == scenarios.Violated)
			return nil
		})
		if err == nil && cut != "" {
			err = errOverBudget
		}
		return int(reproduced.Load()), err
	})
	return params, unlessOverBudget(err)
}

// measureStall tries a case with shorter holds.
func (r replayer) measureStall(ctx context.Context, params probes.Params) error {
	params.Purpose = probes.Stall
	n := len(shorterHolds) * triesOfAStall
	return r.record(ctx, "shorter holds", n, func(ctx context.Context, i int) (*probes.Trial, error) {
		aim := *params.Aim
		aim.Hold = aim.Hold * shorterHolds[i%len(shorterHolds)] / 20
		shorter := params
		shorter.Aim = &aim
		return r.sweep.side.aim(ctx, shorter)
	})
}

// record runs and stores the trials of one stage.
func (r replayer) record(
	ctx context.Context, stage string, n int, run func(context.Context, int) (*probes.Trial, error),
) error {
	progress := r.sweep.progress
	progress.begin(stage+" of "+string(r.finding.Rule), r.sweep.side.Name, n)
	var violated atomic.Int32
	_, err := r.batch(n).run(ctx, func(ctx context.Context, i int) error {
		trial, err := run(ctx, i)
		if err != nil {
			return err
		}
		isViolated := r.stored.Judge(trial).Verdict == scenarios.Violated
		if isViolated {
			violated.Add(1)
		}
		progress.count(isViolated)
		return r.sweep.recording.trial(trial)
	})
	progress.settle(int(violated.Load()))
	return err
}

// batch starts no trial that, if it shows the finding, may not end in time. To abandon the slow
// ones would bend the rate.
func (r replayer) batch(n int) batch {
	b := batch{size: n, crowding: r.sweep.crowding, enough: func() string {
		if r.budget.allows(r.sweep.side.pace.of(1) + r.finding.StopTook) {
			return ""
		}
		return errOverBudget.Error()
	}}
	idle := r.finding.StopTook > slowStop && r.stored.Model.Rule(r.finding.Rule).BrokenByWaiting
	if idle && !r.sweep.scenario.Target.Network {
		b.jobs = max(b.jobs, slowJobs)
	}
	return b
}
