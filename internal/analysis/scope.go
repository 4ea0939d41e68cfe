package analysis

import (
	"maps"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file lists what lay outside a run's scope. None of it keeps the run from holding.

func (s *Side) listScope() {
	for _, m := range s.survey.NeverHandled() {
		if s.Violated == 0 && !s.isLaterReplica(m.Name) {
			s.note(gap.NoShutdownCode,
				"%s had no handler for %s and died of it, so no shutdown code of its own ran%s", topology.Title(m.Name), m.Signal,
				when(!s.Model.Format1 && !s.Model.Finishes, "; if it was still starting, say under ready when it is up"))
		}
	}
	if keys := s.survey.Unsettled(); len(keys) > 0 {
		s.note(gap.BufferingUnknown, "the lines of %s could not be tried on a terminal; "+
			"if the target buffers them, their times are those of the flush", strings.Join(keys, " and "))
	}
	if s.Model.OnTerminal && s.orphansWereTested() {
		s.note(gap.Terminal, "on a terminal the target's exit sends HUP to its process group, "+
			"so a child that would be an orphan without one is not seen")
	}
	for _, name := range slices.Sorted(maps.Keys(s.spared)) {
		s.note(gap.NotHonoured, "%s went over its memory limit of %v, and was not killed: %s would have sized itself "+
			"by that limit, which it cannot see in a trial", name, s.spared[name].Limit, s.spared[name].Spared)
	}
	s.listUnjudgedLosses()
	s.listSurvivalScope()
	if s.loadEndedEarly > 0 {
		s.note(gap.LoadEnded, "load.command had ended before the signal in %s",
			words.Count(s.loadEndedEarly, "trial"))
	}
	for _, failure := range slices.Sorted(maps.Keys(s.helperFailures)) {
		s.note(gap.HelperFailed, "%s in %s, which no rule judges", failure, words.Count(s.helperFailures[failure], "trial"))
	}
}

func (s *Side) orphansWereTested() bool {
	return slices.ContainsFunc(s.RuleTallies, func(r RuleTally) bool {
		return s.Model.Rule(r.Rule).HiddenByTerminal && r.Broken == 0 && r.outcomes[judge.Kept] > 0
	})
}

func when(shown bool, text string) string {
	if shown {
		return text
	}
	return ""
}

// WithoutHandler lists the programs that only die of their signal.
func (s *Side) WithoutHandler() (names []string) {
	for _, m := range s.survey.NeverHandled() {
		names = append(names, m.Name)
	}
	return names
}
