package harness

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports"
)

// timed runs the scenario's trials. With two sides each shot is run on both,
// one right after the other, so that drift of the machine falls on both alike.
func (j *job) timed(ctx context.Context, sides []reports.Side) error {
	if err := j.open(ctx, reports.KindRun, sides); err != nil {
		return err
	}
	shots := j.sides[0].Scenario.Shots(*j.Seed)
	// Each side goes first in half of the pairs.
	goesFirst := rand.New(rand.NewPCG(*j.Seed, 1)).Perm(len(shots))
	shots = slices.DeleteFunc(shots, func(shot probes.Shot) bool { return !j.Shard.HasTrial(shot.Index) })
	j.stage("trials", nil, len(shots)*len(j.sides))
	err := j.inParallel(ctx, j.Jobs, len(shots), j.futile, func(ctx context.Context, i int) error {
		for turn := range j.sides {
			s := j.sides[(goesFirst[shots[i].Index]+turn)%len(j.sides)]
			plan := s.Plan
			plan.Shot = shots[i]
			trial, err := j.run(ctx, s, plan)
			if err == nil {
				_, err = j.keep(s, trial)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.diagnose(ctx)
}

// futile gives a reason to stop when every further trial would only wait out the same timeout.
func (j *job) futile() string {
	const neverReadyTrials, killedTrials, longGrace = 2, 3, 5 * time.Second
	for _, s := range j.sides {
		if s.trials >= neverReadyTrials && s.neverReady == s.trials && j.scenario.Expect.ReadyWithin == nil {
			return "the target never got ready"
		}
		if j.scenario.Trials == 0 && len(j.sides) == 1 && s.trials >= killedTrials && s.killed == s.trials && s.Plan.Stop.Grace >= longGrace {
			return "the target had to be killed every time; give -n to run more"
		}
	}
	return ""
}
