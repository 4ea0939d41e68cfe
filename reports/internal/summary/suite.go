package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Suite sums up several runs; its verdict is the worst of theirs.
func Suite(runs ...*Summary) *Summary {
	s := &Summary{Format: Version, Kind: store.SuiteOfRuns, Verdict: scenarios.Held, NotCovered: []gap.Gap{}, Warnings: []string{}}
	s.Endings = map[string]int{}
	s.Violations = map[scenarios.Rule]int{}
	s.Diagnoses = []scenarios.Diagnosis{}
	for _, given := range runs {
		for _, g := range given.NotCovered {
			if g.Code == gap.NotRun { // by a suite within this one
				s.leaveOut(g)
			}
		}
		for _, run := range Runs(given) {
			s.addRun(run)
		}
	}
	s.Tested = s.testedInSuite()
	s.writeSuiteHeadline()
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
	s.Starts = s.Starts.Plus(run.Starts)
	s.LateStarts = s.LateStarts.Plus(run.LateStarts)
	s.StartsAfterSentinel = s.StartsAfterSentinel.Plus(run.StartsAfterSentinel)
	s.Ties = s.Ties.Plus(run.Ties)
	for rule, n := range run.Violations {
		s.Violations[rule] += n
	}
	for ending, n := range run.Endings {
		s.Endings[ending] += n
	}
	for _, g := range run.NotCovered {
		s.NotCovered = append(s.NotCovered, g.Of(run.Name))
	}
	s.Diagnoses = append(s.Diagnoses, run.Diagnoses...)
}

// NeverRan notes that a suite ended before these runs began. With any left out, it has not held.
func (s *Summary) NeverRan(names ...string) {
	for _, name := range names {
		s.leaveOut(gap.Gap{Code: gap.NotRun, Message: name + ": it was not run", Shortfall: true})
		s.writeSuiteHeadline()
	}
}

func (s *Summary) leaveOut(run gap.Gap) {
	s.NotRun++
	s.NotCovered = append(s.NotCovered, run)
	s.Verdict = scenarios.Worst(s.Verdict, scenarios.Inconclusive)
}

func (s *Summary) writeSuiteHeadline() {
	verdicts := map[scenarios.Verdict]int{}
	for _, run := range s.Runs {
		verdicts[run.Verdict]++
	}
	s.Headline = fmt.Sprintf("%s: of %s", s.Verdict, words.Count(len(s.Runs), "run"))
	for _, verdict := range []scenarios.Verdict{scenarios.Held, scenarios.Violated, scenarios.Inconclusive} {
		if n := verdicts[verdict]; n > 0 {
			s.Headline += fmt.Sprintf(", %d %s", n, verdict)
		}
	}
	if s.NotRun > 0 {
		s.Headline += fmt.Sprintf("; %d more %s not run", s.NotRun, words.Were(s.NotRun))
	}
}

// testedInSuite sums up the runs, each of which has its own sentence too.
func (s *Summary) testedInSuite() string {
	var stoppers, rules []string
	loaded := 0
	for _, run := range s.Runs {
		for _, r := range run.Rules {
			if r.Tested > 0 {
				rules = append(rules, string(r.Rule))
			}
		}
		if run.Exhibits.Stopper != "" {
			stoppers = append(stoppers, run.Exhibits.Stopper)
		}
		if run.Exhibits.Loaded {
			loaded++
		}
	}
	load := "with no load"
	if loaded > 0 {
		load = fmt.Sprintf("%d of them under load", loaded)
	}
	return fmt.Sprintf("%s in %s, %s. Stopped by: %s. Rules: %s.",
		words.Count(s.Trials, "trial"), words.Count(len(s.Runs), "run"), load, distinct(stoppers), distinct(rules))
}

func distinct(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
