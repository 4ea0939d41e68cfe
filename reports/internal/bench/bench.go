// Package bench renders a summary in Go's benchmark format.
package bench

import (
	"bufio"
	"fmt"
	"io"
	"regexp"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
)

var notInBenchName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// Write writes Go's benchmark format, a line for each trial. The sides of
// a comparison are set side by side by: benchstat -col /side FILE.
func Write(w io.Writer, s *summary.Summary) error {
	out := bufio.NewWriter(w)
	for _, fact := range layout.Scope(s) { // as comments, since benchstat parts its tables by every key
		fmt.Fprintf(out, "# %s: %s\n", fact.Name, fact.Value)
	}
	for _, run := range summary.Runs(s) {
		fmt.Fprintf(out, "runtime: %s\nkernel: %s\nseed: %d\n",
			words.OneLine(run.Runtime), words.OneLine(run.Exhibits.Kernel), run.Exhibits.Seed)
		for _, x := range summary.Sides(run) {
			name := benchName(run.Name, x)
			for _, row := range x.Exhibits.Rows {
				if row.Exit != nil {
					fmt.Fprintln(out, name, 1, benchValues(row))
				}
			}
		}
	}
	return out.Flush()
}

func benchName(run string, x *summary.Summary) string {
	name := "BenchmarkShutdown/run=" + notInBenchName.ReplaceAllString(run, "_")
	if x.Window.Traced {
		name += "/traced=true"
	}
	if x.Exhibits.Side != "" {
		name += "/side=" + notInBenchName.ReplaceAllString(x.Exhibits.Side, "_")
	}
	return name
}

func benchValues(row analysis.Row) string {
	values := fmt.Sprintf("%d exit-ns", row.Exit.Nanoseconds())
	if row.Window != nil {
		values += fmt.Sprintf(" %d window-ns", row.Window.Nanoseconds())
	} else if row.Missing { // which ranks above every measured window
		values += " +Inf window-ns"
	}
	if row.Counted {
		values += fmt.Sprintf(" %d late-starts", row.LateStarts)
	}
	return values
}
