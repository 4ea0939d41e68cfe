package analysis

import (
	"math"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
)

// Comparison is what two sides show, beside each other.
type Comparison struct {
	Change  store.Change
	Verdict scenarios.Verdict // that of after, unless an imbalance has left the change unproven
	Overlap Overlap
	Tests   []Test
	// TrialsToSettle is how many trials a side would prove what looks like a fix, and is unproven.
	TrialsToSettle int
	Gaps           []gap.Gap // of both sides, and of their imbalances
	Imbalance      string    // the first way in which they were not tested alike, with none of the user's text
}

// Overlap is the range of windows that both sides cover, and the share of trials inside it.
type Overlap struct {
	Ms    float64 `json:"ms"`
	Share float64 `json:"share"`
}

// Test is one of a comparison's tests: of a rule's rate or, with no rule, of the windows.
type Test struct {
	Rule        scenarios.Rule `json:"rule,omitempty"`
	Method      string         `json:"method"`
	P           *float64       `json:"p,omitempty"`      // nil between sweeps
	Significant bool           `json:"significant"`      // at 5% for all tests together
	Better      bool           `json:"better"`           // after is, if the difference is real
	Spoilt      bool           `json:"spoilt,omitempty"` // the sides were not tested alike
	// Points is how many broke the rule before and after, if that is what was compared.
	Points []int `json:"points,omitempty"`
}

// leastShift is how far apart, as a share of the shorter, two medians must be to matter.
const leastShift = 0.1

// Compare decides what has changed.
func Compare(before, after *Side) Comparison {
	length, share := stats.Overlap(before.Windows, after.Windows)
	c := Comparison{Overlap: Overlap{Ms: rounded(length), Share: share}, Gaps: gapsOfBoth(before.Gaps, after.Gaps)}
	if after.Sweep == nil {
		c.Tests = testRates(before, after)
	} else {
		c.Tests = testFindings(before, after)
	}
	unlike := false
	for _, found := range imbalances(before, after) {
		c.note(found)
		unlike = unlike || found.general
	}
	c.Change = c.decide(before, after, unlike)
	c.Verdict = after.Verdict
	for i, g := range c.Gaps {
		if c.Change == store.Unproven && g.Code.Weight(after.Model.Format1) == gap.IfUnproven {
			c.Gaps[i].Shortfall = true
			c.Verdict = scenarios.Worst(c.Verdict, scenarios.Inconclusive)
		}
	}
	looksFixed := before.Verdict == scenarios.Violated && after.Verdict == scenarios.Held
	if c.Change == store.Unproven && looksFixed && after.Sweep == nil && c.Imbalance == "" {
		worst := slices.MaxFunc(before.Rules, func(a, b RuleResult) int { return a.Broken - b.Broken })
		rate := float64(worst.Broken) / float64(worst.Of)
		c.TrialsToSettle = max(stats.TrialsToSettle(rate, len(c.Tests)), before.Trials+1)
	}
	return c
}

func testRates(before, after *Side) (tests []Test) {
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
	if b, a := before.Windows, after.Windows; len(b) > 0 && len(a) > 0 {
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

func (c *Comparison) decide(before, after *Side, unlike bool) store.Change {
	shows := func(what func(Test) bool) bool {
		return slices.ContainsFunc(c.Tests, func(t Test) bool { return t.Significant && what(t) })
	}
	lessHarm := func(t Test) bool { return t.Better && t.Rule != "" && !after.Model.Rule(t.Rule).MeasuresRace }
	switch {
	case after.Verdict == scenarios.Held && shows(lessHarm) && !unlike:
		return store.Fixed
	case shows(func(t Test) bool { return !t.Better }):
		return store.Regressed
	case unlike && after.Verdict != scenarios.Violated:
		return store.Unproven
	case shows(func(t Test) bool { return t.Better }) && after.Verdict != scenarios.Inconclusive && !breaksAnew(before, after):
		return store.Narrowed
	case after.Verdict == scenarios.Violated:
		return store.Unchanged
	case before.Verdict == scenarios.Held && after.Verdict == scenarios.Held:
		return store.Clean
	default:
		return store.Unproven
	}
}

// breaksAnew reports whether after broke a rule that before could not test, so that one fault may
// only have taken the place of another.
func breaksAnew(before, after *Side) bool {
	for i, a := range after.Rules {
		if a.Broken > 0 && before.Rules[i].Tested == 0 && !after.Model.Format1 {
			return true
		}
	}
	return false
}

// gapsOfBoth lists once what both sides have. Only those of after decide the verdict.
func gapsOfBoth(before, after []gap.Gap) []gap.Gap {
	gaps := []gap.Gap{}
	for _, g := range after {
		if !slices.Contains(before, g) {
			g = g.Of("after")
		}
		gaps = append(gaps, g)
	}
	for _, g := range before {
		if !slices.Contains(after, g) {
			g.Shortfall = false
			gaps = append(gaps, g.Of("before"))
		}
	}
	return gaps
}
