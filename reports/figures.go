package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// figures is a table of a report; its first row is the header. Apart from
// the names in a suite's first column, it holds none of the user's text.
type figures [][]string

// none stands in a cell that has no figure.
const none = "–"

func optional(ms *float64) string {
	if ms == nil {
		return none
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

// figureRow is one row of the table of a run. Its cell is empty for a side of which it
// says nothing.
type figureRow struct {
	label string
	cell  func(*Summary) string
}

func (s *Summary) figures() figures {
	if s.Kind == KindSuite {
		return s.matrix()
	}
	table := figures{{"", "result"}}
	if s.Kind == KindCompare {
		table = figures{{"", "before", "after"}}
	}
	for _, row := range slices.Concat(s.sizeRows(), s.windowRows(), s.countRows(), s.verdictRows()) {
		var cells []string
		for _, side := range s.sides() {
			cells = append(cells, cmp.Or(row.cell(side), none))
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != none }) {
			table = append(table, append([]string{row.label}, cells...))
		}
	}
	return table
}

func when(shown bool, text string) string {
	if shown {
		return text
	}
	return ""
}

func unlessZero(n int) string { return when(n > 0, fmt.Sprint(n)) }

func (s *Summary) sizeRows() []figureRow {
	trials := figureRow{"trials", func(x *Summary) string {
		inconclusive := fmt.Sprintf(" (%d inconclusive)", x.Inconclusive)
		return fmt.Sprint(x.Trials) + when(x.Inconclusive > 0, inconclusive)
	}}
	if s.Replay != nil {
		return []figureRow{
			trials,
			{"reproduced the case", func(x *Summary) string { return fmt.Sprint(x.Replay.Reproduced) }},
			{"broke otherwise", func(x *Summary) string { return unlessZero(x.Replay.BrokeOtherwise) }},
		}
	}
	if s.Points == nil {
		return []figureRow{trials}
	}
	return []figureRow{
		trials,
		{"points found", func(x *Summary) string {
			return fmt.Sprint(x.Points.Total) + when(x.Points.Lines > 0, fmt.Sprintf(" (%d at lines)", x.Points.Lines))
		}},
		{"points reached", func(x *Summary) string { return fmt.Sprint(x.Points.Reached) }},
		{"points violated", func(x *Summary) string { return fmt.Sprint(x.Points.Violated) }},
		{"points left", func(x *Summary) string { return unlessZero(x.Points.Left) }},
	}
}

func (s *Summary) windowRows() []figureRow {
	window := "window" + when(s.Window.Traced, " (traced)")
	return []figureRow{
		{window + " min", func(x *Summary) string { return optional(x.Window.Min) }},
		{window + " median", func(x *Summary) string { return medianWithInterval(x.Window) }},
		{window + " p95", func(x *Summary) string { return optional(x.Window.P95) }},
		{window + " p99", func(x *Summary) string { return optional(x.Window.P99) }},
		{window + " max", func(x *Summary) string { return optional(x.Window.Max) }},
		{"sentinel missing", func(x *Summary) string { return unlessZero(x.Window.Missing) }},
	}
}

func medianWithInterval(w Window) string {
	if w.MedianLow == nil || w.MedianHigh == nil {
		return median(w)
	}
	return fmt.Sprintf("%s (%.2f–%.2f)", median(w), *w.MedianLow, *w.MedianHigh)
}

func (s *Summary) countRows() []figureRow {
	rows := []figureRow{
		{"late starts", func(x *Summary) string {
			return when(x.Starts.Total > 0, x.LateStarts.String())
		}},
		{"starts after sentinel", func(x *Summary) string {
			return when(x.Starts.Total > 0 && x.Window.N > 0, x.StartsAfterSentinel.String())
		}},
		{"ties", func(x *Summary) string { return when(x.Ties.Total > 0, x.Ties.String()) }},
	}
	rows = slices.Concat(rows, s.latencyRows(), survivalRows())
	noHandler := func(x *Summary) string { return unlessZero(x.NoHandler) }
	endings := func(x *Summary) string { return when(len(x.Programs) == 0, commonestFirst(x.Endings)) }
	return append(rows, figureRow{"ended by", endings}, figureRow{"died with no handler", noHandler})
}

// verdictRows gives one row to all rules that held with the same figures, and none to a
// rule that nobody asked for and no trial tested.
func (s *Summary) verdictRows() (rows []figureRow) {
	heldRows := map[string]int{} // by their cells
	for i, r := range s.Rules {
		result := func(x *Summary) string {
			cell := x.Rules[i].describe(x.Kind == KindRun)
			if n := x.Rules[i].Of; s.Kind == KindCompare && n > 1 { // whose two columns leave less room
				return strings.Replace(cell, fmt.Sprintf("in %d of %d", n, n), fmt.Sprintf("in all %d", n), 1)
			}
			return cell
		}
		held, shown, cells := true, false, ""
		for _, x := range s.sides() {
			held = held && x.Rules[i].Broken == 0 && x.Rules[i].Tested > 0
			shown = shown || x.Rules[i].asked || x.Rules[i].Tested > 0
			cells += result(x) + "\n"
		}
		switch row, exists := heldRows[cells]; {
		case !shown:
		case held && exists:
			_, others, _ := strings.Cut(rows[row].label, " ")
			rows[row].label = fmt.Sprintf("rules %s, %s", others, r.Rule)
		default:
			heldRows[cells] = len(rows)
			rows = append(rows, figureRow{"rule " + string(r.Rule), result})
		}
	}
	return append(rows, figureRow{"verdict", func(x *Summary) string { return string(x.Verdict) }})
}

// commonestFirst words counts, as in "exit status 0 ×97, death by TERM ×3".
func commonestFirst[K cmp.Ordered](counts map[K]int) string {
	var parts []string
	for _, key := range byCount(counts) {
		parts = append(parts, fmt.Sprintf("%v ×%d", key, counts[key]))
	}
	return words.Some(parts)
}

func byCount[K cmp.Ordered](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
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
			row = append(row, none)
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
		lines = append(lines, fmt.Sprintf("overlap: %s, holding %s of trials",
			words.Figure(s.Overlap.Ms), percent(s.Overlap.Share)))
	}
	for _, t := range s.Tests {
		if t.P != nil {
			lines = append(lines, t.describe())
		} else if t.Method == byPoints {
			lines = append(lines, fmt.Sprintf("rule %s: broken at %s before, and at %d after", t.Rule,
				words.Count(len(s.Before.side.pointsBreaking(t.Rule)), "point"), len(s.After.side.pointsBreaking(t.Rule))))
		}
	}
	return lines
}

func (t Test) describe() string {
	what := "window"
	if t.Rule != "" {
		what = "rule " + string(t.Rule)
	}
	result := "no significant difference"
	switch {
	case t.spoilt:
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
