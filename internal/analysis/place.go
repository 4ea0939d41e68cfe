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

// readControls sets the plain stops against the findings that showed at every point.
func (s *Side) readControls() error {
	suspects := slices.DeleteFunc(slices.Clone(s.Sweep.Findings), func(f *Finding) bool {
		return !s.FailsEverywhere(f)
	})
	if len(suspects) == 0 {
		return nil
	}
	return s.Run.EachExtra(func(t *probes.Trial) {
		if t.Purpose != probes.Control || t.Side != s.Name {
			return
		}
		control := s.Judge(t)
		for _, f := range suspects {
			f.Controls.add(f.ReproducedBy(control))
		}
	})
}
