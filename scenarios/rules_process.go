package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/words"
	"github.com/racewindow/racewindow/probes"
)

// notRecorded comes of judging a stored run again by other rules.
var notRecorded = judge.Unknown.Because(
	"the trial was run without this rule, and did not record what it needs")

var readyWithin = rule{
	name:   "ready_within",
	set:    func(e Expect) bool { return e.ReadyWithin != nil },
	traits: judge.Traits{AtLaunch: true, Timed: true},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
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
				words.Duration(ready.At), limit))
		case h.Stale[probes.Ready] != "" || end.At < limit: // it was not waited for that long
			return judge.Unknown.Because(h.Unfit)
		}
		return judge.Broken.Because(fmt.Sprintf("the target was not ready within %v", limit))
	},
}

var orphans = rule{
	name: "orphans",
	set:  func(e Expect) bool { return e.Orphans != nil },
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		switch {
		case *s.Stop.PID1:
			return judge.NotApplicable.Because("when PID 1 exits, the kernel kills all other processes")
		case h.AtKill != nil:
			return judge.Idle.Because("the target had to be killed, and all its processes with it")
		case len(h.Orphans) <= *s.Expect.Orphans:
			return kept
		}
		var each []string
		for _, p := range h.Orphans {
			each = append(each, fmt.Sprintf("pid %d `%s`", p.PID, cmp.Or(p.Command, p.Name)))
		}
		return judge.Broken.Because(words.Some(each) + " outlived the target").About(h.Orphans[0].Name)
	},
}

var exitWithin = rule{
	name:   "exit_within",
	set:    func(e Expect) bool { return e.ExitWithin != nil },
	traits: judge.Traits{Timed: true, BrokenByWaiting: true, Overrun: judge.WholeStop},
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		limit := time.Duration(*s.Expect.ExitWithin)
		grace := time.Duration(*s.Stop.Grace)
		if h.AtKill != nil {
			return killed(h, grace)
		}
		end, _ := h.First(probes.Exited)
		took := h.SinceSignal(end.At)
		if limit < grace && took > limit { // at the grace, only the KILL decides
			return judge.Broken.Because(fmt.Sprintf("the target took %s to exit; the limit is %v",
				words.Duration(took), limit))
		}
		return kept
	},
}

func killed(h *judge.History, grace time.Duration) judge.Ruling {
	reason := fmt.Sprintf(
		"the target was still running when its grace of %v ended, and was killed", grace)
	if h.SignalDropped() {
		reason += ": as PID 1 with no handler at that moment, it never got the signal"
		return judge.Broken.Because(reason).About("no handler")
	}
	return judge.Broken.Because(reason)
}

var exit = rule{
	name: "exit",
	set:  func(e Expect) bool { return len(e.Exit) > 0 },
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		if slices.Contains(s.Expect.Exit, Ending(*h.Exit)) {
			return kept
		}
		reason := fmt.Sprintf("the target ended with %v; allowed are %v", h.Exit, s.Expect.Exit)
		return judge.Broken.Because(reason).About(h.Exit.String())
	},
}

var leftovers = rule{
	name: "leftovers",
	set:  func(e Expect) bool { return len(e.Leftovers) > 0 },
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		var left []string
		ruling := kept
		for _, glob := range s.Expect.Leftovers {
			files, lookedFor := h.Leftovers[glob]
			left = append(left, files...)
			if !lookedFor {
				ruling = notRecorded
			}
		}
		if len(left) > 0 {
			return judge.Broken.Because("left behind: " + words.Some(left))
		}
		return ruling
	},
}

var check = rule{
	name: "check",
	set:  func(e Expect) bool { return e.Check != "" },
	judge: func(s *Scenario, h *judge.History) judge.Ruling {
		switch c := h.Check; {
		case c == nil || c.Command != s.Expect.Check:
			return notRecorded
		case c.Problem != "":
			return judge.Unknown.Because(c.Problem)
		case c.Status != probes.Status{}:
			return judge.Broken.Because("the check failed: " + cmp.Or(c.Stderr, c.Status.String()))
		}
		return kept
	},
}
