package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/glob"
	"github.com/racewindow/racewindow/probes/wire/paths"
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
		if len(left) > 0 && h.CutOff() != "" {
			return judge.Unknown.Because(h.CutOff())
		} else if len(left) > 0 {
			ruling = judge.Broken.Because("left behind: " + words.SomeOf(left, count)).Of(float64(count))
			if slices.ContainsFunc(left, paths.IsTemporary) && !h.Model.Format1 {
				ruling.Remarks = []string{judge.CurePrefix + "exit only once the file is written and renamed, or else remove it."}
			}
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
