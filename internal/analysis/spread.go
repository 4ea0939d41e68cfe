package analysis

import (
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
)

// This file says whether a finding is a narrow race, or shows wherever the signal comes.

// fewControls is the most plain stops from which no rate is read.
const fewControls = 9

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
// Nor is a missing sync a race.
func (s *Side) MayFailEverywhere(f *Finding) bool {
	counts := s.Sweep.spreadOf(f)
	return s.Model.Disk == "" && counts.showed > 1 && counts.cleanly == 0
}

// MayComeAnywhere reports whether it takes many plain stops to tell if the signal at a case's point matters:
// the finding shows at a third of all points, or often does not at that one.
func (s *Side) MayComeAnywhere(f *Finding, replays store.Rate) bool {
	counts := s.Sweep.spreadOf(f)
	isWide := counts.showed > 1 && 2*counts.showed >= counts.cleanly
	return !f.Again && s.Model.Disk == "" && (isWide || 4*replays.Reproduced < 3*replays.Trials)
}

func (w *Sweep) replaysOf(f *Finding) Repeats {
	if i := slices.IndexFunc(w.Cases, func(c *Case) bool { return c.Finding == f }); i >= 0 {
		return w.Cases[i].Replays
	}
	return Repeats{}
}

// comesAsOften reports whether many plain stops show a finding, and not clearly less often than its case does.
func (w *Sweep) comesAsOften(f *Finding) bool {
	const leastShown, significant = 2, 0.05
	plain, aimed := f.Controls, w.replaysOf(f)
	if aimed.Trials == 0 || plain.Trials <= fewControls || plain.Reproduced < leastShown {
		return false
	}
	isRarer := plain.Reproduced*aimed.Trials < aimed.Reproduced*plain.Trials
	return !isRarer || stats.Fisher(plain.Reproduced, plain.Trials, aimed.Reproduced, aimed.Trials) > significant
}

// readControls decides which findings are no narrow race. That every point fails does not
// show it by itself: those that were reached may be just the few that lie in the race.
func (s *Side) readControls() error {
	suspects := s.Sweep.Findings
	for _, f := range suspects {
		f.AtEveryPoint = s.MayFailEverywhere(f) && s.Sweep.spreadOf(f).died == 0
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
		f.ByChance = s.Sweep.comesAsOften(f)
		f.Everywhere = f.ByChance || s.MayFailEverywhere(f) && s.isEverywhere(f)
		replays := s.Sweep.replaysOf(f)
		f.Unrepeated = !f.Everywhere && replays.Trials > fewControls && replays.Reproduced == 0
	}
	return err
}

func (s *Side) isEverywhere(f *Finding) bool {
	switch plain := f.Controls; {
	case !f.AtEveryPoint:
		return plain.Trials > 1 && plain.Reproduced == plain.Trials
	case plain.Trials == 0: // then every point of the program must have been tried
		return s.Sweep.lists.Excluded == 0 && s.Points.Total >= s.Sweep.listed && s.Points.Left == 0 && !s.Run.IsDamaged()
	default:
		return plain.Reproduced > 0
	}
}
