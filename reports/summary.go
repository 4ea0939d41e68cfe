package reports

import (
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Summary is the result of a run, as summary.json holds it.
type Summary struct {
	Format   int               `json:"format"`
	Kind     Kind              `json:"kind"`
	Verdict  scenarios.Verdict `json:"verdict"`
	Headline string            `json:"headline"` // the verdict in one line, with none of the target's text
	Name     string            `json:"name,omitempty"`
	Runtime  string            `json:"runtime"`
	// Tally is, for a comparison, that of its after side; for a suite, the counts of all runs.
	Tally

	Change         Change   `json:"change,omitempty"`
	Before         *Summary `json:"before,omitempty"`
	After          *Summary `json:"after,omitempty"`
	Overlap        *Overlap `json:"overlap,omitempty"`
	Tests          []Test   `json:"tests,omitempty"`
	TrialsToSettle int      `json:"trials_to_settle,omitempty"`

	Runs []*Summary `json:"runs,omitempty"`

	Warnings []string  `json:"warnings"`
	Run      *Manifest `json:"run,omitempty"`
	Dirs     []string  `json:"dirs,omitempty"` // where it is stored

	side *side // what one side's summary was made from
}

// Tally is what the trials of one side came to.
type Tally struct {
	Trials              int                    `json:"trials"`
	Violated            int                    `json:"violated"`
	Inconclusive        int                    `json:"inconclusive"`
	Causes              map[string]int         `json:"causes,omitempty"` // of the inconclusive trials
	Doubts              []string               `json:"doubts,omitempty"` // what keeps the run as a whole from having held
	Window              Window                 `json:"window"`
	Starts              Count                  `json:"starts"`
	LateStarts          Count                  `json:"late_starts"`
	StartsAfterSentinel Count                  `json:"starts_after_sentinel"`
	Ties                Count                  `json:"ties"`
	NoHandler           int                    `json:"died_without_handler"`
	Violations          map[scenarios.Rule]int `json:"violations"`
	Rules               []RuleResult           `json:"rules,omitempty"`
	Diagnoses           []scenarios.Diagnosis  `json:"diagnoses"`
	Poll                *PollGaps              `json:"poll,omitempty"`
	Requests            *Requests              `json:"requests,omitempty"`
	Target              *probes.Process        `json:"target,omitempty"` // in the first trial
	Watched             map[probes.Name]string `json:"watched,omitempty"`
	Points              *Points                `json:"points,omitempty"`
	Findings            []Finding              `json:"findings,omitzero"`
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

func (c *Count) add(n int) {
	c.Trials, c.Total = c.Trials+min(n, 1), c.Total+n
}

// RuleResult is one rule over all trials.
type RuleResult struct {
	Rule     scenarios.Rule `json:"rule"`
	Broken   int            `json:"broken"`
	Of       int            `json:"of"`                 // the trials that could tell
	Tested   int            `json:"tested"`             // those in which something could have broken it
	Low      float64        `json:"rate_low"`           // Clopper-Pearson, 95%; not for sweeps
	High     float64        `json:"rate_high"`          // with none broken, one-sided
	Example  string         `json:"example,omitempty"`  // the first violation
	Untested string         `json:"untested,omitempty"` // why no trial tested it

	notApplicable bool
}

// PollGaps is the interval that the poll really achieved, in milliseconds.
type PollGaps struct {
	N       int     `json:"n"`
	Median  float64 `json:"median_ms"`
	P99     float64 `json:"p99_ms"`
	Max     float64 `json:"max_ms"`
	Starved bool    `json:"starved"`
}

// Requests counts load.http's requests by their answer.
type Requests struct {
	InFlight map[probes.Answer]int `json:"in_flight"` // fully sent before the signal
	Later    map[probes.Answer]int `json:"later"`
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
		run.Run.Require = change
		if note := fmt.Sprintf("; %s was required", change); run.unmet() && !strings.HasSuffix(run.Headline, note) {
			run.Headline += note
		}
	}
}

func (s *Summary) unmet() bool {
	return s.Kind == KindCompare && s.Run != nil && s.Run.Require != "" && s.Run.Require != s.Change
}

// Suite sums up several runs; its verdict is the worst of theirs.
func Suite(runs ...*Summary) *Summary {
	s := &Summary{Format: probes.Format, Kind: KindSuite, Verdict: scenarios.Held, Warnings: []string{}}
	s.Violations, s.Diagnoses = map[scenarios.Rule]int{}, []scenarios.Diagnosis{}
	for _, run := range runs {
		s.Runs = append(s.Runs, run.parts()...)
	}
	verdicts := map[scenarios.Verdict]int{}
	for _, run := range s.Runs {
		verdicts[run.Verdict]++
		s.Verdict, s.Runtime = scenarios.Worst(s.Verdict, run.Verdict), run.Runtime
		s.Trials, s.Violated, s.Inconclusive = s.Trials+run.Trials, s.Violated+run.Violated, s.Inconclusive+run.Inconclusive
		s.NoHandler += run.NoHandler
		for sum, part := range map[*Count]Count{
			&s.Starts: run.Starts, &s.LateStarts: run.LateStarts, &s.StartsAfterSentinel: run.StartsAfterSentinel, &s.Ties: run.Ties,
		} {
			sum.Trials, sum.Total = sum.Trials+part.Trials, sum.Total+part.Total
		}
		for rule, n := range run.Violations {
			s.Violations[rule] += n
		}
		s.Diagnoses = append(s.Diagnoses, run.Diagnoses...)
	}
	s.Headline = fmt.Sprintf("%s: of %d runs, %d held, %d violated, %d inconclusive", s.Verdict, len(s.Runs),
		verdicts[scenarios.Held], verdicts[scenarios.Violated], verdicts[scenarios.Inconclusive])
	return s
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

// LeftOut notes that a suite ended before so many of its runs began.
func (s *Summary) LeftOut(runs int) {
	_, counts, _ := strings.Cut(s.Headline, ":")
	s.Verdict = scenarios.Worst(s.Verdict, scenarios.Inconclusive)
	s.Headline = fmt.Sprintf("%s:%s; %d more were not run", s.Verdict, counts, runs)
}
