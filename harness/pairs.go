package harness

import (
	"context"
	"sync/atomic"

	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/probes"
)

// tryPairs goes down the chains side by side, until the plan's number of pairs has been tried.
func (w *sideSweep) tryPairs(ctx context.Context) error {
	var begun atomic.Int32
	enough := func() string {
		if int(begun.Load()) >= w.planned.MostPairs() {
			return "there are enough"
		}
		return w.enoughPoints(sweep.LongHold)
	}
	var chains []sweep.Chain
	for _, chain := range w.planned.Pairs {
		if len(w.restOf(chain)) > 0 {
			chains = append(chains, chain)
		}
	}
	expected := min(len(chains), w.planned.MostPairs())
	w.progress.extend(expected)
	all := batch{size: len(chains), crowding: w.crowding, enough: enough}
	_, err := all.run(ctx, func(ctx context.Context, i int) error {
		for rest := w.restOf(chains[i]); len(rest) > 0 && enough() == ""; rest = w.restOf(chains[i]) {
			if int(begun.Add(1)) > expected {
				w.progress.extend(1)
			}
			trial, err := w.aim(ctx, w.tried.takeIndexes(1), rest[0])
			if err == nil && !w.dropIfMissed(trial) {
				err = w.keepTry(ctx, trial)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// restOf returns the pairs of a chain that are still worth a try.
func (w *sideSweep) restOf(chain sweep.Chain) []probes.Aim {
	for i, aim := range chain {
		switch made := w.tried.of(aim); {
		case !w.tried.isOpen(aim.Point), made.isMade && !made.metPartner:
			return nil
		case !made.isMade:
			return chain[i:]
		}
	}
	return nil
}

func (w *sideSweep) pairsLeft() (left int) {
	for _, chain := range w.planned.Pairs {
		left += len(w.restOf(chain))
	}
	return left
}
