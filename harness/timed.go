package harness

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// A run is given up after so many trials, if every one of them waited in vain.
const (
	futileLaunches = 2
	futileKills    = 3
	longGrace      = 5 * time.Second // a shorter one costs too little to give up for
)

// timed runs the scenario's trials. With two sides each is run on both, one right
// after the other, so that drift of the machine falls on both alike.
func (j *job) timed(ctx context.Context, sides []store.Side) error {
	began := time.Now()
	if err := j.open(ctx, store.Timed, sides); err != nil {
		return err
	}
	j.beginBudget(time.Since(began))
	// The sides have the same draws, but that each spreads them over its own run time.
	var draws [][]probes.Params
	made := map[probes.Params]bool{} // by side and index
	for _, s := range j.sides {
		err := j.eachEarlier(s, func(trial *probes.Trial, _ []analysis.Way) error {
			made[probes.Params{Side: trial.Side, Index: trial.Index}] = true
			return nil
		})
		if err != nil {
			return err
		}
		drawn, err := s.draw(ctx, *j.Seed)
		if err != nil {
			return err
		}
		draws = append(draws, slices.DeleteFunc(drawn, func(params probes.Params) bool {
			return !j.manifest.Shard.HasTrial(params.Index)
		}))
	}
	// Each side goes first in half of the pairs.
	goesFirst := rand.New(rand.NewPCG(*j.Seed, 1)).Perm(j.sides[0].Sampling.Trials)

	j.progress.begin("trials", "", len(draws[0])*len(j.sides)-len(made))
	begun := 0
	all := batch{size: len(draws[0]), crowding: j.watchTimed(), enough: func() string {
		begun++
		return cmp.Or(j.futile(), j.outOfTime(begun))
	}}
	err := j.runBatch(ctx, all, func(ctx context.Context, i int) error {
		for turn := range j.sides {
			side := (goesFirst[draws[0][i].Index] + turn) % len(j.sides)
			if made[probes.Params{Side: j.sides[side].Name, Index: draws[side][i].Index}] {
				continue
			}
			if err := j.time(ctx, j.sides[side], draws[side][i]); err != nil {
				return err
			}
		}
		return nil
	})
	if j.manifest.Cut == noRoom && (j.scenario.Trials == 0 || j.leastTrials > 0) { // no number was asked for
		j.manifest.Cut, j.manifest.Budget = "", j.budget.whole
	}
	for _, s := range j.sides {
		if err == nil {
			err = j.investigate(ctx, s)
		}
	}
	if err != nil {
		return err
	}
	return j.saveOrders(ctx)
}

// draw returns the params of a side's timed trials.
func (s *liveSide) draw(ctx context.Context, seed uint64) ([]probes.Params, error) {
	draws := s.Sampling.Draw(seed)
	if s.Model.Disk != probes.FullDisk || !s.Template.SpansRun() {
		return draws, nil
	}
	profile, err := s.Run(ctx, s.Template.Profile(plan.Listing{Phase: probes.Running, Limit: DefaultRunBudget}))
	if err != nil {
		return nil, sideError{err, s}
	}
	for i := range draws {
		draws[i] = plan.FullAt(draws[i], cmp.Or(profile.Disk, &probes.Disk{}).LastNeeds)
	}
	return draws, nil
}

func (j *job) time(ctx context.Context, s *liveSide, params probes.Params) error {
	began := time.Now()
	trial, err := s.timed(ctx, params)
	if err == nil {
		s.pace.add(time.Since(began))
		_, err = j.keep(ctx, s, trial)
	}
	return err
}

// beginBudget leaves a run with none if it was given a number of trials and no budget.
func (j *job) beginBudget(opening time.Duration) {
	if j.Budget == 0 && j.scenario.Trials != 0 {
		return
	}
	j.budget = new(newBudget(cmp.Or(j.Budget, DefaultRunBudget)*time.Duration(len(j.sides)), opening))
	j.progress.endBy(time.Now().Add(j.budget.left()))
}

const noRoom = "the budget ran out; raise --budget, or go on with --resume"

// outOfTime gives a reason not to begin the nth trial. It keeps time for those that explain a violation.
func (j *job) outOfTime(n int) string {
	if j.budget == nil || n <= max(1, j.leastTrials) {
		return ""
	}
	var needed time.Duration
	for _, s := range j.sides {
		needed += s.pace.of(1)
		if s.analysis.Endings().Violated > 0 {
			needed += s.pace.of(closingTrials)
		}
	}
	if j.budget.allows(needed) {
		return ""
	}
	return noRoom
}

// futile gives a reason to stop when every further trial would only wait out the same timeout.
func (j *job) futile() string {
	// Whoever gives a number of trials, or compares two sides, wants the rate.
	wantsRate := j.scenario.Trials != 0 || len(j.sides) > 1
	for _, s := range j.sides {
		seen := s.analysis.Endings()
		neverReady := seen.Trials >= futileLaunches && seen.NeverReady == seen.Trials
		launchIsJudged := s.Model.HasRule(func(t judge.Traits) bool { return t.AtLaunch })
		if neverReady && !launchIsJudged {
			return "the target never got ready"
		}
		if seen.CutShort >= futileLaunches && 2*seen.CutShort > seen.Trials {
			return "the target kept going over a limit of the trial"
		}
		alwaysKilled := seen.Trials >= futileKills && seen.Killed == seen.Trials
		if alwaysKilled && !wantsRate && !s.Model.MayBeKilled && s.Template.Grace() >= longGrace {
			return "the target had to be killed every time; give -n to run more"
		}
		if seen.Trials >= futileKills && seen.Outlived == seen.Trials && !wantsRate && s.Template.Settle() >= longGrace {
			return "a process outlived the target every time; give -n to run more"
		}
		if seen.Trials >= futileKills && seen.SlowAndBroken == seen.Trials && !wantsRate {
			return "every trial broke a rule; give -n to run more"
		}
		alwaysStuck := seen.Trials >= futileKills && seen.Stuck == seen.Trials
		if alwaysStuck && !wantsRate && s.Template.RestartWait() >= longGrace {
			return "the second life ran out of time in every trial; give -n to run more"
		}
	}
	return ""
}
