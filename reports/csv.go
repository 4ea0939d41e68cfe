package reports

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

var csvHeader = strings.Fields(`run side trial verdict delay_ms window_ms sentinel_missing traced
	starts late_starts starts_after_sentinel ties exit_ms exit point hold_ms detail tested endings not_covered at`)

// writeCSV writes a row for each trial. What was not measured is empty, never 0. What
// is of a whole side stands in its first row only, and what is of a suite in the first of all.
func writeCSV(s *Summary, w io.Writer) error {
	out := csv.NewWriter(w)
	// The writer keeps its first error for Error to return.
	_ = out.Write(csvHeader)
	ofSuite := slices.DeleteFunc(slices.Clone(s.NotCovered), func(gap Gap) bool { return gap.Code != notRun })
	for _, run := range s.parts() {
		for _, x := range run.sides() {
			whole := *x
			whole.NotCovered = slices.Concat(ofSuite, run.NotCovered)
			ofSuite = nil
			for i, row := range x.side.Rows {
				cells := csvRow(run.Name, x.side, row)
				for _, fact := range whole.scope() {
					cells = append(cells, when(i == 0, csvText(fact.Value)))
				}
				_ = out.Write(append(cells, csvText(row.At)))
			}
		}
	}
	out.Flush()
	return out.Error()
}

func csvRow(run string, x *side, row analysis.Row) []string {
	count := func(n int) string {
		if !row.Counted {
			return ""
		}
		return strconv.Itoa(n)
	}
	var status, point, hold string
	if row.Status != nil {
		status = scenarios.Ending(*row.Status).String()
	}
	if row.Aim != nil {
		point = row.Aim.String()
		hold = csvTime(&row.Aim.Hold)
	}
	return []string{
		csvText(run), csvText(x.Name), strconv.Itoa(row.Index), string(row.Verdict),
		csvTime(row.Delay), csvTime(row.Window),
		strconv.FormatBool(row.Missing), strconv.FormatBool(x.Traced),
		count(row.Starts), count(row.LateStarts), count(row.AfterSentinel), count(row.Ties),
		csvTime(row.Exit), csvText(status), csvText(point), hold, csvText(detail(row)),
	}
}

func csvTime(d *time.Duration) string {
	if d == nil {
		return ""
	}
	return strconv.FormatFloat(words.Milliseconds(*d), 'f', 4, 64)
}

// csvText keeps a spreadsheet from reading text as a formula.
func csvText(text string) string {
	text = words.OneLine(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// detail names the rules that a trial broke or, with none, why it is inconclusive.
func detail(row analysis.Row) string {
	if row.Verdict != scenarios.Violated {
		return row.Cause
	}
	var rules []string
	for _, rule := range row.Broken {
		rules = append(rules, string(rule))
	}
	return strings.Join(rules, " ")
}
