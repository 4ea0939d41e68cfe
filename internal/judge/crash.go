package judge

import (
	"cmp"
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

// ByShell returns the status of such a shell.
func ByShell(signal probes.Signal) probes.Status {
	return probes.Status{Code: byShell + signal.Number()}
}

// Crash is one way in which a process or a thread of a life crashed.
type Crash struct {
	How     string   // as it follows the program's title: "died of SEGV"
	Subject string   // the same in each trial that has this crash
	Trace   []string // of an exception
	// EndedLife is set if it is what the first process ended of.
	EndedLife bool
}

// ownCrash says how a life's first process crashed, as in "died of SEGV", or returns "" if it did not.
func ownCrash(l *probes.Life) string {
	if l.Exit == nil {
		return ""
	}
	passedOn := PassedOn(*l.Exit)
	switch {
	case l.Exit.Signal.IsFault():
		return "died of " + string(l.Exit.Signal)
	case passedOn.IsFault():
		return fmt.Sprintf("ended with %v, as a shell does whose command died of %s", l.Exit, passedOn)
	}
	if message := panicOf(l, *l.Exit); message != "" {
		return "ended in a panic: " + message
	}
	return ""
}

// panicOf returns the message of the panic that has ended a process with this status, if one has.
func panicOf(l *probes.Life, status probes.Status) string {
	lines := []string{l.Panic}
	for _, line := range l.Output { // the earliest trials of format 1 have only these
		lines = append(lines, line.Text)
	}
	for _, line := range lines {
		if code := evidence.PanicStatus([]byte(line)); code != 0 && code == status.Code {
			return strings.TrimPrefix(withMessage(line, l.PanicTrace), "panic: ")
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

// Crashes lists those of a life that has ended, from when the stop began. A fault can show in a
// status and in the output, and is listed once.
func (l Life) Crashes() (all []Crash) {
	told := map[probes.Runtime]bool{} // by a status
	for _, child := range l.Casualties {
		name := fmt.Sprintf("pid %d `%s`", child.PID, cmp.Or(child.Command, child.Name))
		if message := panicOf(l.Life, child.Status); message != "" && *l.Exit != child.Status {
			told[probes.Rust] = true
			all = append(all, Crash{How: fmt.Sprintf("had a child, %s, that ended in a panic: %s", name, message), Subject: "a child: " + clipped(message)})
		} else if child.Status.Signal.IsFault() && PassedOn(*l.Exit) != child.Status.Signal {
			told[probes.Shell] = true
			all = append(all, Crash{How: fmt.Sprintf("had a child, %s, that died of %s", name, child.Status.Signal), Subject: "a child: " + child.Status.String()})
		}
	}
	if how := ownCrash(l.Life); how != "" {
		told[probes.Rust], told[probes.Shell] = true, true
		all = slices.Insert(all, 0, Crash{How: how, Subject: CrashSubject(l.End), EndedLife: true})
	}
	began, _ := stopBeganIn(l.history.Trial, l.number)
	for i, fault := range l.Uncaught {
		endedLife := l.Exit.Code != 0 && i == len(l.Uncaught)-1 && (fault.Status == l.Exit.Code || fault.Runtime == probes.Node)
		switch {
		case fault.At < began, told[fault.Runtime], isWayOut(fault):
		case endedLife:
			all = slices.Insert(all, 0, crashOf(fault, "ended in", true))
		case l.history.known.usualFaults[Gist(fault.Message)]:
		case fault.Status == 0, slices.ContainsFunc(l.Casualties, func(c probes.Casualty) bool {
			return c.Status.Code == fault.Status && strings.Contains(c.Command+c.Name, string(fault.Runtime))
		}):
			all = append(all, crashOf(fault, "had", false))
		}
	}
	return all
}

const pythonInterrupt = "KeyboardInterrupt"

// isWayOut reports whether an exception is how Python ends a program or a task that is asked to, or how
// a JVM ends one that had no hook yet.
func isWayOut(fault probes.Uncaught) bool {
	if fault.Runtime == probes.JVM && len(fault.Lines) > 0 && strings.Contains(fault.Lines[0], `in thread "main"`) {
		if len(fault.Lines) == 1 { // the JVM halted before it had printed a frame
			return strings.HasSuffix(fault.Message, "IllegalStateException: Shutdown in progress")
		}
		return strings.Contains(fault.Lines[1], "ApplicationShutdownHooks.add(")
	}
	kind, _, _ := strings.Cut(fault.Message, ":")
	return fault.Runtime == probes.Python && (kind == pythonInterrupt || kind == "SystemExit" || strings.HasSuffix(kind, ".CancelledError"))
}

func crashOf(fault probes.Uncaught, verb string, endedLife bool) Crash {
	what := "an exception that nothing caught: "
	switch fault.Runtime {
	case probes.Rust:
		what = "a thread that "
	case probes.Shell:
		what = "a command that its shell reports as: "
	case probes.Python, probes.Node, probes.JVM:
	}
	return Crash{How: verb + " " + what + fault.Message, Subject: clipped(fault.Message), Trace: fault.Lines, EndedLife: endedLife}
}

// mostUsualFaults bounds those that a survey remembers.
const mostUsualFaults = 100

// noteUsualFaults keeps those that came before the stop, and so are not its doing when they come in it.
func (v *Survey) noteUsualFaults(t *probes.Trial) {
	began, stopped := StopBegan(t)
	for _, life := range t.Lives(firstLife) {
		for _, fault := range life.Uncaught {
			if (!stopped || fault.At < began) && len(v.known.usualFaults) < mostUsualFaults {
				v.known.usualFaults[Gist(fault.Message)] = true
			}
		}
	}
}
