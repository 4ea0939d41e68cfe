package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file adds up the restarts, the work and the files of a side, and lists what they left open.

// Restarts is what became of the second lives.
type Restarts struct {
	Trials    int `json:"trials"` // that had one
	Recovered int `json:"recovered"`
	// The times from its launch until it had recovered, in milliseconds.
	Median *float64 `json:"median_ms,omitempty"`
	Max    *float64 `json:"max_ms,omitempty"`
}

// Work adds up the ids of all trials in which those that were kept could be read.
type Work struct {
	Trials   int   `json:"trials"`
	Accepted int   `json:"accepted"`
	Kept     int   `json:"kept"`
	Lost     Count `json:"lost"`
	Doubled  Count `json:"doubled"`
}

// longestBrief is the watch below which a second life has had little time to fail.
const longestBrief = time.Second

// survival is what the stops of a side cost, beyond its [Tally].
type survival struct {
	recoveries    []float64 // the ms from the launch of each restart that recovered
	secondsKilled int       // those of them that then needed KILL
	watchedLong   int       // those that ran for longestBrief or more, once ready
	onlyIdled     bool      // a second life was taken for ready as it went idle

	lookedAtFiles int
	touchedFiles  bool
	omittedFiles  int            // the most in any trial
	unmatched     map[string]int // a glob of files → the trials in which it matched none
}

