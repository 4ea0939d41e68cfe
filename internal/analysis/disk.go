package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file adds up what a fault of the disk did, and lists what it left open.

type diskTally struct {
	used    bool
	leftOut map[place]int   // states, by the point or the timed trial
	lost    map[string]bool // the files that lost data, and that no name makes scratch
}

func (s *Side) addDisk(t Judged) {
	if t.Disk == nil {
		return
	}
	if s.disk.leftOut == nil {
		s.disk = diskTally{leftOut: map[place]int{}, lost: map[string]bool{}}
	}
	s.disk.used = s.disk.used || t.Disk.Used
	where := place{Point: cmp.Or(t.Aim, &probes.Aim{Point: probes.Point{Call: probes.Call{N: t.Index}}}).Point}
	leftOut := t.Disk.LeftOut
	if t.Aim == nil { // which tries one state at a moment
		leftOut += len(t.Disk.Others)
	}
	s.disk.leftOut[where] = max(s.disk.leftOut[where], leftOut)
	if s.Model.Disk == probes.PowerCut && s.Model.Finishes && !t.AtEnd && where.Point != probes.OwnEnd { // it may be about to sync
		return
	}
	for _, loss := range t.Disk.Losses {
		const mostNamed = 100
		isInDoubt := s.Model.Disk == probes.PowerCut || !s.Model.Finishes // of a tool on a full disk, its ending tells
		if isInDoubt && loss.Folder == "" && !loss.Scratch && !loss.Removed && len(s.disk.lost) < mostNamed {
			s.disk.lost[loss.Path] = true
		}
	}
}

// intricacy ranks the trials of a disk that show one fault.
func intricacy(t Judged) []int {
	return []int{min(1, len(t.Disk.Losses)), t.Disk.State.Rank()}
}

func (s *Side) concludeDisk() {
	fault := s.Model.Disk
	if fault == "" {
		return
	}
	if judged := s.Trials - s.Inconclusive; (judged > 0 || s.Points != nil && s.Points.Total == 0) && !s.disk.used {
		what := "no file was changed before any power cut"
		if fault == probes.FullDisk {
			what = "no write needed room once the disk was full"
		}
		s.noteWith("if the target writes only under load, give it --load; if later, a longer stop.delay; if as it starts, ready: {exec: .}", gap.DiskUnused, "%s", what)
	}
	total := 0
	for _, n := range s.disk.leftOut {
		total += n
	}
	if count := words.Count(total, "further state"); total > 0 && fault == probes.PowerCut {
		if total >= probes.MostStates {
			count = fmt.Sprintf("over %d further states", probes.MostStates)
		}
		s.note(gap.StatesLeft, "%s that a cut could have left %s not tried", count, words.Were(total))
	}
	if lost := slices.Sorted(maps.Keys(s.disk.lost)); len(lost) > 0 && !s.Model.ReadsBack && s.Violated == 0 {
		s.note(gap.LossUnjudged, "%s lost data, and no rule says what should be there; expect.intact, work.kept or expect.check can", words.Some(lost))
	}
	unjudged := slices.DeleteFunc(slices.Clone(s.Run.Manifest.Asked), func(r scenarios.Rule) bool { return s.Model.Rule(r).Name != "" })
	for _, rule := range unjudged {
		s.note(gap.RuleNotApplicable, "%s does not apply under %s", rule, fault)
	}
}
