package analysis

import (
	"cmp"
	"fmt"

	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Replay is what the trials of a replay came to, beside its case.
type Replay struct {
	Way
	Reproduced int     // the trials that broke the rule in the way that was saved
	Example    *Judged // the first of them
	Otherwise  int     // the trials that broke only another rule, or this one in another way
	Other      *Judged // the first of those

	saved store.ReplayedCase
	taken *probes.Point // the point of the trials, if this version has it
}

// newReplay returns nil for any other run, and for a replay that did not record its case.
func newReplay(m store.Manifest) *Replay {
	if m.Case == nil {
		return nil
	}
	return &Replay{Way: Way{Rule: m.Rule, Subject: m.Case.Subject}, saved: *m.Case}
}

func (r *Replay) add(t Judged) {
	if t.Aim != nil {
		r.taken = &t.Aim.Point
	}
	switch {
	case r.ReproducedBy(t):
		r.Reproduced++
		r.Example = cmp.Or(r.Example, &t)
	case t.Verdict == scenarios.Violated:
		r.Otherwise++
		r.Other = cmp.Or(r.Other, &t)
	}
}

// concludeReplay says so if the trials were not simply at the saved point.
func (s *Side) concludeReplay() {
	r := s.Replay
	if r.Example != nil {
		s.Worst = r.Example
	}
	switch saved := r.saved.Point; {
	case r.taken == nil:
	case r.saved.Scouted > 0:
		s.note("point-moved", fmt.Sprintf(
			"the case was saved at %s of another version; after %s there and around it, %s was taken; "+
				"only a sweep tries the rest",
			saved.Words(), words.Count(r.saved.Scouted, "trial"), r.taken.Words()))
	case *r.taken != saved && saved.IsLine():
		s.note("point-moved", fmt.Sprintf(
			"the case was saved at %s, and that function has moved; its line is now %s",
			saved.Words(), r.taken.Words()))
	case *r.taken != saved:
		s.note("point-moved", fmt.Sprintf("the case was saved at %v, which in this version is %v", saved, r.taken))
	}
}
