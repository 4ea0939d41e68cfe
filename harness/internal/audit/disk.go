package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// disk begins with a few power cuts, which show whether any file is written at all.
func (p *planner) disk(ctx context.Context) error {
	look := p.diskStep(probes.PowerCut, "after a power cut")
	if len(p.hung) > 0 {
		return p.hindered(look.Step, waitsForCure)
	}
	look.Sweep, look.Trials, look.Time = false, 2, p.share/2
	run, _, err := p.make(ctx, look)
	if run == nil || err != nil {
		return err
	}
	last := &p.record.Steps[len(p.record.Steps)-1]
	if last.Irrelevance = "the steps after it say more"; slices.ContainsFunc(run.NotCovered, func(g gap.Gap) bool { return g.Code == gap.DiskUnused }) {
		last.Irrelevance = "it was not seen to write a file"
		return nil
	}
	return cmp.Or(p.run(ctx, p.diskStep(probes.PowerCut, "after a power cut")), p.run(ctx, p.diskStep(probes.FullDisk, "on a full disk")))
}

// diskStep sweeps a lone target. Of several programs any may be the one that writes, so those are stopped at random.
func (p *planner) diskStep(fault probes.DiskFault, when string) Step {
	s := p.whole()
	s.Stop.As, s.Stop.Again, s.Stop.AgainSignal, s.Chaos = scenarios.Stoppers{scenarios.Stopper(fault)}, nil, "", scenarios.Chaos{}
	if !p.record.Finishes { // restart has watched it for long
		s.Restart = cmp.Or(s.Restart, &scenarios.Restart{Watch: new(scenarios.Duration(0))})
	}
	step := Step{Step: store.Step{Check: store.CheckDisk, When: when, IsAdvice: true}, Scenario: s, Time: 2 * p.share, Sweep: !s.HasPrograms()}
	if s.HasPrograms() {
		step.Trials, step.Time = manyTrials, p.share
	}
	return step
}
