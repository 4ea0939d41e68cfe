package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// Case is a finding's saved case, and how its replays went.
type Case struct {
	store.SavedCase
	Finding *Finding
	Replays Repeats
	Example Judged // a trial at its point that broke the rule

	shorter map[time.Duration]Repeats // the trials at its point with a shorter hold
}

// Repeats counts some trials, and those of them that showed a finding.
type Repeats struct {
	Trials     int `json:"trials"`
	Reproduced int `json:"reproduced"`
}

func (r *Repeats) add(reproduced bool) {
	r.Trials++
	if reproduced {
		r.Reproduced++
	}
}

// Hold is the repeats of a case with one length of hold.
type Hold struct {
	Hold time.Duration `json:"hold_ns"`
	Repeats
}

// Holds lists those with which the case was repeated, from the shortest to its own, if it has one.
func (c *Case) Holds() (holds []Hold) {
	if c.Params.Aim.Hold == 0 || c.Params.Aim.IsPair() {
		return nil
	}
	for _, hold := range slices.Sorted(maps.Keys(c.shorter)) {
		holds = append(holds, Hold{hold, c.shorter[hold]})
	}
	return append(holds, Hold{c.Params.Aim.Hold, c.Replays})
}

// readCases reads the saved cases, and the trials at their points.
func (s *Side) readCases() error {
	for _, folder := range s.Run.Folders {
		cases := s.casesIn(folder)
		if len(cases) == 0 {
			continue
		}
		match := func(t *probes.Trial) {
			for _, c := range cases {
				if t.Side == s.Name && samePlace(t.Aim, c.Params.Aim) {
					c.add(s.Judge(t))
				}
			}
		}
		if err := folder.EachTrial(match); err != nil {
			return err
		}
		if err := folder.EachExtra(match); err != nil {
			return err
		}
		for _, c := range cases {
			s.Sweep.keepCase(c)
		}
	}
	if unsaved := len(s.Sweep.Findings) - len(s.Sweep.Cases); unsaved > 0 {
		s.note(gap.NoCase, "no case was saved for %s", words.Of(unsaved, len(s.Sweep.Findings), "finding"))
	}
	return nil
}

// casesIn leaves out a case that has no finding, as under other rules it may not.
func (s *Side) casesIn(folder *store.Folder) (cases []*Case) {
	for _, saved := range folder.Cases() {
		if saved.Params.Aim == nil {
			continue
		}
		way := Way{Rule: saved.Rule, Subject: saved.Subject, Again: saved.Params.Aim.Again}
		if finding := s.Sweep.Findings.find(way); finding != nil && saved.Params.Side == s.Name {
			cases = append(cases, &Case{SavedCase: saved, Finding: finding, shorter: map[time.Duration]Repeats{}})
		}
	}
	return cases
}

// keepCase keeps, of the cases that were saved for one finding, the one that replays best.
func (w *Sweep) keepCase(c *Case) {
	i := slices.IndexFunc(w.Cases, func(known *Case) bool { return known.Finding == c.Finding })
	switch {
	case c.Example.Trial == nil: // no stored trial bears it out
	case i < 0:
		w.Cases = append(w.Cases, c)
	case cmp.Or(c.Replays.Reproduced-w.Cases[i].Replays.Reproduced, c.Replays.Trials-w.Cases[i].Replays.Trials) > 0:
		w.Cases[i] = c
	}
}

func samePlace(a, b *probes.Aim) bool {
	return a != nil && a.Point == b.Point && a.Again == b.Again && a.Disk == b.Disk && a.Then.Site == b.Then.Site && a.Then.N == b.Then.N
}

// add takes in a trial at the case's point, with any hold.
func (c *Case) add(t Judged) {
	reproduced := c.Finding.ReproducedBy(t)
	if t.Purpose == probes.Stall {
		c.addStall(t, reproduced)
		return
	}
	if t.Aim.Hold != c.Params.Aim.Hold {
		return
	}
	if t.Purpose == probes.Replay && t.Aim.Pinned == c.Params.Aim.Pinned {
		c.Replays.add(reproduced)
	}
	if reproduced && t.Trace().Hit != nil && (c.Example.Trial == nil || tellsMore(t.Trial, c.Example.Trial)) {
		c.Example = t
	}
}

// addStall leaves out a trial that missed the point or could not tell, as that does not show
// its hold to be too short.
func (c *Case) addStall(t Judged, reproduced bool) {
	if t.Aim.Hold < c.Params.Aim.Hold && t.Trace().Hit != nil && c.Finding.decidedBy(t) {
		repeats := c.shorter[t.Aim.Hold]
		repeats.add(reproduced)
		c.shorter[t.Aim.Hold] = repeats
	}
}

// tellsMore reports whether one trial has a stack that another at the same point lacks.
func tellsMore(t, other *probes.Trial) bool {
	if met := t.Trace().Hit.Partner != nil; met != (other.Trace().Hit.Partner != nil) {
		return met
	}
	if hasStack := len(t.Trace().Stack) > 0; hasStack != (len(other.Trace().Stack) > 0) {
		return hasStack
	}
	return hung(t) != nil && hung(other) == nil
}