func (s *Side) addSurvival(t Judged) {
	restarted := findLife(t.Trial, func(l Life) bool { return l.Recovery != nil }) != nil
	if restarted {
		s.Restarts = cmp.Or(s.Restarts, &Restarts{})
		s.Restarts.Trials++
	}
	if t.Recovered {
		s.Restarts.Recovered++
		if judge.Watched(t.Trial) >= longestBrief {
			s.survival.watchedLong++
		}
		s.survival.onlyIdled = s.survival.onlyIdled || slices.ContainsFunc(t.Events, func(e probes.Event) bool {
			return e.Name == probes.Ready && e.Life > 0 && e.Text == wire.WentIdle
		})
		s.survival.recoveries = append(s.survival.recoveries, words.Milliseconds(t.RecoveredAfter))
		if findLife(t.Trial, func(l Life) bool { return l.Number > 0 && l.AtKill != nil }) != nil {
			s.survival.secondsKilled++
		}
	}
	if work := t.Work; work != nil && work.Kept.Problem == "" {
		s.Work = cmp.Or(s.Work, &Work{})
		s.Work.Trials++
		s.Work.Accepted += work.Accepted.Count
		s.Work.Kept += work.Kept.Count
		s.Work.Doubled.add(work.Doubled)
		if !restarted || t.Recovered { // else they may yet have been made up for
			s.Work.Lost.add(work.Lost)
		}
	}
	if t.Files != nil {
		s.survival.lookedAtFiles++
		s.survival.omittedFiles = max(s.survival.omittedFiles, t.Files.Omitted)
		s.survival.touchedFiles = s.survival.touchedFiles || t.Files.Touched > 0
		for _, pattern := range t.Files.Unmatched {
			s.survival.unmatched[pattern]++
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

func (s *Side) concludeSurvival() {
	const linesShown = 10
	if r := s.Restarts; r != nil {
		r.Median, r.Max = medianAndMax(s.survival.recoveries)
	}
	if how, output := s.survey.FailedAlone(); how != "" {
		var lines []string
		for _, line := range output[max(0, len(output)-linesShown):] {
			lines = append(lines, line.Stream+": "+line.Text)
		}
		s.noteWith(strings.Join(lines, "\n"), gap.FailsAlone, "%s", how)
	}
	// One that finishes has been seen to its end, so there it is a result that nothing is written.
	if s.survival.lookedAtFiles > 0 && !s.survival.touchedFiles && !s.Model.Finishes && s.Replay == nil {
		s.noteWith("lengthen stop.delay or, if the target ends by itself, set target.finishes",
			gap.FilesUntouched, "no file under intact was written in any trial")
	}
	for _, pattern := range slices.Sorted(maps.Keys(s.survival.unmatched)) {
		if s.survival.unmatched[pattern] == s.survival.lookedAtFiles {
			s.noteWith(pattern, gap.NoFile, "a glob of intact matched no file in any trial")
		}
	}
}

func (s *Side) listSurvivalScope() {
	if s.Model.ChecksReplaced {
		s.noteUncheckedFiles()
	}
	if n := s.survival.secondsKilled; n > 0 && (s.Model.Format1 || s.Model.MayBeKilled) {
		s.note(gap.SecondStop,
			"the second life outlasted its own grace in %s, and was killed; no rule judges that", words.Count(n, "trial"))
	}
	switch {
	case len(s.survival.recoveries) == 0, s.Model.Finishes, s.Model.Until != nil:
	case !s.survival.onlyIdled && s.survival.watchedLong > 0:
		if brief := len(s.survival.recoveries) - s.survival.watchedLong; brief > 0 {
			s.note(gap.RecoveryUnshown, "in %s the second life was stopped within %v of being ready; restart.watch sets that for all",
				words.Of(brief, len(s.survival.recoveries), "trial"), longestBrief)
		}
	case !s.survival.onlyIdled:
		s.note(gap.RecoveryUnshown, "with no restart.until, a second life was stopped soon after it was ready, "+
			"so a later failure cannot show")
	default:
		s.note(gap.RecoveryUnshown, "with no ready and no restart.until, a second life that only went idle "+
			"counted as recovered, though it may have been waiting for a lock")
	}
	isTested := func(r RuleResult) bool { return r.Tested > 0 && s.Model.Rule(r.Rule).Aftermath }
	if s.Violated == 0 && slices.ContainsFunc(s.Rules, isTested) && s.Model.Disk == "" {
		s.note(gap.PowerLoss, "only the process died: what it had written stayed written, "+
			"so a missing fsync cannot show%s", when(!s.Model.Format1, "; --as power-cut tests that"))
	}
}

func (s *Side) noteUncheckedFiles() {
	checked, unchecked := s.survey.FoundFiles()
	failure, _ := s.survey.FailedAlone()
	noFile := gap.NoFile
	// Format 1 does not record whether the rule was asked for, and then a sweep had it unasked.
	if s.Model.Files != nil || s.Model.Format1 && (s.Sweep != nil || s.Replay != nil) {
		noFile = gap.FilesUnchecked
	}
	if n := s.survival.omittedFiles; n > 0 {
		s.note(gap.FilesUnchecked, "there was no room to check %s; name those that matter under expect.intact", words.Count(n, "file"))
	}
	switch {
	case failure != "":
	case !s.Model.Outline.IsLone() && len(checked) == 0:
		s.note(noFile, "no file was checked, as a plain stop changes none that exists; name those that it makes under expect.intact")
	case !s.Model.Finishes && len(checked) == 0:
		s.note(noFile, "no file was checked, as the target was not seen to end by itself; "+
			"if it does so later, set target.finishes, and else name its files under expect.intact")
	case len(unchecked) > 0 && s.Model.Finishes && !s.Model.Format1:
		s.note(gap.FilesUnchecked, "%s could be neither parsed nor compared, and so only checked for being lost, emptied "+
			"or cut short; give the format under expect.intact", words.Some(unchecked))
	case len(unchecked) > 0:
		s.note(gap.FilesUnchecked, "no two undisturbed runs left the same in %s, so that was not "+
			"checked; name it under expect.intact, with its format", words.Some(unchecked))
	case len(checked) == 0 && s.Model.AsksReplaced:
		s.note(gap.FilesUnchecked, "no file was checked, as an undisturbed run replaces none that exists; "+
			"name those that it makes under expect.intact")
	}
}
