package reports

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// cell keeps a spreadsheet from reading text as a formula.
func cell(text string) string {
	text = oneLine(text)
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}

// writeCSV writes a row for each trial. What was not measured is empty, never 0.
func writeCSV(s *Summary, w io.Writer) error {
	number := func(x float64) string {
		if math.IsNaN(x) {
			return ""
		}
		return strconv.FormatFloat(x, 'f', 4, 64)
	}
	out := csv.NewWriter(w)
	// The writer keeps its first error for Error to return.
	_ = out.Write(strings.Fields(`run side trial verdict delay_ms window_ms sentinel_missing traced
		starts late_starts starts_after_sentinel ties exit_ms exit point hold_ms detail`))
	for _, run := range s.parts() {
		for _, x := range run.sides() {
			for _, r := range x.side.rows {
				count := func(n int) string {
					if !r.counted {
						return ""
					}
					return strconv.Itoa(n)
				}
				point, hold := "", math.NaN()
				if r.aim != nil {
					point, hold = r.aim.String(), ms(r.aim.Hold)
				}
				_ = out.Write([]string{
					cell(run.Name), cell(x.side.Name), strconv.Itoa(r.index), string(r.verdict), number(r.delay), number(r.window),
					strconv.FormatBool(r.missing), strconv.FormatBool(x.Window.Traced),
					count(r.starts), count(r.late), count(r.afterSentinel), count(r.ties),
					number(r.exit), cell(r.status), cell(point), number(hold), cell(r.note),
				})
			}
		}
	}
	out.Flush()
	return out.Error()
}
