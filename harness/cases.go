package harness

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// A case is saved as soon as its finding shows, so that whatever ends the sweep loses none. Once
// all points are tried, the point that replays best takes its place.

const maxCases = 12 // of one side

// savedCases is those of a run, in the order of their numbers. It is safe for concurrent use.
type savedCases struct {
	mu  sync.Mutex
	all []store.Case
}

// change stores what edit makes of them.
func (c *savedCases) change(w *sideSweep, edit func([]store.Case) []store.Case) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = edit(c.all)
	return w.recording.cases(c.all, w.side.Scenario.Target.Dir)
}

// functionsOfOthers returns those in which the cases of any other side lie.
func (c *savedCases) functionsOfOthers(side string) map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	functions := map[string]bool{}
	for _, saved := range c.all {
		if saved.Params.Side != side && saved.Params.Aim.IsLine() {
			functions[saved.Params.Aim.Site.Function] = true
		}
	}
	return functions
}

// caseOfFinding returns the one that is saved for a way, if any is.
func (w *sideSweep) caseOfFinding(way analysis.Way) (saved store.Case, found bool) {
	w.cases.mu.Lock()
	defer w.cases.mu.Unlock()
	if i := slices.IndexFunc(w.cases.all, func(c store.Case) bool { return w.isCaseOf(way, c) }); i >= 0 {
		return w.cases.all[i], true
	}
	return saved, false
}

func (w *sideSweep) isCaseOf(way analysis.Way, c store.Case) bool {
	sameWay := c.Rule == way.Rule && c.Subject == way.Subject && c.Params.Aim.Again == way.Again
	return sameWay && c.Params.Side == w.side.Name
}

func (j *job) caseOf(s *liveSide, way analysis.Way, params probes.Params) (store.Case, error) {
	saved, err := store.CaseOf(s.Scenario, j.secrets)
	saved.Rule, saved.Subject, saved.Params, saved.Source = way.Rule, way.Subject, params, s.Side
	saved.Source.Source, saved.Variables = s.Resolved, s.Variables()
	return saved, err
}

func rateOf(side *analysis.Side, way analysis.Way, replays []*probes.Trial) store.Rate {
	rate := store.Rate{Trials: len(replays)}
	for _, trial := range replays {
		if way.ReproducedBy(side.Judge(trial)) {
			rate.Reproduced++
		}
	}
	return rate
}

// saveCase saves the params of a trial as a finding's case, in place of any that it has.
func (w *sideSweep) saveCase(way analysis.Way, params probes.Params, replayed store.Rate) error {
	saved, err := w.caseOf(w.side, way, params)
	if err != nil {
		return err
	}
	saved.Replayed = replayed
	return w.cases.change(w, func(all []store.Case) []store.Case {
		i := slices.IndexFunc(all, func(c store.Case) bool { return w.isCaseOf(way, c) })
		if i < 0 {
			return append(all, saved)
		}
		all[i] = saved
		return all
	})
}

// settleCases leaves a case for each finding that the whole run bears out, and gives each its
// share of the time that is left.
func (w *sideSweep) settleCases(ctx context.Context, stored *analysis.Side) error {
	findings := slices.DeleteFunc(slices.Clone(stored.Sweep.Findings), func(f *analysis.Finding) bool {
		return len(f.Draw) == 0 // it is at no point
	})
	findings = findings[:min(len(findings), maxCases)]
	err := w.cases.change(w, func(all []store.Case) []store.Case {
		return slices.DeleteFunc(all, func(c store.Case) bool {
			stands := slices.ContainsFunc(findings, func(f *analysis.Finding) bool { return w.isCaseOf(f.Way, c) })
			return c.Params.Side == w.side.Name && !stands
		})
	})
	if err != nil {
		return err
	}
	findings = slices.DeleteFunc(findings, func(f *analysis.Finding) bool { // a resumed sweep may have settled it
		saved, _ := w.caseOfFinding(f.Way)
		return saved.Replayed.Trials >= replaysOfACase
	})
	for _, finding := range findings {
		if err := w.saveCase(finding.Way, finding.Draw[0], store.Rate{}); err != nil {
			return err
		}
	}
	replayed := map[probes.Aim][]*probes.Trial{} // one point can break several rules
	for i, finding := range findings {
		share := w.budget.share(w.budget.left() / time.Duration(len(findings)-i))
		r := replayer{sweep: w, stored: stored, finding: finding, budget: share}
		if err := r.settle(ctx, replayed); err != nil {
			return unlessOverBudget(err)
		}
	}
	return nil
}
