package rules

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// notRecorded comes of judging a stored run again by other rules.
var notRecorded = judge.Unknown.Because(
	"the trial was run without this rule, and did not record what it needs")

var readyWithin = rule{
	name:   "ready_within",
	set:    func(e scenarios.Expect) bool { return e.ReadyWithin != nil },
	traits: judge.Traits{AtLaunch: true, Cumulative: true, Timed: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.ReadyWithin)
		ready, wasReady := h.First(probes.Ready)
		end, _ := h.First(probes.Exited)
		switch doubt := h.Doubt(probes.Ready); {
		case wasReady && ready.At <= limit:
			return kept
		case doubt != "":
			return judge.Unknown.Because(doubt)
		case wasReady:
			return judge.Broken.Because(fmt.Sprintf("the target was ready after %s; the limit is %v",
				words.Duration(ready.At), limit)).Of(float64(ready.At))
		case h.Stale[probes.Ready] != "" || end.At < limit: // it was not waited for that long
			return judge.Unknown.Because(h.Unfit)
		}
		return judge.Broken.Because(fmt.Sprintf("the target was not ready within %v", limit))
	},
}

var orphans = rule{
	name:    "orphans",
	courses: signalled,
	set:     func(e scenarios.Expect) bool { return e.Orphans != nil },
	traits:  judge.Traits{Supplied: true, HiddenByTerminal: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		const oldCap = 50 // an older trial lists so many, and does not count the rest
		count := max(h.OrphanCount, len(h.Orphans))
		limit := *s.Expect.Orphans
		switch {
		case *s.Stop.PID1:
			return judge.NotApplicable.Because("when PID 1 exits, the kernel kills all other processes")
		case h.AtKill != nil && s.Expect.AllowsKill(), h.KilledAsAsked() && (s.Stop.To == probes.ToAll || s.Stop.Signal != probes.Kill):
			return judge.NotApplicable.Because("the target was killed, and all its processes with it")
		case h.AtKill != nil:
			return judge.Idle.Because("the target had to be killed, and all its processes with it")
		case count <= limit && h.OrphanCount == 0 && count == oldCap:
			return notRecorded
		case count <= limit:
			return kept
		}
		var each, names []string
		for _, p := range h.Orphans {
			names = append(names, p.Name)
			each = append(each, fmt.Sprintf("pid %d `%s`", p.PID, cmp.Or(p.Command, p.Name)))
		}
		reason := words.SomeOf(each, count) + " outlived the target"
		if limit > 0 {
			reason += fmt.Sprintf(": %d processes, and the limit is %d", count, limit)
		}
		ruling := judge.Broken.Because(reason).About(h.Orphans[0].Name).Of(float64(count))
		ruling.Aliases = names // which of them was forked first can differ between trials
		return ruling
	},
}

var exitWithin = rule{
	name:    "exit_within",
	implied: func(s *scenarios.Scenario) bool { return s.HasPrograms() && !s.Expect.AllowsKill() },
	courses: signalled,
	set:     func(e scenarios.Expect) bool { return e.ExitWithin != nil },
	traits:  judge.Traits{Supplied: true, Timed: true, BrokenByWaiting: true, CoversHooks: true, Overrun: judge.WholeStop},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.ExitWithin)
		grace := time.Duration(*s.Stop.Grace)
		if ruling, aborted := stopAborted(s, h); aborted {
			return ruling
		}
		if h.AtKill != nil {
			return killed(h, grace)
		}
		end, _ := h.First(probes.Exited)
		took := h.SinceSignal(end.At)
		ruling := took.Against(limit,
			fmt.Sprintf("the target took %s to exit; the limit is %v", words.Duration(took.Whole), limit))
		if limit >= grace && ruling.Outcome == judge.Broken { // its exit was read late, as it needed no KILL
			return kept
		}
		return ruling
	},
}

func killed(h *judge.History, grace time.Duration) judge.Ruling {
	reason := fmt.Sprintf(
		"the target was still running when its grace of %v ended, and was killed", grace)
	broken := judge.Broken.Because(reason).Of(math.Inf(1))
	if h.SignalDropped() {
		broken.Reason += ": as PID 1 with no handler at that moment, it never got the signal"
		return broken.About("no handler")
	}
	return broken
}

var exit = rule{
	name:    "exit",
	courses: allEnded,
	set:     func(e scenarios.Expect) bool { return len(e.Exit) > 0 },
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		if slices.Contains(s.Expect.Exit, scenarios.Ending(*h.Exit)) {
			return kept
		}
		reason := fmt.Sprintf("the target ended with %v; allowed are %v", h.Exit, s.Expect.Exit)
		return judge.Broken.Because(reason).About(h.Exit.String())
	},
}

var crashes = rule{
	name:    "crashes",
	courses: allEnded,
	set:     func(e scenarios.Expect) bool { return e.Crashes != nil },
	traits:  judge.Traits{Supplied: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		switch crash := judge.Crash(h.Trial); {
		case *s.Expect.Crashes > 0 || slices.Contains(s.Expect.Exit, scenarios.Ending(*h.Exit)):
		case crash != "":
			return judge.Broken.Because(crash).About(judge.CrashSubject(h.Trial))
		case h.StderrUnseen && evidence.MayBePanic(h.Exit.Code):
			return judge.Suspect.Because(fmt.Sprintf("the target ended with %v, as after a panic, and its "+
				"stderr could not be read; if that is no crash, allow it under expect.exit", h.Exit))
		}
		return kept
	},
}

var leftovers = rule{
	name: "leftovers",
	set:  func(e scenarios.Expect) bool { return len(e.Leftovers) > 0 },
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		var left []string
		count := 0
		ruling := kept
		for _, pattern := range s.Expect.Leftovers {
			files, lookedFor := h.Leftovers[pattern]
			left = append(left, files...)
			count += max(h.LeftoverCount[pattern], len(files))
			if !lookedFor {
				ruling = notRecorded
			} else if err := glob.CheckNoShell(pattern); err != nil { // in a stored scenario
				ruling = judge.Unknown.Because("expect.leftovers: " + err.Error())
			}
		}
		if len(left) > 0 {
			return judge.Broken.Because("left behind: " + words.SomeOf(left, count)).Of(float64(count))
		}
		return ruling
	},
}

var firstNumber = regexp.MustCompile(`\d+`)

var check = rule{
	name:   "check",
	set:    func(e scenarios.Expect) bool { return e.Check != "" },
	traits: judge.Traits{RunsCheck: true},
	judge: func(s *scenarios.Scenario, h *judge.History) judge.Ruling {
		switch c := h.Check; {
		case c == nil || c.Command != s.Expect.Check:
			return notRecorded
		case c.Problem != "" || h.AftermathDoubt() != "":
			return judge.Unknown.Because(cmp.Or(h.AftermathDoubt(), c.Problem))
		case c.Status != probes.Status{}:
			size, _ := strconv.ParseFloat(firstNumber.FindString(c.Stderr), 64) // as in "16 of 62 lost"
			ruling := judge.Broken.Because("the check failed: " + cmp.Or(c.Stderr, c.Status.String())).Of(size)
			ruling.InOwnWords = true
			return ruling
		case c.NoIDs:
			return judge.Idle.Because("the check read the accepted ids, and there were none")
		}
		return kept
	},
}
