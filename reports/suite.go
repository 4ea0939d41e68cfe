package reports

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Suite sums up several runs; its verdict is the worst of theirs.
func Suite(runs ...*Summary) *Summary {
	s := &Summary{Format: probes.Format, Kind: KindSuite, Verdict: scenarios.Held, Warnings: []string{}}
	s.Violations = map[scenarios.Rule]int{}
	s.Diagnoses = []scenarios.Diagnosis{}
	for _, given := range runs {
		s.LeftOut(given.NotRun)
		for _, run := range given.parts() {
			s.addRun(run)
		}
	}
	s.writeHeadline()
	return s
}

func (s *Summary) addRun(run *Summary) {
	s.Runs = append(s.Runs, run)
	s.Verdict = scenarios.Worst(s.Verdict, run.Verdict)
	s.Runtime = run.Runtime
	s.Trials += run.Trials
	s.Violated += run.Violated
	s.Inconclusive += run.Inconclusive
	s.NoHandler += run.NoHandler
	s.Starts.add(run.Starts)
	s.LateStarts.add(run.LateStarts)
	s.StartsAfterSentinel.add(run.StartsAfterSentinel)
	s.Ties.add(run.Ties)
	for rule, n := range run.Violations {
		s.Violations[rule] += n
	}
	s.Diagnoses = append(s.Diagnoses, run.Diagnoses...)
}

func (c *Count) add(more Count) {
	c.Trials += more.Trials
	c.Total += more.Total
}

// LeftOut notes that a suite ended before so many of its runs began. With any left
// out, it has not held.
func (s *Summary) LeftOut(runs int) {
	if runs <= 0 {
		return
	}
	s.NotRun += runs
	s.Verdict = scenarios.Worst(s.Verdict, scenarios.Inconclusive)
	s.writeHeadline()
}
