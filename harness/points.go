package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// tryPoints makes the tries, then those at rare lines, then the long hold where that can matter, and then
// the pairs. It notes in the list what it had to leave of the last two.
func (w *sideSweep) tryPoints(ctx context.Context, ending *store.PointList) error {
	tries, rare := w.unmade(w.planned.Tries), w.unmade(w.planned.Rare)
	w.progress.begin("points", w.side.Name, len(tries)+len(rare))
	cut, err := w.tryEach(ctx, tries, 0, w.try)
	if errors.Is(err, errOverBudget) {
		cut = w.budgetRanOut()
	}
	w.manifest.Cut = cmp.Or(cut, w.manifest.Cut)
	if err == nil {
		_, err = w.tryEach(ctx, rare, 0, w.tryRare)
	}
	if long := w.longHolds(); err == nil && w.enoughPoints(sweep.LongHold) == "" {
		w.progress.extend(len(long))
		_, err = w.tryEach(ctx, long, sweep.LongHold, w.try)
	}
	if err == nil {
		err = w.tryPairs(ctx)
	}
	ending.LongHoldsLeft, ending.PairsLeft = len(w.longHolds()), w.pairsLeft()
	return unlessOverBudget(err)
}

func (w *sideSweep) unmade(tries []sweep.Try) []sweep.Try {
	return slices.DeleteFunc(slices.Clone(tries), func(t sweep.Try) bool { return w.tried.of(t.Aim).isMade })
}

// longHolds returns those that can matter, and have not been made.
func (w *sideSweep) longHolds() (long []sweep.Try) {
	for _, try := range slices.Concat(w.planned.Tries, w.planned.Rare) {
		made := w.tried.of(try.Aim)
		switch {
		case w.manifest.LongHold == 0, !try.StandsAlone, !w.tried.isOpen(try.Point):
		case made.outlasting > 0 && w.options.Suspects[try.Site.Function]:
			try.Hold = made.outlasting
			long = append(long, try)
		case made.longerMatters:
			try.Hold = w.manifest.LongHold
			long = append(long, try)
		}
	}
	return w.unmade(long)
}

func (w *sideSweep) tryEach(
	ctx context.Context, tries []sweep.Try, hold time.Duration, do func(context.Context, int, sweep.Try) error,
) (cut string, err error) {
	first := w.tried.takeIndexes(len(tries))
	all := batch{size: len(tries), crowding: w.crowding, enough: func() string { return w.enoughPoints(hold) }}
	return all.run(ctx, func(ctx context.Context, i int) error { return do(ctx, first+i, tries[i]) })
}

func (w *sideSweep) try(ctx context.Context, index int, try sweep.Try) error {
	trial, err := w.aim(ctx, index, try.Aim)
	if err != nil {
		return err
	}
	if try.MayPrecede && w.dropIfMissed(trial) {
		return w.recording.points(store.PointList{Side: w.side.Name, Points: []store.ListedPoint{}, Withdrawn: []probes.Point{try.Point}})
	}
	// The first is kept last, as it marks the try as made.
	for _, state := range cmp.Or(trial.Disk, &probes.Disk{}).Others {
		try.Disk = state
		w.progress.extend(1)
		other, err := w.aim(ctx, index, try.Aim)
		if err == nil && !w.dropIfMissed(other) {
			err = w.keepTry(ctx, other)
		}
		if err != nil {
			return err
		}
	}
	return w.keepTry(ctx, trial)
}

// tryRare keeps nothing of a trial that did not come to its line, unless it broke a rule.
func (w *sideSweep) tryRare(ctx context.Context, index int, try sweep.Try) error {
	trial, err := w.aim(ctx, index, try.Aim)
	if err != nil || w.dropIfMissed(trial) {
		return err
	}
	list := store.PointList{Side: w.side.Name, Points: []store.ListedPoint{try.AsRarePoint()}}
	if err := w.recording.points(list); err != nil {
		return err
	}
	return w.keepTry(ctx, trial)
}

func (w *sideSweep) dropIfMissed(trial *probes.Trial) (missed bool) {
	if missed = trial.Trace().Hit == nil && !w.side.isViolated(trial); missed {
		w.tried.add(trial, false, false)
		w.progress.count(false)
	}
	return missed
}

func (w *sideSweep) aim(ctx context.Context, index int, aim probes.Aim) (*probes.Trial, error) {
	trial, err := w.side.aim(ctx, probes.Params{Index: index, Seed: uint32(*w.Seed) + uint32(index), Aim: &aim})
	if errors.Is(err, errOverBudget) {
		w.abandoned.Add(1)
	}
	return trial, err
}

// keepTry stores a trial, and tells of each finding that it is the first to show.
func (w *sideSweep) keepTry(ctx context.Context, trial *probes.Trial) error {
	found, err := w.keep(ctx, w.side, trial)
	if err != nil {
		return err
	}
	if err := w.noteTry(trial, found); err != nil {
		return err
	}
	for _, way := range found {
		place := placeOf(trial)
		if at, known := analysis.PanicPlace(analysis.Judged{Trial: trial, Judgement: w.side.analysis.Judge(trial)}); known {
			place += fmt.Sprintf(", with a panic at %v", at)
		}
		w.progress.say(fmt.Sprintf("found after %.1f s: %s at %s", time.Since(w.began).Seconds(), way.Rule, place))
	}
	return nil
}

// noteTry saves the cases of those findings.
func (w *sideSweep) noteTry(trial *probes.Trial, found []analysis.Way) error {
	w.tried.add(trial, w.side.isViolated(trial), w.options.CanMatter(trial))
	for _, way := range found {
		if _, isSaved := w.caseOfFinding(way); w.findings.Add(1) <= maxCases && !isSaved {
			if err := w.saveCase(way, trial.Params, store.Rate{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// placeOf words a trial's point, with its line where the point's own name has none.
func placeOf(trial *probes.Trial) string {
	if at, known := analysis.At(trial); known && at.Line > 0 && trial.Aim.Site.Line == 0 {
		return fmt.Sprintf("%v, from %v", trial.Aim, at)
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
	return fmt.Sprintf("the budget of %v ran out; raise --budget, or go on with --resume", w.budget.whole)
}
