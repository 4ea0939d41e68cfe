package reports

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
)

// Open judges the runs stored in dirs, and sums them up. The shards of one run
// are merged; separate runs make a suite.
func Open(dirs ...string) (*Summary, error) { return Rejudge(nil, dirs...) }

// OpenShard is [Open] for the job that ran one shard: it judges that shard
// alone, and does not count the others as missing.
func OpenShard(dir string) (*Summary, error) {
	run, err := store.OpenAlone(dir)
	if err != nil {
		return nil, err
	}
	return summarize(run)
}

// Rejudge is [Open] under the rules of another scenario. Only its expect is
// used; a rule that needs what the trials did not record is inconclusive.
func Rejudge(other *scenarios.Scenario, dirs ...string) (*Summary, error) {
	found, err := store.Open(dirs...)
	if err != nil {
		return nil, err
	}
	var summaries []*Summary
	for _, run := range found.Runs {
		summary, err := summarizeBy(other, run)
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, summary)
	}
	if len(summaries) == 1 && len(found.NotRun) == 0 {
		return summaries[0], nil
	}
	suite := Suite(summaries...)
	suite.NeverRan(found.NotRun...)
	return suite, nil
}

// summarizeBy keeps the run's own rules if it is given none.
func summarizeBy(other *scenarios.Scenario, run *store.Run) (*Summary, error) {
	if other == nil {
		return summarize(run)
	}
	changed := *run.Scenario
	changed.Expect = other.Expect
	if err := changed.Validate(); err != nil {
		return nil, fmt.Errorf("the run in %s cannot be judged by the rules of %s: %w",
			run.Folders[0].Dir, other.Name(), err)
	}
	run.Scenario = &changed
	run.Manifest.Asked = rules.Asked(other.Variants()[0])
	summary, err := summarize(run)
	if err != nil {
		return nil, err
	}
	summary.warn("The trials were judged again, by the rules of " + other.Name() + ".")
	return summary, nil
}

func summarize(run *store.Run) (*Summary, error) {
	sides, err := analysis.Analyse(run)
	if err != nil {
		return nil, err
	}
	s := summarizeSide(sides[0])
	if len(sides) == 2 {
		s = compare(s, summarizeSide(sides[1]))
	}
	s.Name = run.Manifest.Name
	s.Run = manifestOf(run)
	for _, folder := range run.Folders {
		s.Dirs = append(s.Dirs, folder.Dir)
	}
	for _, warning := range run.Warnings() {
		s.warn(warning)
	}
	s.writeHeadline()
	return s, nil
}

func (s *Summary) warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}
