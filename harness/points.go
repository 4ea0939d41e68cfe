package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

const (
	// mostSpentOnGraces is how much of the default budget may go to waiting for a KILL.
	mostSpentOnGraces = 30 * time.Second
	// Time is kept for so many trials in a row after the last point, and for so many a finding.
	closingTrials    = 3
	trialsOfAFinding = 30
)

// outcomes is what the tries so far say of the long hold. It is safe for concurrent use.
type outcomes struct {
	mu        sync.Mutex
	canMatter map[int]bool // by the index of the try
	violated  map[probes.Point]bool
}

func (o *outcomes) add(trial *probes.Trial, violated, canMatter bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.canMatter[trial.Index] = canMatter
	o.violated[trial.Aim.Point] = o.violated[trial.Aim.Point] || violated
}

// tryPoints makes the tries, then those at rare lines, and then the long hold where that can
// matter. It returns at how many points it could have mattered, and was not tried.
func (w *sideSweep) tryPoints(ctx context.Context, planned sweep.Plan) (longHoldsLeft int, err error) {
	seen := &outcomes{canMatter: map[int]bool{}, violated: map[probes.Point]bool{}}
	tries := planned.Tries
	w.progress.begin("points", w.side.Name, len(tries)+len(planned.Rare))
	err = w.runBatch(ctx, w.batchOf(len(tries), 0), func(ctx context.Context, i int) error {
		return w.try(ctx, i, tries[i].Aim, seen)
	})
	if errors.Is(err, errOverBudget) {
		w.manifest.Cut = w.budgetRanOut()
	}
	if err == nil {
		_, err = w.batchOf(len(planned.Rare), 0).run(ctx, func(ctx context.Context, i int) error {
			return w.tryRare(ctx, len(tries)+i, planned.Rare[i], seen)
		})
	}
	var long []probes.Aim
	for i, try := range slices.Concat(tries, planned.Rare) {
		if w.manifest.LongHold > 0 && seen.canMatter[i] && !seen.violated[try.Point] {
			try.Hold = w.manifest.LongHold
			long = append(long, try.Aim)
		}
	}
	if err != nil || w.enoughPoints(longHold) != "" {
		return len(long), unlessOverBudget(err)
	}

	made := len(seen.canMatter)
	w.progress.extend(len(long))
	_, err = w.batchOf(len(long), longHold).run(ctx, func(ctx context.Context, i int) error {
		return w.try(ctx, len(tries)+len(planned.Rare)+i, long[i], seen)
	})
	return made + len(long) - len(seen.canMatter), unlessOverBudget(err)
}

func (w *sideSweep) batchOf(tries int, hold time.Duration) batch {
	return batch{size: tries, crowding: w.crowding, enough: func() string { return w.enoughPoints(hold) }}
}

func (w *sideSweep) try(ctx context.Context, index int, aim probes.Aim, seen *outcomes) error {
	trial, err := w.aim(ctx, index, aim)
	if err != nil {
		return err
	}
	return w.keepTry(ctx, trial, seen)
}

// tryRare keeps nothing of a trial that did not come to its line, unless it broke a rule.
func (w *sideSweep) tryRare(ctx context.Context, index int, try sweep.Try, seen *outcomes) error {
	trial, err := w.aim(ctx, index, try.Aim)
	if err != nil {
		return err
	}
	if trial.Trace().Hit == nil && !w.side.isViolated(trial) {
		w.progress.count(false)
		return nil
	}
	list := store.PointList{Side: w.side.Name, Points: []store.ListedPoint{try.AsRarePoint()}}
	if err := w.recording.points(list); err != nil {
		return err
	}
	return w.keepTry(ctx, trial, seen)
}

func (w *sideSweep) aim(ctx context.Context, index int, aim probes.Aim) (*probes.Trial, error) {
	trial, err := w.side.aim(ctx, probes.Params{Index: index, Seed: uint32(*w.Seed) + uint32(index), Aim: &aim})
	if errors.Is(err, errOverBudget) {
		w.abandoned.Add(1)
	}
	return trial, err
}

// keepTry stores a trial, and saves the case of each finding that it is the first to show.
func (w *sideSweep) keepTry(ctx context.Context, trial *probes.Trial, seen *outcomes) error {
	found, err := w.keep(ctx, w.side, trial)
	if err != nil {
		return err
	}
	seen.add(trial, w.side.isViolated(trial), w.options.CanMatter(trial))
	for _, way := range found {
		if w.findings.Add(1) <= maxCases {
			if err := w.saveCase(way, trial.Params); err != nil {
				return err
			}
		}
		w.progress.say(fmt.Sprintf("found after %.1f s: %s at %s",
			time.Since(w.began).Seconds(), way.Rule, placeOf(trial)))
	}
	return nil
}

// placeOf words a trial's point, with its line where the point's own name has none.
func placeOf(trial *probes.Trial) string {
	if at, known := analysis.At(trial); known && at.Line > 0 && trial.Aim.Site.Line == 0 {
		return fmt.Sprintf("%v, from %v", trial.Aim.Point, at)
	}
	return trial.Aim.String()
}

// enoughPoints gives a reason to try no further point with a hold.
func (w *sideSweep) enoughPoints(hold time.Duration) string {
	findings := min(int(w.findings.Load()), maxCases)
	forCases := min(w.side.pace.of(findings*trialsOfAFinding), w.budget.whole/casesShare)
	if !w.budget.allows(hold + w.side.pace.of(closingTrials) + forCases) {
		return w.budgetRanOut()
	}
	grace := w.side.Template.Grace()
	_, atOnce := w.crowding.now()
	spentOnGraces := time.Duration(w.side.analysis.Endings().Killed/atOnce) * grace
	if w.Budget == 0 && grace >= time.Second && spentOnGraces >= mostSpentOnGraces {
		return "point after point waited out the grace; shorten stop.grace, or give --budget"
	}
	if stuck := w.side.analysis.Endings().Stuck / atOnce; w.Budget == 0 && stuck > 0 {
		if wait := w.side.Template.RestartWait(); wait >= time.Second && time.Duration(stuck)*wait >= mostSpentOnGraces {
			return "point after point waited in vain for the second life; shorten restart.within, or give --budget"
		}
	}
	return ""
}

func (w *sideSweep) budgetRanOut() string {
	return fmt.Sprintf("the budget of %v ran out; raise --budget", w.budget.whole)
}
