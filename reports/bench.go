package reports

import (
	"bufio"
	"fmt"
	"io"
	"regexp"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
)

var notInBenchName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// writeBench writes Go's benchmark format, a line for each trial. The sides of
// a comparison are set side by side by: benchstat -col /side FILE.
func writeBench(s *Summary, w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, fact := range s.scope() { // as comments, since benchstat parts its tables by every key
		fmt.Fprintf(out, "# %s: %s\n", fact.Name, fact.Value)
	}
	for _, run := range s.parts() {
		manifest := run.manifest()
		fmt.Fprintf(out, "runtime: %s\nkernel: %s\nseed: %d\n",
			words.OneLine(run.Runtime), words.OneLine(manifest.Kernel), manifest.Seed)
		for _, x := range run.sides() {
			name := benchName(run.Name, x.side)
			for _, row := range x.side.Rows {
				if row.Exit != nil {
					fmt.Fprintln(out, name, 1, benchValues(row))
				}
			}
		}
	}
	return out.Flush()
}

func benchName(run string, x *side) string {
	name := "BenchmarkShutdown/run=" + notInBenchName.ReplaceAllString(run, "_")
	if x.Traced {
		name += "/traced=true"
	}
	if x.Name != "" {
		name += "/side=" + notInBenchName.ReplaceAllString(x.Name, "_")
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
