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

// Crash says how a life that has ended crashed, as in "died of SEGV", or returns "" if it did not.
func Crash(l *probes.Life) string {
	if l.Exit == nil {
		return ""
	}
	passedOn := PassedOn(*l.Exit)
	switch {
	case slices.Contains(faults, l.Exit.Signal):
		return "died of " + string(l.Exit.Signal)
	case slices.Contains(faults, passedOn):
		return fmt.Sprintf("ended with %v, as a shell does whose command died of %s", l.Exit, passedOn)
	}
	lines := []string{l.Panic}
	for _, line := range l.Output { // the earliest trials of format 1 have only these
		lines = append(lines, line.Text)
	}
	for _, line := range lines {
		if status := evidence.PanicStatus([]byte(line)); status != 0 && status == l.Exit.Code {
			return "ended in a panic: " + strings.TrimPrefix(withMessage(line, l.PanicTrace), "panic: ")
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
