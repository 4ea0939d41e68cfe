package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

// Table is a table of a report; its first row is the header. Apart from
// the names in a suite's first column, it holds none of the user's text.
type Table [][]string

// figureRow is one row of the table of a run. Its cell is empty for a side of which it
// says nothing.
type figureRow struct {
	label string
	cell  func(*summary.Summary) string
}

// Figures returns the main table.
func Figures(s *summary.Summary) Table {
	if summary.HasRuns(s) {
		return matrix(s)
	}
	return tableOf(s, slices.Concat(sizeRows(s), windowRows(s), countRows(s), verdictRows(s)))
}

// Windows returns the part of the main table that is on the window and the starts in it, or nil if there is no window.
func Windows(s *summary.Summary) Table {
	hasWindow := func(x *summary.Summary) bool { return x.Window.N > 0 && x.Points == nil }
	if summary.HasRuns(s) || !slices.ContainsFunc(summary.Sides(s), hasWindow) {
		return nil
	}
	rows := slices.DeleteFunc(windowRows(s), func(row figureRow) bool { return strings.Contains(row.label, " p9") })
	return tableOf(s, slices.Concat(sizeRows(s), rows, countRows(s)[:2]))
}

func tableOf(s *summary.Summary, rows []figureRow) Table {
	table := Table{{"", "result"}}
	if s.Kind == store.Comparison {
		table = Table{{"", "before", "after"}}
	}
	for _, row := range rows {
		var cells []string
		for _, side := range summary.Sides(s) {
			cells = append(cells, cmp.Or(row.cell(side), none))
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != none }) {
			table = append(table, append([]string{row.label}, cells...))
		}
	}
	return table
}

func sizeRows(s *summary.Summary) []figureRow {
	trials := figureRow{"trials", func(x *summary.Summary) string {
		inconclusive := fmt.Sprintf(" (%d inconclusive)", x.Inconclusive)
		return fmt.Sprint(x.Trials) + If(x.Inconclusive > 0, inconclusive)
	}}
	if s.Replay != nil {
		return []figureRow{
			trials,
			{"reproduced the case", func(x *summary.Summary) string { return fmt.Sprint(x.Replay.Reproduced) }},
			{"broke otherwise", func(x *summary.Summary) string { return unlessZero(x.Replay.BrokeOtherwise) }},
		}
	}
	if s.Points == nil {
		return []figureRow{trials}
	}
	return []figureRow{
		trials,
		{"points found", func(x *summary.Summary) string {
			return fmt.Sprint(x.Points.Total) + If(x.Points.Lines > 0, fmt.Sprintf(" (%d at lines)", x.Points.Lines))
		}},
		{"points reached", func(x *summary.Summary) string { return fmt.Sprint(x.Points.Reached) }},
		{"points violated", func(x *summary.Summary) string { return fmt.Sprint(x.Points.Violated) }},
		{"points left", func(x *summary.Summary) string { return unlessZero(x.Points.Left) }},
	}
}

func windowRows(s *summary.Summary) []figureRow {
	window := "window" + If(s.Window.Traced, " (traced)")
	return []figureRow{
		{window + " min", func(x *summary.Summary) string { return Optional(x.Window.Min) }},
		{window + " median", func(x *summary.Summary) string { return medianWithInterval(x.Window) }},
		{window + " p95", func(x *summary.Summary) string { return Optional(x.Window.P95) }},
		{window + " p99", func(x *summary.Summary) string { return Optional(x.Window.P99) }},
		{window + " max", func(x *summary.Summary) string { return Optional(x.Window.Max) }},
		{"sentinel missing", func(x *summary.Summary) string { return unlessZero(x.Window.Missing) }},
	}
}

func medianWithInterval(w analysis.Window) string {
	if w.MedianLow == nil || w.MedianHigh == nil {
		return Median(w)
	}
	return fmt.Sprintf("%s (%.2f–%.2f)", Median(w), *w.MedianLow, *w.MedianHigh)
}

func countRows(s *summary.Summary) []figureRow {
	rows := []figureRow{
		{"late starts", func(x *summary.Summary) string {
			return If(x.Starts.Total > 0, x.LateStarts.String())
		}},
		{"starts after sentinel", func(x *summary.Summary) string {
			return If(x.Starts.Total > 0 && x.Window.N > 0, x.StartsAfterSentinel.String())
		}},
		{"ties", func(x *summary.Summary) string { return If(x.Ties.Total > 0, x.Ties.String()) }},
	}
	rows = slices.Concat(rows, latencyRows(s), deployRows(), survivalRows())
	noHandler := func(x *summary.Summary) string { return unlessZero(x.NoHandler) }
	endings := func(x *summary.Summary) string { return If(len(x.Programs) == 0, CommonestFirst(x.Endings)) }
	return append(rows, figureRow{"ended by", endings}, figureRow{"died with no handler", noHandler})
}

