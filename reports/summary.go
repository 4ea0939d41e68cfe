// Package reports sums up stored runs, and renders the summaries.
//
// [Open] returns the [Summary] of a run's folder, as package harness does of a run that
// it has just made. The verdicts and findings in it come from the one analysis that also
// steered the run. This package adds the statistics, and starts no process.
package reports

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// summaryFormat is the version of the shape of a summary and its reports.
const summaryFormat = 1

// Summary is the result of a run, as summary.json holds it.
type Summary struct {
	Format   int               `json:"format"`
	Kind     Kind              `json:"kind"`
	Verdict  scenarios.Verdict `json:"verdict"`
	Headline string            `json:"headline"` // the verdict in one line, with none of the target's text
	Name     string            `json:"name,omitempty"`
	Runtime  string            `json:"runtime"`
	// Tested says, for a reviewer, how the target was stopped, under what load, by which rules
	// it was judged, and how often.
	Tested string `json:"tested"`
	// NotCovered is all that the verdict does not speak for, of both sides or of all runs.
	NotCovered []Gap `json:"not_covered"`
	// Tally is, for a comparison, that of its after side; for a suite, the counts of all runs.
	Tally

	Change         Change   `json:"change,omitempty"`
	Before         *Summary `json:"before,omitempty"`
	After          *Summary `json:"after,omitempty"`
	Overlap        *Overlap `json:"overlap,omitempty"`
	Tests          []Test   `json:"tests,omitempty"`
	TrialsToSettle int      `json:"trials_to_settle,omitempty"`

	Runs   []*Summary `json:"runs,omitempty"`
	NotRun int        `json:"not_run,omitempty"` // further runs, which a suite ended before

	Warnings []string  `json:"warnings"`
	Run      *Manifest `json:"run,omitempty"`
	Dirs     []string  `json:"dirs,omitempty"` // where it is stored

	side       *side       // what one side's summary was made from; nil in one decoded from JSON
	imbalances []imbalance // of a comparison
}

// Tally is what the trials of one side came to.
type Tally struct {
	Trials              int                    `json:"trials"`
	Violated            int                    `json:"violated"`
	Inconclusive        int                    `json:"inconclusive"`
	Causes              map[string]int         `json:"causes,omitempty"` // of the inconclusive trials
	Doubts              []string               `json:"doubts,omitempty"` // what keeps the run as a whole from having held
	Endings             map[string]int         `json:"endings"`          // how the target ended → trials
	Window              Window                 `json:"window"`
	Starts              Count                  `json:"starts"`
	LateStarts          Count                  `json:"late_starts"`
	StartsAfterSentinel Count                  `json:"starts_after_sentinel"`
	Ties                Count                  `json:"ties"`
	NoHandler           int                    `json:"died_without_handler"`
	Violations          map[scenarios.Rule]int `json:"violations"`
	Rules               []RuleResult           `json:"rules,omitempty"`
	// Details has, for some broken rules, further lines on the worst violation.
	Details   map[scenarios.Rule][]string `json:"details,omitempty"`
	Diagnoses []scenarios.Diagnosis       `json:"diagnoses"`
	Poll      *PollGaps                   `json:"poll,omitempty"`
	Requests  *Requests                   `json:"requests,omitempty"`
	Restarts  *Restarts                   `json:"restarts,omitempty"`
	Work      *Work                       `json:"work,omitempty"`
	Target    *probes.Process             `json:"target,omitempty"` // in the first trial
	Watched   map[probes.Name]string      `json:"watched,omitempty"`
	Programs  []Program                   `json:"programs,omitempty"`
	Uses      []Use                       `json:"uses,omitempty"`
	Points    *Points                     `json:"points,omitempty"`
	Findings  []Finding                   `json:"findings,omitzero"`
	Replay    *Replay                     `json:"replay,omitempty"`
	// Postmortem is that of the worst violated trial that hung, and of the worst that panicked.
	Postmortem
}

// Window is the distribution of windows, in milliseconds. Missing sentinels
// rank above every measured window. A figure is nil where there is none: with
// too few trials, or where it falls among the missing.
type Window struct {
	N          int      `json:"n"`
	Missing    int      `json:"missing"`
	Min        *float64 `json:"min_ms"`
	Median     *float64 `json:"median_ms"`
	Max        *float64 `json:"max_ms"` // the longest measured
	MedianLow  *float64 `json:"median_low_ms,omitempty"`
	MedianHigh *float64 `json:"median_high_ms,omitempty"`
	P95        *float64 `json:"p95_ms,omitempty"`
	P99        *float64 `json:"p99_ms,omitempty"`
	Traced     bool     `json:"traced,omitempty"`
	Polled     int      `json:"polled,omitempty"` // windows known only to the millisecond
}

// Count is how many trials had any of a thing, and how many there were in all.
type Count struct {
	Trials int `json:"trials"`
	Total  int `json:"total"`
}

// RuleResult is one rule over all trials.
type RuleResult struct {
	Rule     scenarios.Rule `json:"rule"`
	Broken   int            `json:"broken"`
	Of       int            `json:"of"`                 // the trials that tested it
	Tested   int            `json:"tested"`             // the same
	Low      float64        `json:"rate_low"`           // Clopper-Pearson, 95%; not for sweeps
	High     float64        `json:"rate_high"`          // with none broken, one-sided
	Example  string         `json:"example,omitempty"`  // the first violation
	Worst    string         `json:"worst,omitempty"`    // the worst
	Untested string         `json:"untested,omitempty"` // why no trial tested it

	notApplicable bool
	asked         bool
}

// PollGaps is the interval that the poll really achieved, in milliseconds.
type PollGaps struct {
	N       int     `json:"n"`
	Median  float64 `json:"median_ms"`
	P99     float64 `json:"p99_ms"`
	Max     float64 `json:"max_ms"`
	Starved bool    `json:"starved"`
}

// ExitCode is the status that racewindow exits with: 0 held, 1 violated or
// a required change not met, 3 inconclusive.
func (s *Summary) ExitCode() int {
	unmet := s.unmet()
	for _, run := range s.Runs {
		unmet = unmet || run.unmet()
	}
	switch {
	case s.Verdict == scenarios.Violated || unmet:
		return 1
	case s.Verdict == scenarios.Held:
		return 0
	default:
		return 3
	}
}

// Require makes any other change of a comparison give exit code 1.
func (s *Summary) Require(change Change) {
	for _, run := range s.parts() {
		if run.Run != nil { // one side of a comparison has no change
			run.Run.Require = change
			run.writeHeadline()
		}
	}
}

func (s *Summary) unmet() bool {
	return s.Kind == KindCompare && s.required() != "" && s.required() != s.Change
}

func (s *Summary) required() Change {
	if s.Run == nil {
		return ""
	}
	return s.Run.Require
}

// manifest returns that of the run. One side of a comparison has none of its own.
func (s *Summary) manifest() *Manifest {
	if s.Run == nil {
		return manifestOf(s.side.Run)
	}
	return s.Run
}

// parts returns the runs of a suite, or else the summary itself.
func (s *Summary) parts() []*Summary {
	if s.Kind == KindSuite {
		return s.Runs
	}
	return []*Summary{s}
}

// sides returns the before and after of a comparison, or else the summary itself.
func (s *Summary) sides() []*Summary {
	if s.Kind == KindCompare {
		return []*Summary{s.Before, s.After}
	}
	return []*Summary{s}
}
