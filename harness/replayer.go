package harness

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

const (
	replaysOfACase = 20
	longestPicking = 30 * time.Second
	// So many stops at no point, spread over the span, show whether a finding needs one.
	controls = 3
	// So many show whether it comes as often at no point, if it may.
	manyControls = 20
	// Each shorter hold is tried so often.
	triesOfAStall = 3
	// A stop that takes this long may spend it waiting, so its replays can run side by side.
	slowStop = 250 * time.Millisecond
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

// settle picks the finding's best point, saves it as its case and replays it. The replays that other
// findings have had are by their aims.
func (r replayer) settle(ctx context.Context, replayed map[probes.Aim][]*probes.Trial) error {
	params := r.finding.Draw[0]
	plainStops := r.plainStopsFirst()
	needsNoPoint, err := r.showsInAll(ctx, plainStops)
	if err != nil {
		return err
	}
	var replays []*probes.Trial
	if !needsNoPoint {
		if params, replays, err = r.pick(ctx, replayed); err != nil {
			return err
		}
	}
	if err := r.sweep.saveCase(r.finding.Way, params, store.Rate{}); err != nil {
		return err
	}
	params.Purpose = probes.Replay
	isShared := replayed[*params.Aim] != nil
	replays, err = r.replayOnce(ctx, params, replays, replayed)
	wasDrawn := slices.ContainsFunc(r.finding.Draw, func(p probes.Params) bool { return *p.Aim == *params.Aim })
	if err == nil && !wasDrawn && r.countShown(replays) == 0 { // no stored trial would bear that case out
		params, isShared = r.finding.Draw[0], false
		params.Purpose = probes.Replay
		replays, err = r.replayOnce(ctx, params, nil, replayed)
	}
	rate := rateOf(r.stored, r.finding.Way, replays)
	if err := errors.Join(err, r.sweep.saveCase(r.finding.Way, params, rate)); err != nil || needsNoPoint {
		return err
	}
	if plainStops < manyControls && r.stored.MayComeAnywhere(r.finding, rate) {
		_, err = r.stopPlainly(ctx, manyControls)
	}
	if err != nil || isShared || params.Aim.Hold == 0 || params.Aim.IsPair() {
		return err
	}
	return r.measureStall(ctx, params)
}

// replayOnce returns the replays that another finding has had at an aim. Else it stores those that were made, or fresh ones.
func (r replayer) replayOnce(
	ctx context.Context, params probes.Params, made []*probes.Trial, replayed map[probes.Aim][]*probes.Trial,
) (_ []*probes.Trial, err error) {
	if shared := replayed[*params.Aim]; shared != nil {
		return shared, nil
	}
	if made == nil {
		made, err = r.replay(ctx, params, false)
	}
	replayed[*params.Aim] = made
	return made, errors.Join(err, r.keep(made))
}

func (r replayer) shows(trial *probes.Trial) bool {
	return r.finding.ReproducedBy(r.stored.Judge(trial))
}

func (r replayer) countShown(trials []*probes.Trial) int {
	return rateOf(r.stored, r.finding.Way, trials).Reproduced
}

// plainStopsFirst returns how many to make before a point is picked, as the finding may need none.
func (r replayer) plainStopsFirst() int {
	switch {
	case r.stored.MayFailEverywhere(r.finding):
		return controls
	case r.stored.MayComeAnywhere(r.finding, store.Rate{}):
		return manyControls
	default:
		return 0
	}
}

func (r replayer) showsInAll(ctx context.Context, plainStops int) (bool, error) {
	if plainStops == 0 {
		return false, nil
	}
	shown, err := r.stopPlainly(ctx, plainStops)
	return shown == plainStops, err
}

func (r replayer) stopPlainly(ctx context.Context, n int) (shown int, err error) {
	side := r.sweep.side
	span := side.Template.Delay
	trials, err := r.stage(ctx, "plain stops", r.batch(n), func(ctx context.Context, i int) (*probes.Trial, error) {
		delay := span.Min + (span.Max-span.Min)*time.Duration(i+1)/time.Duration(n+1)
		return side.run(ctx, side.Template.Control(delay))
	})
	return r.countShown(trials), errors.Join(err, r.keep(trials))
}

// pick returns the likeliest case with its replays, if they all show the finding. Else it lets all compete, for
// at most two fifths of the finding's time, and the winner needs fresh ones.
func (r replayer) pick(ctx context.Context, replayed map[probes.Aim][]*probes.Trial) (probes.Params, []*probes.Trial, error) {
	candidates := r.sweep.planned.Candidates(r.finding.Draw, r.finding.Panic)
	for i := range candidates {
		candidates[i].Purpose = probes.Replay
	}
	best, err := candidates[0], error(nil)
	replays := replayed[*best.Aim]
	if replays == nil {
		replays, err = r.replay(ctx, best, true)
	}
	if err == nil && r.countShown(replays) < len(replays) {
		r.budget, replays = r.budget.share(min(r.budget.left()*2/5, longestPicking)), nil
		best, err = sweep.PickCase(candidates, func(all []probes.Params) ([]sweep.Showing, error) { return r.compete(ctx, all) })
	}
	best.Purpose = probes.Measure
	return best, replays, unlessOverBudget(err)
}

func (r replayer) compete(ctx context.Context, all []probes.Params) (showings []sweep.Showing, err error) {
	trials, err := r.stage(ctx, "picking a case", r.batch(len(all)), func(ctx context.Context, i int) (*probes.Trial, error) {
		return r.sweep.side.aim(ctx, all[i])
	})
	if err != nil || len(trials) < len(all) {
		return nil, cmp.Or(err, errOverBudget)
	}
	for _, trial := range trials {
		judged := r.stored.Judge(trial)
		violation, _ := judged.Violation(r.finding.Rule)
		showings = append(showings, sweep.Showing{Shown: r.finding.ReproducedBy(judged) && trial.Trace().Hit != nil, Size: violation.Size})
	}
	return showings, nil
}

func (r replayer) replay(ctx context.Context, params probes.Params, untilMiss bool) ([]*probes.Trial, error) {
	var missed atomic.Bool
	all := r.batch(replaysOfACase)
	inTime := all.enough
	all.enough = func() string {
		if untilMiss && missed.Load() {
			return "it does not show every time"
		}
		return inTime()
	}
	return r.stage(ctx, "replays", all, func(ctx context.Context, _ int) (*probes.Trial, error) {
		trial, err := r.sweep.side.aim(ctx, params)
		if err == nil && !r.shows(trial) {
			missed.Store(true)
		}
		return trial, err
	})
}

// measureStall tries a case with shorter holds.
func (r replayer) measureStall(ctx context.Context, params probes.Params) error {
	params.Purpose = probes.Stall
	n := len(shorterHolds) * triesOfAStall
	trials, err := r.stage(ctx, "shorter holds", r.batch(n), func(ctx context.Context, i int) (*probes.Trial, error) {
		aim := *params.Aim
		aim.Hold, aim.Pinned = aim.Hold*shorterHolds[i%len(shorterHolds)]/20, false
		shorter := params
		shorter.Aim = &aim
		return r.sweep.side.aim(ctx, shorter)
	})
	return errors.Join(err, r.keep(trials))
}

// stage runs some trials, and returns those that ended, in their order.
func (r replayer) stage(
	ctx context.Context, name string, all batch, run func(context.Context, int) (*probes.Trial, error),
) ([]*probes.Trial, error) {
	progress := r.sweep.progress
	progress.begin(name+" of "+string(r.finding.Rule), r.sweep.side.Name, all.size)
	trials := make([]*probes.Trial, all.size)
	var violated atomic.Int32
	_, err := all.run(ctx, func(ctx context.Context, i int) (err error) {
		if trials[i], err = run(ctx, i); err != nil {
			return err
		}
		isViolated := r.stored.Judge(trials[i]).Verdict == scenarios.Violated
		if isViolated {
			violated.Add(1)
		}
		progress.count(isViolated)
		return nil
	})
	progress.settle(int(violated.Load()))
	return slices.DeleteFunc(trials, func(t *probes.Trial) bool { return t == nil }), err
}

func (r replayer) keep(trials []*probes.Trial) error {
	for _, trial := range trials {
		if err := r.sweep.recording.trial(trial); err != nil {
			return err
		}
	}
	return nil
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
		// They overlap only as they wait. A rate that a crowded machine gave would not hold for a later replay.
		working, _ := b.now()
		b.crowding = crowding{spacing: func() time.Duration { return cmp.Or(r.sweep.side.pace.of(1), slowStop) / time.Duration(working) }}
	}
	return b
}