func deployRows() []figureRow {
	deploy := func(x *summary.Summary) *analysis.Deploy { return cmp.Or(x.Deploy, &analysis.Deploy{}) }
	return []figureRow{
		{"deploy took", func(x *summary.Summary) string { return medianAndMax(deploy(x).TookMedian, deploy(x).TookMax) }},
		{"downtime", func(x *summary.Summary) string { return medianAndMax(deploy(x).DowntimeMedian, deploy(x).DowntimeMax) }},
		{"stands a lag of", func(x *summary.Summary) string { return Optional(deploy(x).StandsLag) }},
	}
}

func medianAndMax(median, longest *float64) string {
	switch {
	case median == nil:
		return ""
	case *longest == 0:
		return "none"
	case *median == *longest:
		return Optional(longest)
	case *median == 0:
		return "in some trials, of up to " + Optional(longest)
	}
	return fmt.Sprintf("median %s, max %s", Optional(median), Optional(longest))
}

func survivalRows() []figureRow {
	work := func(x *summary.Summary) *analysis.Work { return cmp.Or(x.Work, &analysis.Work{}) }
	return []figureRow{
		{"run time, undisturbed", func(x *summary.Summary) string {
			return If(x.Exhibits.RunTime > 0, words.Figure(words.Milliseconds(x.Exhibits.RunTime)))
		}},
		{"second life recovered", func(x *summary.Summary) string {
			r := cmp.Or(x.Restarts, &analysis.Restarts{})
			return If(r.Trials > 0, fmt.Sprintf("%d of %d", r.Recovered, r.Trials)) + If(r.Median != nil, ", median "+Optional(r.Median))
		}},
		{"ids accepted", func(x *summary.Summary) string { return unlessZero(work(x).Accepted) }},
		{"ids lost", func(x *summary.Summary) string { return If(work(x).Accepted > 0, work(x).Lost.String()) }},
		{"ids doubled", func(x *summary.Summary) string { return If(work(x).Kept > 0, work(x).Doubled.String()) }},
	}
}

// verdictRows gives one row to all rules that held with the same figures, and none to a
// rule that nobody asked for and no trial tested.
func verdictRows(s *summary.Summary) (rows []figureRow) {
	heldRows := map[string]int{} // by their cells
	for i, r := range s.Rules {
		result := func(x *summary.Summary) string {
			cell := Rate(x.Rules[i], x.Kind == store.Timed)
			if n := x.Rules[i].Of; s.Kind == store.Comparison && n > 1 { // whose two columns leave less room
				return strings.Replace(cell, fmt.Sprintf("in %d of %d", n, n), fmt.Sprintf("in all %d", n), 1)
			}
			return cell
		}
		held, shown, cells := true, false, ""
		for _, x := range summary.Sides(s) {
			held = held && x.Rules[i].Broken == 0 && x.Rules[i].Tested > 0
			shown = shown || x.Rules[i].Asked || x.Rules[i].Tested > 0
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
	return append(rows, figureRow{"verdict", func(x *summary.Summary) string { return string(x.Verdict) }})
}

// Rate words how often a rule was broken, with its bounds if the trials are a sample.
func Rate(r analysis.RuleResult, sampled bool) string {
	switch {
	case r.NotApplicable:
		return "not applicable"
	case r.Tested == 0:
		return "not tested"
	case r.Broken == 0 && sampled:
		return fmt.Sprintf("0 of %d: below %s", r.Of, Percent(r.High))
	case r.Broken == 0:
		return fmt.Sprintf("0 of %d", r.Of)
	case sampled:
		return fmt.Sprintf("broken in %d of %d (%.1f–%s)", r.Broken, r.Of, 100*r.Low, Percent(r.High))
	default:
		return fmt.Sprintf("broken in %d of %d", r.Broken, r.Of)
	}
}

// matrix has a row for each run of a suite, and a column for each rule.
func matrix(s *summary.Summary) Table {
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
	table := Table{{"run", "verdict", "trials", "median window"}}
	for _, rule := range rules {
		table[0] = append(table[0], string(rule))
	}
	for _, run := range s.Runs {
		verdict := string(run.Verdict)
		if run.Kind == store.Comparison {
			verdict += ", " + string(run.Change)
		}
		row := []string{words.OneLine(run.Name), verdict, fmt.Sprint(run.Trials), Median(run.Window)}
		for _, rule := range rules {
			row = append(row, none)
			if i := slices.IndexFunc(run.Rules, func(r analysis.RuleResult) bool { return r.Rule == rule }); i >= 0 {
				row[len(row)-1] = Rate(run.Rules[i], false)
			}
		}
		table = append(table, row)
	}
	return table
}
