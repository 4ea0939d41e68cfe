package reports

import (
	"math"
	"slices"

	"github.com/racewindow/racewindow/reports/internal/stats"
	"github.com/racewindow/racewindow/scenarios"
)

// Change is what a comparison shows.
type Change string

// The changes. The first that applies is the one reported.
const (
	Fixed     Change = "fixed"     // before broke a rule other than window, significantly; after held
	Regressed Change = "regressed" // after breaks a rule more often, or its window is longer
	Narrowed  Change = "narrowed"  // fewer violations, far fewer violated points, or a shorter window
	Unchanged Change = "unchanged" // after is violated
	Clean     Change = "clean"     // both held
	Unproven  Change = "unproven"  // too few violations to tell, a side is inconclusive, or they were not tested alike
)

// Overlap is the range of windows that both sides cover, and the share of trials inside it.
type Overlap struct {
	Ms    float64 `json:"ms"`
	Share float64 `json:"share"`
}

// Test is one of a comparison's tests: of a rule's rate or, with no rule, of the windows.
type Test struct {
	Rule        scenarios.Rule `json:"rule,omitempty"`
	Method      string         `json:"method"`
	P           *float64       `json:"p,omitempty"` // nil between sweeps
	Significant bool           `json:"significant"` // with all tests held together to 5%
	Better      bool           `json:"better"`      // after is, if the difference is real

	spoilt bool // the sides were not tested alike
}

// leastShift is how far apart, as a share of the shorter, two medians must be to matter.
const leastShift = 0.1

func compare(before, after *Summary) *Summary {
	s := &Summary{
		Format:     summaryFormat,
		Kind:       KindCompare,
		Verdict:    after.Verdict,
		Runtime:    after.Runtime,
		NotCovered: gapsOfBoth(before, after),
		Tally:      after.Tally,
		Before:     before,
		After:      after,
		Warnings:   append([]string{}, slices.Concat(before.Warnings, after.Warnings)...),
	}
	s.Tested = s.tested(plainQuote)
	length, share := stats.Overlap(before.side.windows, after.side.windows)
	s.Overlap = &Overlap{Ms: rounded(length), Share: share}
	if after.side.sampled() {
		s.Tests = testRates(before, after)
	} else {
		s.Tests = testFindings(before, after)
	}
	s.noteImbalances()
	s.Change = s.decide()
	looksFixed := before.Verdict == scenarios.Violated && after.Verdict == scenarios.Held
	if s.Change == Unproven && looksFixed && after.side.sampled() && len(s.imbalances) == 0 {
		s.TrialsToSettle = trialsToSettle(before, len(s.Tests))
	}
	return s
}

// noteImbalances takes away the significance of what they may have caused.
func (s *Summary) noteImbalances() {
	s.imbalances = imbalances(s.Before, s.After)
	for _, found := range s.imbalances {
		s.NotCovered = append(s.NotCovered, found.Gap)
		for i, test := range s.Tests {
			// To test a rule less often does not make it break.
			if found.spoils(test.Rule) && (test.Better || found.Code != lessTested) {
				s.Tests[i].Significant = false
				s.Tests[i].spoilt = true
			}
		}
	}
}

// trialsToSettle is how many trials a side would show a fix of before's commonest violation.
func trialsToSettle(before *Summary, tests int) int {
	worst := slices.MaxFunc(before.Rules, func(a, b RuleResult) int { return a.Broken - b.Broken })
	rate := float64(worst.Broken) / float64(worst.Of)
	return max(stats.TrialsToSettle(rate, tests), before.Trials+1)
}

func testRates(before, after *Summary) (tests []Test) {
	var p []float64
	// A rule that neither side broke cannot differ, and would only cost the others power.
	for i, b := range before.Rules {
		if a := after.Rules[i]; b.Broken+a.Broken > 0 && b.Of > 0 && a.Of > 0 {
			rarer := a.Broken*b.Of < b.Broken*a.Of
			tests = append(tests, Test{Rule: b.Rule, Method: "Fisher's exact test", Better: rarer})
			p = append(p, stats.Fisher(b.Broken, b.Of, a.Broken, a.Of))
		}
	}
	shifted := false
	if b, a := before.side.windows, after.side.windows; len(b) > 0 && len(a) > 0 {
		medianB, _, _ := stats.Median(b)
		medianA, _, _ := stats.Median(a)
		shifted = math.Abs(medianA-medianB) >= leastShift*min(medianA, medianB)
		tests = append(tests, Test{Method: "Mann-Whitney U", Better: medianA < medianB})
		p = append(p, stats.MannWhitney(b, a))
	}
	for i, significant := range stats.Holm(p) {
		tests[i].P = &p[i]
		tests[i].Significant = significant && (tests[i].Rule != "" || shifted)
	}
	return tests
}

func testFindings(before, after *Summary) (tests []Test) {
	found := func(s *Summary, rule scenarios.Rule) bool {
		return slices.ContainsFunc(s.Findings, func(f Finding) bool {
			return f.Rule == rule && f.reliable()
		})
	}
	// A side that was not swept to its end shows nothing by lacking a finding.
	free := func(s *Summary, rule scenarios.Rule) bool {
		return s.Violations[rule] == 0 && len(s.Doubts) == 0
	}
	for _, r := range before.Rules {
		switch b, a := found(before, r.Rule), found(after, r.Rule); {
		case b && breaksAtFarFewer(after, before, r.Rule):
			tests = append(tests, Test{Rule: r.Rule, Method: byPoints, Better: true, Significant: true})
		case a && breaksAtFarFewer(before, after, r.Rule):
			tests = append(tests, Test{Rule: r.Rule, Method: byPoints, Significant: true})
		case b || a:
			tests = append(tests, Test{
				Rule:        r.Rule,
				Method:      "replay",
				Better:      !a,
				Significant: b && free(after, r.Rule) || a && free(before, r.Rule),
			})
		}
	}
	return tests
}

func (s *Summary) decide() Change {
	shows := func(what func(Test) bool) bool {
		return slices.ContainsFunc(s.Tests, func(t Test) bool { return t.Significant && what(t) })
	}
	lessHarm := func(t Test) bool {
		rule := s.After.side.Model.Rule(t.Rule)
		return t.Better && t.Rule != "" && !rule.MeasuresRace
	}
	before := s.Before.Verdict
	after := s.After.Verdict
	unlike := slices.ContainsFunc(s.imbalances, func(i imbalance) bool { return i.general })
	switch {
	case after == scenarios.Held && shows(lessHarm) && !unlike:
		return Fixed
	case shows(func(t Test) bool { return !t.Better }):
		return Regressed
	case unlike && after != scenarios.Violated:
		return Unproven
	case shows(func(t Test) bool { return t.Better }) && after != scenarios.Inconclusive:
		return Narrowed
	case after == scenarios.Violated:
		return Unchanged
	case before == scenarios.Held && after == scenarios.Held:
		return Clean
	default:
		return Unproven
	}
}
