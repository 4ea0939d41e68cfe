package sweep

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Around returns the plan's aims to which a race may have moved that another version has at an
// aim, the nearest first. They have that one's hold and signal.
func (p Plan) Around(saved probes.Aim) []probes.Aim {
	const tooFar = 4
	distance := func(try Try) int {
		switch {
		case saved.Disk != "" && (try.Phase != saved.Phase || try.Words() != saved.Words()): // few, and a sync may be missing at any
			return 1
		case try.Phase != saved.Phase || try.Process != saved.Process || try.IsLine() != saved.IsLine():
			return tooFar
		case saved.IsLine() && try.Site.Function == saved.Site.Function, !saved.IsLine() && try.Words() == saved.Words():
			return 0
		case saved.IsLine() && try.Site.File == saved.Site.File, !saved.IsLine() && try.Detail == saved.Detail:
			return 1
		case try.origin == probes.Own, !try.IsLine() && isVisible(try.class):
			return 2
		case try.meets:
			return 3
		default:
			return tooFar
		}
	}
	near := slices.DeleteFunc(slices.Concat(p.Tries, p.Rare), func(try Try) bool { return distance(try) == tooFar })
	slices.SortStableFunc(near, func(a, b Try) int { return cmp.Compare(distance(a), distance(b)) })
	var aims []probes.Aim
	taken := map[probes.Point]bool{}
	for _, try := range near {
		if !taken[try.Point] {
			taken[try.Point] = true
			aim := try.Aim
			aim.Hold, aim.Again, aim.Pinned, aim.LateExit = saved.Hold, saved.Again, saved.Pinned, saved.LateExit
			aim.Disk = saved.Disk
			aims = append(aims, aim)
		}
	}
	return aims
}
