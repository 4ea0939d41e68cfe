package harness

import (
	"cmp"
	"context"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
)

// This file finds a case's point in a version whose lines have moved.

// mostScouted bounds the lines of one function that are tried.
const mostScouted = 200

// follow returns a first trial at the point that stands for the shot's in this version.
func (j *job) follow(ctx context.Context, s *liveSide, way analysis.Way, shot probes.Shot) (*probes.Trial, error) {
	trial, err := s.aim(ctx, shot)
	if err != nil || trial.Hit != nil {
		return trial, err
	}
	saved := *shot.Aim
	switch moved := trial.Moved; {
	case !saved.IsLine() && saved.Site.Line > 0 && saved.Site.Function != "" && !s.isViolated(trial):
		saved.Site = probes.Location{Function: saved.Site.Function}
		shot.Aim = &saved
		if inFunction, err := s.aim(ctx, shot); err != nil || inFunction.Hit != nil {
			return inFunction, err
		}
		return trial, nil
	case moved == nil || len(moved.Lines) == 0:
		return trial, nil
	case moved.Anchor.Shape == saved.Anchor.Shape: // the function has only moved
		shot.Aim = &aimsIn(*moved, saved)[0]
		return s.aim(ctx, shot)
	default:
		return j.scout(ctx, s, way, shot, aimsIn(*moved, saved))
	}
}

// aimsIn returns one for each line of a function, the nearest first to where the saved one would be.
func aimsIn(function probes.Moved, saved probes.Aim) (aims []probes.Aim) {
	expected := saved.Site.Line - saved.Anchor.First + function.Anchor.First
	for _, line := range function.Lines {
		aim := saved
		aim.Site = line
		aim.Anchor = function.Anchor
		aims = append(aims, aim)
	}
	distance := func(aim probes.Aim) int { return max(aim.Site.Line-expected, expected-aim.Site.Line) }
	slices.SortStableFunc(aims, func(a, b probes.Aim) int { return cmp.Compare(distance(a), distance(b)) })
	return aims[:min(len(aims), mostScouted)]
}

// scout tries every line of a function that has changed, since the race may now lie at any.
// It returns the worst trial, and of equals the first.
func (j *job) scout(
	ctx context.Context, s *liveSide, way analysis.Way, shot probes.Shot, aims []probes.Aim,
) (*probes.Trial, error) {
	j.manifest.Case.Scouted = len(aims)
	j.progress.say("the case's function has changed, so each of its lines is tried")
	trials := make([]*probes.Trial, len(aims))
	_, err := batch{size: len(aims), crowding: j.crowdingOf(s)}.run(ctx, func(ctx context.Context, i int) (err error) {
		atLine := shot
		atLine.Aim = &aims[i]
		trials[i], err = s.aim(ctx, atLine)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, fits := range []func(analysis.Judged) bool{
		way.ReproducedBy,
		func(t analysis.Judged) bool { return t.Verdict == judge.Violated },
		func(t analysis.Judged) bool { return t.Verdict == judge.Held },
	} {
		for _, trial := range trials {
			if fits(analysis.Judged{Trial: trial, Judgement: s.analysis.Judge(trial)}) {
				return trial, nil
			}
		}
	}
	return trials[0], nil
}
