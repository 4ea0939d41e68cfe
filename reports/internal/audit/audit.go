// Package audit sums up the runs of an audit. It judges no trial: it tells each fault that those runs have once,
// under the check that it belongs to, and says what came of the other checks.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// step is one with its run, if it made one.
type step struct {
	store.Step
	run *summary.Summary
}

type audit struct {
	store.Audit
	steps []step
}

// SumUp takes the summary of each run by its folder. The audit need not have ended.
func SumUp(record store.Audit, dir string, runs map[string]*summary.Summary) *summary.Summary {
	a := audit{Audit: record}
	var made []*summary.Summary
	for _, planned := range record.Steps {
		a.steps = append(a.steps, step{planned, runs[planned.Folder]})
		if run := runs[planned.Folder]; run != nil {
			made = append(made, run)
		}
	}
	s := summary.Suite(made...)
	s.Kind, s.Name, s.Dirs, s.Tested = store.AuditOfRuns, record.Name, []string{dir}, a.tested()
	s.Exhibits.Repeat = []string{record.Command}
	s.Checks = a.findings()
	s.Checks = append(s.Checks, a.otherChecks(s.Checks)...)
	s.Violations, s.NotCovered, s.Diagnoses = map[scenarios.Rule]int{}, scopeOf(made), []scenarios.Diagnosis{}
	for _, c := range s.Checks {
		if c.Verdict == summary.CheckViolated {
			s.Violations[c.Fault.Rule]++
		}
	}
	for _, run := range made {
		s.Warnings = append(s.Warnings, run.Run.Warnings...)
	}
	// That a step was cut short is said of its check.
	s.Warnings = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Warnings))), func(w string) bool {
		return strings.HasPrefix(w, "The run ended early") || strings.HasPrefix(w, "The budget")
	})
	s.Verdict, s.Headline = a.conclude(s.Checks)
	return s
}

func (a audit) tested() string {
	text := a.Name + layout.If(len(a.Programs) > 0, ": "+strings.Join(a.Programs, ", ")) + "."
	return words.OneLine(text + layout.If(len(a.Load) > 0, " Load: "+strings.Join(a.Load, ", ")+"."))
}

// scopeOf lists, once each, what the file asks for and no trial does.
func scopeOf(runs []*summary.Summary) []gap.Gap {
	gaps := []gap.Gap{}
	for _, run := range runs {
		for _, g := range run.NotCovered {
			if (g.Code == gap.NotHonoured || g.Code == gap.StandIn) && !slices.Contains(gaps, g) {
				gaps = append(gaps, g)
			}
		}
	}
	return gaps
}

func (a audit) conclude(checks []summary.Check) (scenarios.Verdict, string) {
	counts := map[summary.CheckVerdict]int{}
	var faulty, open []string
	for _, c := range checks {
		counts[c.Verdict]++
		if c.Verdict == summary.CheckViolated && !slices.Contains(faulty, string(c.Name)) {
			faulty = append(faulty, string(c.Name))
		} else if c.Verdict == summary.CheckInconclusive && !c.IsExtra {
			open = append(open, string(c.Name))
		}
	}
	verdict, clauses := scenarios.Held, []string{words.Count(counts[summary.CheckHeld], "check") + " passed"}
	if len(open) > 0 {
		verdict, clauses = scenarios.Inconclusive, append([]string{"there is no answer for " + words.All(open)}, clauses...)
	}
	if len(a.steps) > 0 && a.steps[0].run != nil && a.steps[0].failureAlone() != "" {
		clauses = []string{"the program fails even with no signal, so its shutdown was not tested"}
	}
	if len(faulty) > 0 {
		verdict = scenarios.Violated
		clauses = append([]string{words.Count(counts[summary.CheckViolated], "fault") + ", in " + words.All(faulty)}, clauses...)
	}
	if n := counts[summary.CheckAdvice]; n > 0 {
		clauses = append(clauses, words.Count(n, "piece")+" of advice"+layout.If(a.Strict, ", which --strict counts"))
		verdict = cmp.Or(scenarios.Verdict(layout.If(a.Strict, string(scenarios.Violated))), verdict)
	}
	return verdict, fmt.Sprintf("%s: %s", verdict, strings.Join(clauses, "; "))
}
