package harness

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// In a timed run of several programs, each way to break a rule is a finding. Its case is the order
// and the delay of a trial that showed it.

// replayingOrders is the time for the replays of all a side's cases.
const replayingOrders = 10 * time.Second

// saveOrders saves the cases of every side, and replays those that there is time for.
func (j *job) saveOrders(ctx context.Context) error {
	if j.sides[0].Model.Outline.IsLone() || !j.recording.begun() {
		return nil
	}
	stored, err := j.analyseStored()
	if err != nil {
		return err
	}
	var cases []store.Case
	violated := 0
	for i, s := range j.sides {
		violated += stored[i].Violated
		for _, finding := range firstFindings(stored[i]) {
			saved, err := j.caseOf(s, finding.Way, analysis.AsItWas(finding.Example.Trial))
			if err != nil {
				return err
			}
			cases = append(cases, saved)
		}
	}
	j.progress.settle(violated)
	j.settled = true
	if err := j.recording.cases(cases, j.scenario.Target.Dir); err != nil {
		return err
	}
	first := 0 // of the side's cases
	for i, s := range j.sides {
		// One trial can break several rules, and its replays then count for each.
		saved := firstFindings(stored[i])
		findings := slices.Clone(saved)
		slices.SortStableFunc(findings, func(a, b *analysis.OrderFinding) int { return a.Example.Index - b.Example.Index })
		findings = slices.CompactFunc(findings, func(a, b *analysis.OrderFinding) bool { return a.Example.Index == b.Example.Index })
		for _, finding := range findings {
			replays, err := j.replayOrder(ctx, s, finding, j.timeForReplays()/time.Duration(len(findings)))
			if err != nil {
				return err
			}
			for n, other := range saved {
				if other.Example.Index == finding.Example.Index {
					cases[first+n].Replayed = rateOf(stored[i], other.Way, replays)
				}
			}
		}
		first += len(saved)
	}
	return j.recording.cases(cases, j.scenario.Target.Dir)
}

func (j *job) timeForReplays() time.Duration {
	switch {
	case j.leastTrials > 0: // an audit has other checks to make
		return 0
	case j.budget != nil:
		return min(replayingOrders, j.budget.left())
	default:
		return replayingOrders
	}
}

func firstFindings(side *analysis.Side) []*analysis.OrderFinding {
	return side.Orders[:min(len(side.Orders), maxCases)]
}

// replayOrder starts no trial that, if it goes as the case's own did, would not end in time.
func (j *job) replayOrder(
	ctx context.Context, s *liveSide, finding *analysis.OrderFinding, share time.Duration,
) (made []*probes.Trial, _ error) {
	params := analysis.AsItWas(finding.Example.Trial)
	params.Purpose = probes.Replay
	deadline := time.Now().Add(share - finding.Example.Events[len(finding.Example.Events)-1].At)
	replays := min(replaysOfACase, s.Sampling.Trials)
	j.progress.begin("replays of "+string(finding.Rule), s.Name, replays)
	violated := 0
	for n := 0; n < replays && time.Now().Before(deadline); n++ {
		trial, err := s.timed(ctx, params)
		if err != nil {
			return nil, err
		}
		made = append(made, trial)
		isViolated := s.analysis.Judge(trial).Verdict == scenarios.Violated
		if isViolated {
			violated++
		}
		j.progress.count(isViolated)
		if err := j.recording.trial(trial); err != nil {
			return nil, err
		}
	}
	j.progress.settle(violated)
	return made, nil
}

// replayTimed runs such a case again. It does so on whatever order the version now declares.
func (j *job) replayTimed(ctx context.Context, s *liveSide, saved probes.Params) error {
	return j.repeat(ctx, s, 0, func(ctx context.Context, index int) (*probes.Trial, error) {
		params := saved
		params.Index, params.Side, params.Purpose = index, "", probes.Measure
		return s.timed(ctx, params)
	})
}

// moveTopology has the paths of a scenario's programs follow its folder.
func moveTopology(scenario *scenarios.Scenario, to string) {
	move := func(path *string) {
		if inner, err := filepath.Rel(scenario.Target.Dir, *path); err == nil && filepath.IsLocal(inner) {
			*path = filepath.Join(to, inner)
		}
	}
	move(&scenario.From)
	for i := range scenario.Programs {
		move(&scenario.Programs[i].Dir)
		move(&scenario.Programs[i].Dockerfile)
	}
}
