package layout

import (
	"fmt"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

// Comparison words the overlap and the tests.
func Comparison(s *summary.Summary) (lines []string) {
	if s.Kind != store.Comparison {
		return nil
	}
	if s.Before.Window.N > 0 && s.After.Window.N > 0 && s.Overlap != nil {
		lines = append(lines, fmt.Sprintf("overlap: %s, holding %s of trials",
			words.Figure(s.Overlap.Ms), Percent(s.Overlap.Share)))
	}
	for _, t := range s.Tests {
		if t.P != nil {
			lines = append(lines, describeTest(t))
		} else if len(t.Points) == 2 {
			lines = append(lines, fmt.Sprintf("rule %s: broken at %s before, and at %d after", t.Rule,
				words.Count(t.Points[0], "point"), t.Points[1]))
		}
	}
	return lines
}

func describeTest(t analysis.Test) string {
	what := "window"
	if t.Rule != "" {
		what = "rule " + string(t.Rule)
	}
	result := "no significant difference"
	switch {
	case t.Spoilt:
		result = "not counted, as the sides were not tested alike"
	case t.Significant && t.Better:
		result = "better"
	case t.Significant:
		result = "worse"
	}
	p := fmt.Sprintf("p = %.2g", *t.P)
	if *t.P < 1e-4 {
		p = "p < 0.0001"
	}
	return fmt.Sprintf("%s: %s (%s, %s)", what, result, t.Method, p)
}
