package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/reports/internal/describe"
	"github.com/racewindow/racewindow/scenarios"
)

// Open judges the runs stored in dirs, and sums them up. The shards of one run
// are merged; separate runs make a suite. The folder of an audit gives that audit.
func Open(dirs ...string) (*Summary, error) { return Rejudge(nil, dirs...) }

// OpenShard is [Open] for the job that ran one shard: it judges that shard
// alone, and does not count the others as missing.
func OpenShard(dir string) (*Summary, error) {
	run, err := store.OpenAlone(dir)
	if err != nil {
		return nil, err
	}
	return describe.Run(run)
}

// Rejudge is [Open] under the expect of another scenario, with today's defaults. A rule that
// needs what the trials did not record is inconclusive. It refuses a scenario that would run
// other trials; the scenario may leave out what the run had from a flag or an override.
func Rejudge(other *scenarios.Scenario, dirs ...string) (*Summary, error) {
	if len(dirs) == 1 {
		switch record, home, err := store.FindAudit(dirs[0]); {
		case err != nil:
			return nil, err
		case record != nil && other != nil:
			return nil, fmt.Errorf("%s holds an audit, whose runs each have their own rules; name the folder of one", home)
		case record != nil:
			return openAudit(*record, home)
		}
	}
	found, err := store.Open(dirs...)
	if err != nil {
		return nil, err
	}
	var summaries []*Summary
	for _, run := range found.Runs {
		s, err := summarizeBy(other, run)
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, s)
	}
	if len(summaries) == 1 && len(found.NotRun) == 0 {
		return summaries[0], nil
	}
	suite := Suite(summaries...)
	suite.Dirs = dirs
	suite.NeverRan(found.NotRun...)
	return suite, nil
}

// summarizeBy keeps the run's own rules if it is given none.
func summarizeBy(other *scenarios.Scenario, run *store.Run) (*Summary, error) {
	if other == nil {
		return describe.Run(run)
	}
	changed := *run.Scenario
	masked := mask.Of(other).Scenario(other) // as the run's is
	changed.Format, changed.Expect = probes.Format, masked.Expect
	changed.Secrets = slices.Concat(changed.Secrets, masked.Secrets)
	if err := cmp.Or(checkSameTrials(other, run), changed.Validate()); err != nil {
		return nil, fmt.Errorf("the run in %s cannot be judged by the rules of %s: %w",
			run.Folders[0].Dir, other.Name(), err)
	}
	run.Scenario = &changed
	run.Manifest.Asked = rules.Asked(other.Variants()[0])
	s, err := describe.Run(run)
	if err != nil {
		return nil, err
	}
	s.Warnings = append(s.Warnings, "The trials were judged again, by the rules of "+other.Name()+".")
	return s, nil
}

func checkSameTrials(other *scenarios.Scenario, run *store.Run) error {
	var lines []string
	for _, d := range run.Differences(other) {
		lines = append(lines, fmt.Sprintf("  %s is %s there, and was %s in the run",
			d.Key, cmp.Or(d.InScenario, "unset"), cmp.Or(d.InRun, "unset")))
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("that file differs in what is run:\n%s\n"+
		"Only expect can change once the trials are made. Give those keys the run's values, or make new trials with: %v",
		strings.Join(lines, "\n"), scenarios.Command{"racewindow", "run", other.Name()})
}
