package audit

import (
	"context"
	"slices"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const (
	// mostReplicas is how many of a manifest's are replaced, unless the scenario says.
	mostReplicas = 3
	// askedShares is the time of a deploy that the scenario names.
	askedShares = 4
)

// WithoutDeploy returns a scenario with a plain stop, and without the rules that may rest on its reload or rollout.
func WithoutDeploy(given *scenarios.Scenario) *scenarios.Scenario {
	if given.Reload == nil && given.Rollout == nil {
		return given
	}
	s := *given
	s.Reload, s.Rollout, s.Work, s.Workload = nil, nil, scenarios.Work{}, given.ChosenWorkload()
	s.Stop.Again, s.Stop.Lag = nil, nil
	e := &s.Expect
	e.EndedStreams, e.Downtime, e.Order, e.Within, e.Check, e.CheckOn = nil, nil, nil, nil, "", scenarios.Files{}
	e.Lost, e.Doubled = nil, nil
	return &s
}

// deployCheck returns that of the scenario's deploy or, with none, of its manifest's controller.
func (p *planner) deployCheck() store.Check {
	switch kind := p.Session().Workload().Kind; {
	case p.deployed.Reload != nil:
		return store.CheckReload
	case p.deployed.Rollout != nil, kind == topology.Deployment, kind == topology.StatefulSet:
		return store.CheckRollout
	case p.Session().Model.Outline.Deploy == probes.Job:
		return store.CheckJob
	}
	return ""
}

func (p *planner) deploy(ctx context.Context) error {
	check := p.record.Deploy
	if check == "" {
		return nil
	}
	s := *p.deployed
	s.Programs, s.Stop.To, s.Load = p.given.Programs, p.given.Stop.To, traffic(p.load())
	if len(p.ordered) > 0 {
		s.Programs = p.inTheirOwnOrder()
	}
	step := Step{Step: store.Step{Check: check}, Scenario: &s, Trials: fewTrials}
	switch w := p.Session().Workload(); {
	case len(p.hung) > 0 && check == store.CheckRollout:
		return p.hindered(step.Step, waitsForCure)
	case s.Reload != nil || s.Rollout != nil:
		step.Trials, step.Time = manyTrials, askedShares*p.share
	case len(p.load()) == 0:
		return p.needless(check, "it is sent no requests")
	case w.Strategy == topology.OnDelete || w.Kept >= w.Replicas:
		return p.needless(check, "its controller replaces no pod")
	default:
		step.Scenario = p.loaded()
		step.Scenario.Rollout, step.Scenario.Stop.Lag, step.Scenario.Programs = shortRollout(w), s.Stop.Lag, s.Programs
		step.Scenario.Expect.StoppedInUse, step.Scenario.Expect.Leftovers, step.Scenario.Expect.Intact = nil, nil, nil
		// Whoever writes Recreate, or runs one pod of a StatefulSet, has chosen a gap.
		if _, unavailable := w.Fences(); w.Strategy == topology.Recreate || w.TakesOver() && unavailable == w.Replicas {
			step.Advised = []scenarios.Rule{"keeps_serving"}
		}
	}
	return p.run(ctx, step)
}

// inTheirOwnOrder returns the programs without the cures that order them, which would also mend a deploy.
func (p *planner) inTheirOwnOrder() scenarios.Programs {
	programs := slices.Clone(p.given.Programs)
	for i, cured := range programs {
		programs[i].Sidecar, programs[i].Needs = false, nil
		for _, written := range p.written.Programs {
			if written.Name == cured.Name {
				programs[i].Sidecar, programs[i].Needs = written.Sidecar, written.Needs
			}
		}
	}
	return programs
}

// shortRollout has few replicas, of which all may be unavailable at once only if all of the workload's may.
func shortRollout(w topology.Workload) *scenarios.Rollout {
	if w.Replicas <= mostReplicas || w.Kept > 0 {
		return &scenarios.Rollout{}
	}
	rollout := &scenarios.Rollout{Replicas: mostReplicas}
	if surge, unavailable := w.Fences(); unavailable < w.Replicas {
		rollout.Surge, rollout.Unavailable = &topology.Share{Number: min(surge, 1)}, &topology.Share{Number: min(unavailable, 1)}
	}
	return rollout
}
