// Package sheet renders a summary as CSV, for a spreadsheet.
package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
)

var header = strings.Fields(`run side trial verdict delay_ms window_ms sentinel_missing traced
	starts late_starts starts_after_sentinel ties exit_ms exit point hold_ms detail tested endings not_covered at`)

// Write writes a row for each trial. What was not measured is empty, never 0. What
// is of a whole side stands in its first row only, and what is of a suite in the first of all.
func Write(w io.Writer, s *summary.Summary) error {
	out := csv.NewWriter(w)
	// The writer keeps its first error for Error to return.
	_ = out.Write(header)
	ofSuite := slices.DeleteFunc(slices.Clone(s.NotCovered), func(g gap.Gap) bool { return g.Code != gap.NotRun })
	for _, run := range summary.Runs(s) {
		for _, x := range summary.Sides(run) {
			if x.Trials > 0 && len(x.Exhibits.Rows) == 0 {
				return errors.New("the summary lists no trial; open the run's folder with reports.Open")
			}
			whole := *x
			whole.NotCovered = slices.Concat(ofSuite, run.NotCovered)
			ofSuite = nil
			for i, row := range x.Exhibits.Rows {
				cells := cellsOf(run.Name, x, row)
				for _, fact := range layout.Scope(&whole) {
					cells = append(cells, layout.If(i == 0, text(fact.Value)))
				}
				_ = out.Write(append(cells, text(row.At)))
			}
		}
	}
	out.Flush()
	return out.Error()
}

func cellsOf(run string, x *summary.Summary, row analysis.Row) []string {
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
		hold = ms(&row.Aim.Hold)
	}
	return []string{
		text(run), text(x.Exhibits.Side), strconv.Itoa(row.Index), string(row.Verdict),
		ms(row.Delay), ms(row.Window),
		strconv.FormatBool(row.Missing), strconv.FormatBool(x.Window.Traced),
		count(row.Starts), count(row.LateStarts), count(row.AfterSentinel), count(row.Ties),
		ms(row.Exit), text(status), text(point), hold, text(row.Detail()),
	}
}

func ms(d *time.Duration) string {
	if d == nil {
		return ""
	}
	return strconv.FormatFloat(words.Milliseconds(*d), 'f', 4, 64)
}

// text keeps a spreadsheet from reading text as a formula.
func text(cell string) string {
	cell = words.OneLine(cell)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
