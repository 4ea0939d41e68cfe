package audit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/reports/internal/layout"
	"github.com/racewindow/racewindow/reports/internal/summary"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file picks the faults that an audit tells of.

// homes has the check to which a rule's faults belong, whichever run meets them.
var homes = map[scenarios.Rule]store.Check{
	"stopped_in_use": store.CheckOrder,
	"recovers":       store.CheckRestart,
	"intact":         store.CheckFiles,
	"leftovers":      store.CheckFiles,
}

// findings lists them in the order of their steps, so that a further step only adds to the list. But those that
// must wait come last of all.
func (a audit) findings() (told []summary.Check) {
	for _, waits := range []bool{false, true} {
		for _, s := range a.steps {
			for _, f := range s.faults() {
				c := s.finding(f)
				isTold := slices.ContainsFunc(told, func(earlier summary.Check) bool { return covers(earlier, c) })
				if !f.Follows && !isTold && c.IsToldAtOnce() != waits {
					told = append(told, c)
				}
			}
		}
	}
	return told
}

// faults leaves out those that the step has no say on.
func (s step) faults() []summary.Fault {
	if s.run == nil {
		return nil
	}
	isMarkerLate := slices.ContainsFunc(s.run.Diagnoses, func(d scenarios.Diagnosis) bool { return d.Code == "marker-lags" })
	return slices.DeleteFunc(slices.Clone(s.run.Faults), func(f summary.Fault) bool {
		isMisguessed := slices.Contains(s.Guessed, f.Rule) && (f.Signs.NeverCame || isMarkerLate && f.Rule != "unfinished")
		isQueueOfOurMaking := f.Signs.Unconfirmed && f.Diagnosis == "queued-connection-reset" // a traced server falls behind
		return slices.Contains(s.Ignored, f.Rule) || isMisguessed || isQueueOfOurMaking || s.IsUpOnly && f.Signs.InStartUp
	})
}

// covers reports whether one finding has said all that another would.
func covers(earlier, later summary.Check) bool {
	a, b := earlier.Fault, later.Fault
	switch {
	case a.Rule != b.Rule || a.Program != b.Program || earlier.Verdict == summary.CheckAdvice && later.Verdict != summary.CheckAdvice:
		return false
	case a.Signs.Killed && a.Signs.Always && earlier.Name == store.CheckStop: // it hangs whatever else is done
		return a.Diagnosis == "" || b.Diagnosis == a.Diagnosis || b.Signs.LostSignal || a.Diagnosis == "trap-deferred"
	}
	// A second life is stopped as the first was.
	subject := func(f *summary.Fault) string {
		return strings.Trim(strings.NewReplacer("second life: ", "", "second life", "").Replace(f.Subject), ": ")
	}
	isAlike := func(x, y string) bool { return x == y || x == "" || y == "" }
	return subject(a) == subject(b) && isAlike(a.Diagnosis, b.Diagnosis) && isAlike(a.Waits, b.Waits)
}

func (s step) finding(f summary.Fault) summary.Check {
	c := summary.Check{Name: s.Check, Program: f.Program, Verdict: summary.CheckViolated, Fault: &f}
	c.Scenario, c.Command = s.repeat()
	c.Command = cmp.Or(layout.If(s.run.Kind == store.Sweep, f.Replay), c.Command)
	if s.Check != store.CheckSecondSignal && s.Check != store.CheckDependency && s.Check != store.CheckDisk {
		c.Name = cmp.Or(homes[f.Rule], s.Check)
	}
	// A shell cannot block a signal around a fork, so the sleep by which it waits for its trap can always slip through.
	onlyWaited := s.Check == store.CheckRaces && f.Rule == "orphans" && f.Signs.Wraps && f.Subject == "sleep"
	if s.IsAdvice || slices.Contains(s.Advised, f.Rule) || onlyWaited {
		c.Verdict = summary.CheckAdvice
	}
	switch {
	case s.Check == store.CheckRaces && f.Rule == "dropped_requests" && f.Signs.Cold:
		c.Name, c.Verdict = store.CheckStartUp, summary.CheckAdvice
		f.Cause, f.Cure = "before its first answer, "+f.Cause, "Send it traffic only once it has answered, as a readiness probe does."
	case s.Check == store.CheckStartUp || f.Signs.InStartUp:
		s.weighInStartUp(&c)
	case s.When != "" && (s.When != store.AfterStop || c.Name == s.Check):
		f.Cause = s.When + ", " + f.Cause
	}
	if s.Check == store.CheckDependency && f.Signs.Killed {
		f.Cure = "Give each call to it a timeout that is shorter than the grace."
	}
	if slices.Contains(s.Guessed, f.Rule) {
		f.Remarks = append(slices.Clip(f.Remarks), "Its markers were guessed; see "+filepath.Join(filepath.Dir(s.run.Dirs[0]), store.DraftFile)+".")
	}
	c.Headline, c.Cure = layout.Sentence(f.Cause), f.Cure
	return c
}

// weighInStartUp lets a program give up its start in its own way, and a launcher's script leave the step that it is at.
// And each has a moment before its handler, while it is being loaded, so a signal that is lost is a fault only if the
// program has begun to wait for something.
func (s step) weighInStartUp(c *summary.Check) {
	f := c.Fault
	c.Name = store.CheckStartUp
	if !f.Signs.LostSignal {
		f.Cause = "while it starts, " + f.Cause
		if f.Rule == "exit" || f.Signs.Threw || f.Rule == "orphans" && f.Signs.Wraps {
			c.Verdict = summary.CheckAdvice
		}
		return
	}
	if loading, waits := s.Loading[f.Program]; !waits || f.Signs.Latest < loading {
		c.Verdict = summary.CheckAdvice
	}
	f.Cause = fmt.Sprintf("%s loses a signal that comes %s into its start, as it is PID 1 and has no handler yet",
		topology.Title(f.Program), words.Figure(words.Milliseconds(f.Signs.Latest.Round(time.Millisecond))))
	f.Cure = "Install the handler before anything that takes time, or run under an init (init: true in Compose, docker run --init)."
	f.Remarks = nil
}

// repeat returns the scenario of its run, and the command that makes that run again.
func (s step) repeat() (file, command string) {
	if s.run == nil {
		return "", ""
	}
	file = store.ScenarioOf(s.run.Dirs[0])
	args := scenarios.Command{"racewindow", string(s.run.Kind), file}
	if len(s.run.Run.Points) == 1 {
		args = append(args, "--points", string(s.run.Run.Points[0]))
	}
	for _, pattern := range s.run.Run.Only {
		args = append(args, "--only", pattern)
	}
	return file, args.String()
}
