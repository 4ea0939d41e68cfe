package analysis

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// This file says where in a program a trial acted, and whether a finding needs a place at all.

// At returns the place in the program that a trial's point stands for: its line, or else the
// frame of its stack that the user is most likely to know.
func At(t *probes.Trial) (at probes.Frame, known bool) {
	stack := t.Trace().Stack
	if t.Aim != nil && t.Aim.IsLine() {
		at = probes.Frame{Location: t.Aim.Site}
		if i := slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Location == at.Location }); i >= 0 {
			at.Origin = stack[i].Origin
		}
		return at, true
	}
	for _, fits := range []func(probes.Frame) bool{
		func(f probes.Frame) bool { return f.Origin == probes.Own },
		func(f probes.Frame) bool { return f.Origin == probes.Dependency },
		func(f probes.Frame) bool { return f.Origin != probes.Standard },
	} {
		if i := slices.IndexFunc(stack, fits); i >= 0 {
			return stack[i], true
		}
	}
	return probes.Frame{}, false
}

// place is a point, with the first signal or the second.
type place struct {
	probes.Point
	again bool
}

// spread counts the points that were reached, by what a finding did there.
type spread struct {
	showed  int
	died    int // it did not show, and the target died for want of a handler
	cleanly int // it did not show, and the target ran its shutdown
}

func (w *Sweep) spreadOf(f *Finding) (counts spread) {
	for at, ranOn := range w.reached {
		switch {
		case at.again != f.Again:
		case f.Points[at.Point]:
			counts.showed++
		case ranOn:
			counts.cleanly++
		default:
			counts.died++
		}
	}
	return counts
}

// MayFailEverywhere reports whether it takes plain stops to tell if a finding is a narrow race.
// A point at which the target only died does not settle that, as it may lie in the start-up.
func (s *Side) MayFailEverywhere(f *Finding) bool {
	counts := s.Sweep.spreadOf(f)
	return counts.showed > 1 && counts.cleanly == 0
}

// readControls decides which findings are no narrow race. That every point fails does not
// show it by itself: those that were reached may be just the few that lie in the race.
func (s *Side) readControls() error {
	var suspects Findings
	for _, f := range s.Sweep.Findings {
		if s.MayFailEverywhere(f) {
			f.AtEveryPoint = s.Sweep.spreadOf(f).died == 0
			suspects = append(suspects, f)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	err := s.Run.EachExtra(func(t *probes.Trial) {
		if t.Purpose != probes.Control || t.Side != s.Name {
			return
		}
		control := s.Judge(t)
		for _, f := range suspects {
			// A stop with one signal does not speak against a finding of the second.
			isAlike := !f.Again || t.Again != nil
			if shown := f.ReproducedBy(control); shown || isAlike && f.decidedBy(control) {
				f.Controls.add(shown)
			}
		}
	})
	for _, f := range suspects {
		f.Everywhere = s.Sweep.isEverywhere(f)
	}
	return err
}

func (w *Sweep) isEverywhere(f *Finding) bool {
	switch plain := f.Controls; {
	case !f.AtEveryPoint:
		return plain.Trials > 1 && plain.Reproduced == plain.Trials
	case plain.Trials == 0:
		return w.isWhole()
	default:
		return plain.Reproduced > 0
	}
}

// isWhole reports whether every point of the program was tried.
func (w *Sweep) isWhole() bool {
	return w.excluded == 0 && len(w.Points) >= w.listed && w.Count(PointLeft) == 0
}
