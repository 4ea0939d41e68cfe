package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/harness/internal/sources"
	"github.com/racewindow/racewindow/harness/internal/sweep"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// sideSweep is the sweep of one side: its profiles, its points, and the cases of its findings.
type sideSweep struct {
	*job
	side     *liveSide
	options  sweep.Options
	budget   budget
	crowding crowding
	began    time.Time
	planned  sweep.Plan
	tried    *outcomes

	findings  atomic.Int32 // so far
	abandoned atomic.Int32 // see [store.PointList]
}

func (j *job) sweep(ctx context.Context, sides []store.Side) error {
	began := time.Now()
	if j.scenario.DiskFault() != "" { // to which only calls matter, and no stall
		j.Points, j.Hold, j.Holds = []PointKind{Calls}, new(time.Duration(0)), nil
	}
	if j.earlier == nil {
		j.noteSweepSettings()
	}
	only, err := sweep.NewPatterns(j.Only)
	if err == nil && len(sides) > 1 {
		err = sweep.CheckComparable(j.Only)
	}
	if err != nil {
		return err
	}
	if err := j.open(ctx, store.Sweep, sides); err != nil {
		return err
	}
	opening := time.Since(began)
	j.watchSwept(cmp.Or(j.Budget, DefaultBudget))
	var sweeps []*sideSweep
	for _, s := range j.sides {
		w, err := j.sweepOf(s, only)
		if err == nil {
			err = w.takeUpEarlier()
		}
		if err != nil {
			return err
		}
		sweeps = append(sweeps, w)
	}
	for _, w := range sweeps {
		w.budget, w.began = newBudget(cmp.Or(j.Budget, DefaultBudget), opening), time.Now()
		w.options.Suspects = j.cases.functionsOfOthers(w.side.Name)
		if err := w.run(ctx); err != nil {
			return err
		}
		opening = 0
	}
	return nil
}

func (j *job) sweepOf(s *liveSide, only sweep.Patterns) (*sideSweep, error) {
	to, err := s.sweptScope()
	signal := s.Template.Signal()
	return &sideSweep{
		job:      j,
		side:     s,
		crowding: j.crowdingOf(s),
		tried:    newOutcomes(),
		options: sweep.Options{
			Holds:    j.holds(),
			Again:    s.Scenario.Stop.Again != nil,
			To:       to,
			Kills:    signal == probes.Kill && to != probes.ToProcess,
			Finishes: s.Model.Finishes,
			Loaded:   len(s.Template.Base.Clients) > 0,
			FromExec: s.Scenario.Ready == nil && !s.Model.Finishes && s.Template.Deploy == nil,
			Signal:   signal,
			Disk:     s.Model.Disk,
			Counts:   s.Model.ReadsBack,
			All:      j.manifest.AllPoints,
			Only:     only,
			Shard:    j.manifest.Shard,
		},
	}, err
}

// sweptScope returns to whom the signal goes that a sweep sends.
func (s *liveSide) sweptScope() (probes.Scope, error) {
	outline := s.Model.Outline
	if outline.Lead().Name != outline.Focus {
		return "", fmt.Errorf("a sweep aims at one program; name it with --program: %s", strings.Join(outline.Stopped(), ", "))
	}
	switch outline.Deploy {
	case probes.Job:
		return "", errors.New("a sweep needs a stop to aim, and a Job that is left to complete has none; leave stop.evict out")
	case probes.Reload:
		return probes.ToProcess, nil
	default:
		return outline.Lead().To, nil
	}
}

func (j *job) noteSweepSettings() {
	holds := j.holds()
	if len(holds) > 0 {
		j.manifest.Hold = holds[0]
	}
	if len(holds) > 1 {
		j.manifest.Holds = holds
	}
	if j.Hold == nil && j.Holds == nil {
		j.manifest.LongHold = sweep.LongHold
	}
	for _, kind := range []PointKind{Calls, Lines} {
		if j.sweeps(kind) {
			j.manifest.Points = append(j.manifest.Points, store.PointKind(kind))
		}
	}
	j.manifest.Only, j.manifest.AllPoints = j.Only, slices.Contains(j.Points, All)
}

// run has the extra trials come before the cases, since they can change how the others are
// judged, and so which findings there are.
func (w *sideSweep) run(ctx context.Context) error {
	bounded, cancel := w.budget.bound(ctx)
	defer cancel()
	w.progress.endBy(time.Now().Add(w.budget.left()))
	var err error
	if w.planned, err = w.plan(ctx, bounded); err != nil {
		return err
	}
	ending := store.PointList{Side: w.side.Name, Points: []store.ListedPoint{}}
	if err = w.tryPoints(bounded, &ending); err == nil {
		err = w.investigateInTime(bounded)
	}
	if ending.Abandoned = int(w.abandoned.Load()); ending.Abandoned+ending.LongHoldsLeft+ending.PairsLeft > 0 {
		err = errors.Join(err, w.recording.points(ending))
	}
	if err != nil {
		return err
	}
	all, err := w.analyseStored()
	if err != nil {
		return err
	}
	stored := all[slices.Index(w.sides, w.side)]
	w.progress.settle(stored.Violated)
	return w.settleCases(bounded, stored)
}

// plan profiles the side, and stores its points and the files that they lie in.
func (w *sideSweep) plan(ctx, bounded context.Context) (sweep.Plan, error) {
	profiles, err := w.profile(bounded)
	if err != nil {
		return sweep.Plan{}, err
	}
	options := w.options
	if len(w.sides) > 1 {
		other := w.sides[1-slices.Index(w.sides, w.side)]
		options.Changed = func(files, roots []string) map[string]map[int]bool {
			return sources.Changed(bounded, w.side.Finder(roots), other.Finder(nil), files)
		}
	}
	planned := sweep.NewPlan(profiles, options)
	if planned.FailedLaunch != nil { // a symptom, for which there will be a diagnostic trial
		w.side.analysis.Add(planned.FailedLaunch)
	}
	planned.List.Side, planned.List.Resumed = w.side.Name, w.earlier != nil
	if err := w.recording.points(planned.List); err != nil {
		return sweep.Plan{}, err
	}
	w.side.sources.roots = planned.Roots
	return planned, w.keepSources(ctx, w.side, planned.Files())
}

func (w *sideSweep) investigateInTime(ctx context.Context) error {
	err := w.investigate(ctx, w.side)
	if errors.Is(err, errOverBudget) {
		w.abandoned.Add(1)
		w.group.Warn("The budget ran out before the diagnostic trials had ended; raise --budget.")
	}
	return unlessOverBudget(err)
}
