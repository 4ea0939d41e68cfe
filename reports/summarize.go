package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// summarize reads the trials twice: how they are judged can depend on all of
// them, and a long run does not fit in memory.
func (r *run) summarize() (*Summary, error) {
	sides := map[string]*side{}
	for _, spec := range r.manifest.Sides {
		sides[spec.Name] = newSide(r, spec)
	}
	onSide := func(visit func(*side, *probes.Trial)) func(*probes.Trial) {
		return func(t *probes.Trial) {
			if s := sides[t.Side]; s != nil {
				visit(s, t)
			}
		}
	}
	survey := onSide(func(s *side, t *probes.Trial) {
		if t.Purpose != probes.Replay {
			s.survey.Add(t)
		}
	})
	for _, pass := range []struct {
		file  string
		visit func(*probes.Trial)
	}{{trialsFile, survey}, {extrasFile, survey}, {trialsFile, onSide((*side).add)}} {
		if err := r.each(pass.file, pass.visit); err != nil {
			return nil, err
		}
	}
	var summaries []*Summary
	for _, spec := range r.manifest.Sides {
		summary, err := sides[spec.Name].summary()
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, summary)
	}
	s := summaries[0]
	if len(summaries) == 2 {
		s = compare(summaries[0], summaries[1])
	}
	manifest := r.manifest
	if len(r.folders) > 1 {
		manifest.Shard = Shard{}
	}
	s.Name, s.Run = manifest.Name, &manifest
	for _, f := range r.folders {
		s.Dirs = append(s.Dirs, f.dir)
		for _, warning := range slices.Concat(f.manifest.Warnings, f.damage, r.unevenness(f)) {
			if !slices.Contains(s.Warnings, warning) {
				s.Warnings = append(s.Warnings, warning)
			}
		}
	}
	if missing := r.missingShards(); len(missing) > 0 && !r.alone {
		s.Warnings = append(s.Warnings, "Missing shards: "+strings.Join(missing, ", ")+".")
	}
	if r.judgedBy != "" {
		s.Warnings = append(s.Warnings, "The trials were judged again, by the rules of "+r.judgedBy+".")
	}
	s.Require(manifest.Require)
	return s, nil
}

func (r *run) unevenness(f *folder) []string {
	if f.manifest.Kernel == r.manifest.Kernel {
		return nil
	}
	return []string{fmt.Sprintf("Shard %v ran on kernel %s, and shard %v on %s.", f.manifest.Shard, f.manifest.Kernel, r.manifest.Shard, r.manifest.Kernel)}
}

// shortfall says how the trials at hand fall short of the plan, if they do.
func (r *run) shortfall(what string, done, planned int) (doubts []string) {
	if missing := r.missingShards(); len(missing) > 0 && !r.alone {
		doubts = append(doubts, fmt.Sprintf("%d of %d shards are missing", len(missing), r.manifest.Shard.Count))
	}
	if done >= planned {
		return doubts
	}
	why := "the run did not finish"
	for _, f := range r.folders {
		if f.manifest.Cut != "" {
			why = f.manifest.Cut
		}
	}
	return append(doubts, fmt.Sprintf("%d of %d %s were left: %s", planned-done, planned, what, why))
}

// plannedTrials counts the timed trials that the shards at hand were to run.
func (r *run) plannedTrials(s *scenarios.Scenario) (planned int) {
	for index := range s.Trials {
		if r.has(func(shard Shard) bool { return shard.HasTrial(index) }) {
			planned++
		}
	}
	return planned
}
