package reports

import (
	"slices"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

const notRun = "not-run"

// Suite sums up several runs; its verdict is the worst of theirs.
func Suite(runs ...*Summary) *Summary {
	s := &Summary{Format: summaryFormat, Kind: KindSuite, Verdict: scenarios.Held, Warnings: []string{}}
	s.NotCovered = []Gap{}
	s.Endings = map[string]int{}
	s.Violations = map[scenarios.Rule]int{}
	s.Diagnoses = []scenarios.Diagnosis{}
	for _, given := range runs {
		s.addNotRun(given)
		for _, run := range given.parts() {
			s.addRun(run)
		}
	}
	s.Tested = s.testedInSuite()
	s.writeHeadline()
	return s
}

// addNotRun takes over what a suite within this one left out.
func (s *Summary) addNotRun(given *Summary) {
	if given.NotRun > 0 {
		s.NotRun += given.NotRun
		s.Verdict = scenarios.Worst(s.Verdict, scenarios.Inconclusive)
		others := func(gap Gap) bool { return gap.Code != notRun }
		s.NotCovered = append(s.NotCovered, slices.DeleteFunc(slices.Clone(given.NotCovered), others)...)
	}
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
	for ending, n := range run.Endings {
		s.Endings[ending] += n
	}
	for _, gap := range run.NotCovered {
		s.NotCovered = append(s.NotCovered, gap.of(run.Name))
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
	if runs > 0 {
		s.leaveOut(runs, "the suite ended before "+words.Count(runs, "more run"))
	}
}

// NeverRan is [Summary.LeftOut] for runs whose names are known.
func (s *Summary) NeverRan(names ...string) {
	for _, name := range names {
		s.leaveOut(1, name+": it was not run")
	}
}

func (s *Summary) leaveOut(runs int, message string) {
	s.NotRun += runs
	s.NotCovered = append(s.NotCovered, Gap{Code: notRun, Message: message, Shortfall: true})
	s.Verdict = scenarios.Worst(s.Verdict, scenarios.Inconclusive)
	s.writeHeadline()
}
