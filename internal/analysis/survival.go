package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file adds up the restarts, the work and the files of a side, and lists what they left open.

// Survival is what the stops of a side cost.
type Survival struct {
	Restarts      int
	Recoveries    []time.Duration // from the launch of each second life that recovered
	secondsKilled int             // those of them that then needed KILL

	Accounts int // trials whose ids were read
	Accepted int
	Kept     int
	Lost     Count
	Doubled  Count

	lookedAtFiles int
	touchedFiles  bool
	unmatched     map[string]int // a glob of files → the trials in which it matched none
}

func (s *Survival) add(t Judged) {
	restarted := FindLife(t.Trial, func(l Life) bool { return l.Recovery != nil }) != nil
	if restarted {
		s.Restarts++
		if t.Recovered {
			s.Recoveries = append(s.Recoveries, t.RecoveredAfter)
		}
		if t.Recovered && FindLife(t.Trial, func(l Life) bool { return l.Number > 0 && l.AtKill != nil }) != nil {
			s.secondsKilled++
		}
	}
	if work := t.Work; work != nil && work.Kept.Problem == "" {
		s.Accounts++
		s.Accepted += work.Accepted.Count
		s.Kept += work.Kept.Count
		s.Doubled.add(work.Doubled)
		if !restarted || t.Recovered { // else they may yet have been made up for
			s.Lost.add(work.Lost)
		}
	}
	if t.Files != nil {
		s.lookedAtFiles++
		s.touchedFiles = s.touchedFiles || t.Files.Touched > 0
		for _, pattern := range t.Files.Unmatched {
			s.unmatched[pattern]++
		}
	}
}

// FoundFiles returns the files that are checked because an undisturbed run replaces them.
func (s *Side) FoundFiles() []string {
	checked, _ := s.survey.FoundFiles()
	return checked
}

// SpansRun reports whether the stop could come anywhere up to the target's own exit.
func (s *Side) SpansRun() bool {
	delay := s.Scenario.Stop.Delay
	return s.RunTime > 0 && delay.Min == 0 && time.Duration(delay.Max) >= s.RunTime
}

func (s *Side) checkSurvival() {
	const linesShown = 10
	if how, output := s.survey.FailedAlone(); how != "" {
		var lines []string
		for _, line := range output[max(0, len(output)-linesShown):] {
			lines = append(lines, line.Stream+": "+line.Text)
		}
		s.Gaps = append(s.Gaps, Gap{Code: "fails-alone", Message: how, Detail: strings.Join(lines, "\n"), Shortfall: true})
	}
	// One that finishes has been seen to its end, so there it is a result that nothing is written.
	if s.Survival.lookedAtFiles > 0 && !s.Survival.touchedFiles && !s.Model.Finishes && s.Replay == nil {
		s.Gaps = append(s.Gaps, Gap{
			Code:      "files-untouched",
			Message:   "no file under intact was written in any trial",
			Detail:    "lengthen stop.delay or, if the target ends by itself, set target.finishes",
			Shortfall: true,
		})
	}
	for _, pattern := range slices.Sorted(maps.Keys(s.Survival.unmatched)) {
		if s.Survival.unmatched[pattern] == s.Survival.lookedAtFiles {
			s.Gaps = append(s.Gaps, Gap{
				Code:      "no-file",
				Message:   "a glob of intact matched no file in any trial",
				Detail:    pattern,
				Shortfall: true,
			})
		}
	}
}

func (s *Side) listSurvivalScope() {
	if s.Model.ChecksReplaced {
		s.noteUncheckedFiles()
	}
	if n := s.Survival.secondsKilled; n > 0 {
		s.note("second-stop", fmt.Sprintf(
			"the second life outlasted its own grace in %s, and was killed; no rule judges that", words.Count(n, "trial")))
	}
	switch {
	case len(s.Survival.Recoveries) == 0, s.Model.Finishes, s.Model.Until != nil:
	case s.Model.Watches(probes.Ready):
		s.note("recovery-unshown", "with no restart.until, a second life was stopped soon after it was ready, "+
			"so a later failure cannot show")
	default:
		s.note("recovery-unshown", "with no ready and no restart.until, a second life that only went idle "+
			"counted as recovered, though it may have been waiting for a lock")
	}
	isTested := func(r RuleTally) bool { return r.Tested > 0 && s.Model.Rule(r.Rule).Aftermath }
	if s.Violated == 0 && slices.ContainsFunc(s.Rules, isTested) {
		s.note("power-loss", "only the process died: what it had written stayed written, "+
			"so a missing fsync cannot show")
	}
}

func (s *Side) noteUncheckedFiles() {
	checked, unchecked := s.survey.FoundFiles()
	failure, _ := s.survey.FailedAlone()
	switch {
	case failure != "":
	case !s.Model.Finishes:
		s.note("files-unchecked", "no file was checked, as the target was not seen to end by itself; "+
			"if it does so later, set target.finishes, and else name its files under expect.intact")
	case len(unchecked) > 0:
		s.note("files-unchecked", fmt.Sprintf("no two undisturbed runs left the same in %s, so that was not "+
			"checked; name it under expect.intact, with its format", words.Some(unchecked)))
	case len(checked) == 0:
		s.note("files-unchecked", "no file was checked, as an undisturbed run replaces none that exists; "+
			"name those that it makes under expect.intact")
	}
}
