package reports

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"regexp"
)

var notInBenchName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// writeBench writes Go's benchmark format, a line for each trial. The sides of
// a comparison are set side by side by: benchstat -col /side FILE.
func writeBench(s *Summary, w io.Writer) error {
	const nanoseconds = 1e6
	out := bufio.NewWriter(w)
	for _, run := range s.parts() {
		fmt.Fprintf(out, "runtime: %s\nkernel: %s\nseed: %d\n", oneLine(run.Runtime), oneLine(run.Run.Kernel), run.Run.Seed)
		for _, x := range run.sides() {
			name := "BenchmarkShutdown/run=" + notInBenchName.ReplaceAllString(run.Name, "_")
			if x.Window.Traced {
				name += "/traced=true"
			}
			if x.side.Name != "" {
				name += "/side=" + notInBenchName.ReplaceAllString(x.side.Name, "_")
			}
			for _, r := range x.side.rows {
				if math.IsNaN(r.exit) {
					continue
				}
				fmt.Fprintf(out, "%s 1 %.0f exit-ns", name, r.exit*nanoseconds)
				if !math.IsNaN(r.window) {
					fmt.Fprintf(out, " %.0f window-ns", r.window*nanoseconds)
				} else if r.missing { // which ranks above every measured window
					fmt.Fprint(out, " +Inf window-ns")
				}
				if r.counted {
					fmt.Fprintf(out, " %d late-starts", r.late)
				}
				fmt.Fprintln(out)
			}
		}
	}
	return out.Flush()
}
