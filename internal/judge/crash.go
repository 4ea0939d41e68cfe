package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// byShell is added to a signal's number by a shell whose command died of it.
const byShell = 128

// PassedOn returns the signal that a shell's command died of, if the shell ended like this.
func PassedOn(status probes.Status) probes.Signal { return probes.SignalOf(status.Code - byShell) }

var faults = []probes.Signal{"SEGV", "ABRT", "BUS", "ILL", "FPE"}

// Crash says how a target that has ended crashed, or returns "" if it did not.
func Crash(t *probes.Trial) string {
	passedOn := PassedOn(*t.Exit)
	switch {
	case slices.Contains(faults, t.Exit.Signal):
		return "the target died of " + string(t.Exit.Signal)
	case slices.Contains(faults, passedOn):
		return fmt.Sprintf("the target ended with %v, as a shell does whose command died of %s", t.Exit, passedOn)
	}
	lines := []string{t.Panic}
	for _, line := range t.Output { // an older trial has only these
		lines = append(lines, line.Text)
	}
	for _, line := range lines {
		if status := evidence.PanicStatus([]byte(line)); status != 0 && status == t.Exit.Code {
			return "the target ended in a panic: " + strings.TrimPrefix(withMessage(line, t.PanicTrace), "panic: ")
		}
	}
	return ""
}

// withMessage completes a panic's first line where, as in Rust, the message is on the next.
func withMessage(line string, trace []string) string {
	if len(trace) > 1 && trace[0] == line && strings.HasSuffix(line, ":") {
		return line + " " + strings.TrimSpace(trace[1])
	}
	return line
}
