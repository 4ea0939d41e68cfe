package analysis

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// This file says where in a program a trial acted, and whether a finding needs a place at all.

// At returns the place in the program that a trial's point stands for: its line, or else the
// frame of its stack that the user is most likely to know.
func At(t *probes.Trial) (at probes.Frame, known bool) {
	var stack []probes.Frame
	if t.Hit != nil {
		stack = t.Hit.Stack
	}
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

// FailsEverywhere reports whether a finding showed at every point that was reached, and at
// two or more. A point at which the target only died, having no handler yet, says nothing.
func (s *Side) FailsEverywhere(f *Finding) bool {
	showing := 0
	for at, ranOn := range s.Sweep.reached {
		switch {
		case at.again != f.Again:
		case f.Points[at.Point]:
			showing++
		case ranOn:
			return false
		}
	}
	return showing > 1
}

// readControls decides which findings are no narrow race. That every point fails does not
// show it by itself: those that were reached may be just the few that lie in the race.
func (s *Side) readControls() error {
	var suspects Findings
	for _, f := range s.Sweep.Findings {
		if s.FailsEverywhere(f) {
			f.AtEveryPoint = true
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
		f.Everywhere = f.Controls.Reproduced > 0 || f.Controls.Trials == 0 && s.Sweep.isWhole()
	}
	return err
}

// isWhole reports whether every point of the program was tried.
func (w *Sweep) isWhole() bool {
	return w.excluded == 0 && len(w.Points) >= w.listed && w.Count(PointLeft) == 0
}
