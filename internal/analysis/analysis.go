// Package analysis turns the trials of a run into verdicts, findings and statistics, and decides
// what a comparison shows.
//
// It is the only place where that is done. A report shows what [Analyse] makes of the
// stored trials. A run under way is steered by a [Live], which judges and groups with
// the same code; and the cases that it saves are those of [Analyse] too. So what a run
// says, what it saves and what its report shows cannot differ.
package analysis

import (
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Analyse judges a stored run, and returns its sides in the order of its manifest.
//
// It reads the trials twice: how each is judged can depend on all of them, and a long
// run does not fit in memory. On the second reading it shows each to the visitors, before its side counts it.
func Analyse(run *store.Run, visitors ...func(*Side, Judged)) ([]*Side, error) {
	var sides []*Side
	for i, spec := range run.Manifest.Sides {
		var outline *topology.Outline
		if i < len(run.Manifest.Outlines) {
			outline = run.Manifest.Outlines[i]
		}
		sides = append(sides, newSide(run, spec, outline))
	}
	survey := onItsSide(sides, (*Side).addToSurvey)
	if err := run.EachTrial(survey); err != nil {
		return nil, err
	}
	if err := run.EachExtra(survey); err != nil {
		return nil, err
	}
	count := onItsSide(sides, func(s *Side, t *probes.Trial) {
		takeHangs(t, s.inspected)
		judged := s.Judge(t)
		for _, visit := range visitors {
			visit(s, judged)
		}
		s.count(judged)
	})
	if err := run.EachTrial(count); err != nil {
		return nil, err
	}
	if err := readSources(run, sides); err != nil {
		return nil, err
	}
	for _, side := range sides {
		if err := side.conclude(); err != nil {
			return nil, err
		}
	}
	return sides, nil
}

func onItsSide(sides []*Side, visit func(*Side, *probes.Trial)) func(*probes.Trial) {
	return func(t *probes.Trial) {
		for _, side := range sides {
			if side.Name == t.Side {
				visit(side, t)
			}
		}
	}
}
