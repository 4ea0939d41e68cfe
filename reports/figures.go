package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// figures is the one table of a report; its first row is the header. Apart from
// the names in a suite's first column, it holds none of the user's text.
type figures [][]string

func optional(ms *float64) string {
	if ms == nil {
		return "–"
	}
	return words.Figure(*ms)
}

func median(w Window) string {
	if w.Median == nil && w.Missing > 0 {
		return "missing"
	}
	return optional(w.Median)
}

func (c Count) String() string {
	if c.Total == 0 {
		return "0"
	}
	return fmt.Sprintf("%d in %s", c.Total, words.Count(c.Trials, "trial"))
}

func (s *Summary) figures() figures {
	if s.Kind == KindSuite {
		return s.matrix()
	}
	sides := s.sides()
	table := figures{{"", "result"}}
	if len(sides) == 2 {
		table = figures{{"", "before", "after"}}
	}
	// A row is left out if it says nothing of any side.
	add := func(label string, cell func(*Summary) string) {
		row := []string{label}
		for _, side := range sides {
			row = append(row, cmp.Or(cell(side), "–"))
		}
		if slices.ContainsFunc(row[1:], func(text string) bool { return text != "–" }) {
			table = append(table, row)
		}
	}
	when := func(shown bool, text string) string {
		if shown {
			return text
		}
		return ""
	}
	scenario := sides[0].side.Scenario
	add("trials", func(x *Summary) string {
		return fmt.Sprint(x.Trials) + when(x.Inconclusive > 0, fmt.Sprintf(" (%d inconclusive)", x.Inconclusive))
	})
	if s.Points != nil {
		add("points found", func(x *Summary) string { return fmt.Sprint(x.Points.Total) })
		add("points reached", func(x *Summary) string { return fmt.Sprint(x.Points.Reached) })
		add("points violated", func(x *Summary) string { return fmt.Sprint(x.Points.Violated) })
		add("points left", func(x *Summary) string { return when(x.Points.Left > 0, fmt.Sprint(x.Points.Left)) })
	}
	window := "window" + when(s.Window.Traced, " (traced)")
	add(window+" min", func(x *Summary) string { return optional(x.Window.Min) })
	add(window+" median", func(x *Summary) string {
		w := x.Window
		if w.MedianLow == nil || w.MedianHigh == nil {
			return median(w)
		}
		return fmt.Sprintf("%s (%.2f–%.2f)", median(w), *w.MedianLow, *w.MedianHigh)
	})
	add(window+" p95", func(x *Summary) string { return optional(x.Window.P95) })
	add(window+" p99", func(x *Summary) string { return optional(x.Window.P99) })
	add(window+" max", func(x *Summary) string { return optional(x.Window.Max) })
	add("sentinel missing", func(x *Summary) string { return when(x.Window.Missing > 0, fmt.Sprint(x.Window.Missing)) })
	add("late starts", func(x *Summary) string { return when(x.Starts.Total > 0, x.LateStarts.String()) })
	add("starts after sentinel", func(x *Summary) string {
		return when(x.Starts.Total > 0 && x.Window.N > 0, x.StartsAfterSentinel.String())
	})
	add("ties", func(x *Summary) string { return when(x.Ties.Total > 0, x.Ties.String()) })
	if scenario.Load.HTTP != "" {
		add("requests in flight", func(x *Summary) string { return answers(x.Requests.InFlight) })
		add("requests after signal", func(x *Summary) string { return answers(x.Requests.Later) })
	}
	add("died with no handler", func(x *Summary) string { return when(x.NoHandler > 0, fmt.Sprint(x.NoHandler)) })
	for i, r := range s.Rules {
		add("rule "+string(r.Rule), func(x *Summary) string { return x.Rules[i].describe(x.Kind == KindRun) })
	}
	add("verdict", func(x *Summary) string { return string(x.Verdict) })
	return table
}

func answers(counts map[probes.Answer]int) string {
	var parts []string
	for _, answer := range []probes.Answer{probes.Served, probes.Errored, probes.Refused, probes.Reset} {
		if n := counts[answer]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, answer))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func (r RuleResult) describe(sampled bool) string {
	switch {
	case r.notApplicable:
		return "not applicable"
	case r.Tested == 0:
		return "not tested"
	case r.Broken == 0 && sampled:
		return fmt.Sprintf("0 of %d: below %s", r.Of, percent(r.High))
	case r.Broken == 0:
		return fmt.Sprintf("0 of %d", r.Of)
	case sampled:
		return fmt.Sprintf("broken in %d of %d (%.1f–%s)", r.Broken, r.Of, 100*r.Low, percent(r.High))
	default:
		return fmt.Sprintf("broken in %d of %d", r.Broken, r.Of)
	}
}

// matrix has a row for each run of a suite, and a column for each rule.
func (s *Summary) matrix() figures {
	var rules []scenarios.Rule
	for _, run := range s.Runs {
		for _, r := range run.Rules {
			if !slices.Contains(rules, r.Rule) {
				rules = append(rules, r.Rule)
			}
		}
	}
	const mostColumns = 5
	if len(rules) > mostColumns {
		rules = slices.DeleteFunc(rules, func(rule scenarios.Rule) bool { return s.Violations[rule] == 0 })
	}
	table := figures{{"run", "verdict", "trials", "median window"}}
	for _, rule := range rules {
		table[0] = append(table[0], string(rule))
	}
	for _, run := range s.Runs {
		verdict := string(run.Verdict)
		if run.Kind == KindCompare {
			verdict += ", " + string(run.Change)
		}
		row := []string{words.OneLine(run.Name), verdict, fmt.Sprint(run.Trials), median(run.Window)}
		for _, rule := range rules {
			row = append(row, "–")
			if i := slices.IndexFunc(run.Rules, func(r RuleResult) bool { return r.Rule == rule }); i >= 0 {
				row[len(row)-1] = run.Rules[i].describe(false)
			}
		}
		table = append(table, row)
	}
	return table
}

// comparison words the overlap and the tests.
func (s *Summary) comparison() (lines []string) {
	if s.Kind != KindCompare {
		return nil
	}
	if s.Before.Window.N > 0 && s.After.Window.N > 0 {
		lines = append(lines, fmt.Sprintf("overlap: %s, holding %s of trials", words.Figure(s.Overlap.Ms), percent(s.Overlap.Share)))
	}
	for _, t := range s.Tests {
		if t.P == nil {
			continue
		}
		what := "rule " + string(t.Rule)
		result := "no significant difference"
		if t.Rule == "" {
			what = "window"
		}
		if t.Significant {
			result = map[bool]string{true: "better", false: "worse"}[t.Better]
		}
		p := fmt.Sprintf("p = %.2g", *t.P)
		if *t.P < 1e-4 {
			p = "p < 0.0001"
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s, %s)", what, result, t.Method, p))
	}
	return lines
}
