// Package summary has the result of a run as plain data. It is all that a renderer reads, and
// refers to no trial and no file.
package summary

import (
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/analysis/gap"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Version is that of the shape of a summary and its reports.
const Version = 1

// Summary is the result of a run, as summary.json holds it.
type Summary struct {
	Format   int               `json:"format"`
	Kind     store.Kind        `json:"kind"`
	Verdict  scenarios.Verdict `json:"verdict"`
	Headline string            `json:"headline"` // the verdict in one line, with none of the target's text
	Name     string            `json:"name,omitempty"`
	Runtime  string            `json:"runtime"`
	// Tested says, for a reviewer, how the target was stopped, under what load, by which rules
	// it was judged, and how often.
	Tested string `json:"tested"`
	// NotCovered is all that the verdict does not speak for, of both sides or of all runs.
	NotCovered []gap.Gap `json:"not_covered"`
	// Tally is, for a comparison, that of its after side; for a suite, the counts of all runs.
	analysis.Tally
	// Faults is what is wrong, in brief and the worst first. Of a comparison, it is that of the after side.
	Faults   []Fault   `json:"faults,omitempty"`
	Findings []Finding `json:"findings,omitzero"`

	Change         store.Change      `json:"change,omitempty"`
	Before         *Summary          `json:"before,omitempty"`
	After          *Summary          `json:"after,omitempty"`
	Overlap        *analysis.Overlap `json:"overlap,omitempty"`
	Tests          []analysis.Test   `json:"tests,omitempty"`
	TrialsToSettle int               `json:"trials_to_settle,omitempty"`

	// Checks is what an audit found: its faults as they came, and then a line for each other check.
	Checks []Check `json:"checks,omitempty"`

	Runs   []*Summary `json:"runs,omitempty"`
	NotRun int        `json:"not_run,omitempty"` // further runs, which a suite ended before

	Warnings []string        `json:"warnings"`
	Run      *store.Manifest `json:"run,omitempty"`
	Dirs     []string        `json:"dirs,omitempty"` // where it is stored

	// Exhibits is for racewindow's own renderers, and may change in any release.
	Exhibits Exhibits `json:"exhibits,omitzero"`
}

// Finding is one way in which a sweep broke a rule, or a timed run of several programs, and its
// best case.
type Finding struct {
	Rule        scenarios.Rule `json:"rule"`
	Case        string         `json:"case"` // from the run's folder
	Replays     int            `json:"replays"`
	Reproduced  int            `json:"reproduced"` // those that broke the rule in this way
	Points      int            `json:"points"`     // how many break it in this way
	Aim         probes.Aim     `json:"aim,omitzero"`
	Explanation []string       `json:"explanation"`
	Replay      string         `json:"replay"` // the command
	// Histories is what was seen of the first few ids that were lost or doubled, line by line.
	Histories []string `json:"histories,omitempty"`

	// Order is set in place of Aim in a timed run, and Trials in place of Points.
	Order  *probes.Order `json:"order,omitempty"`
	Trials int           `json:"trials,omitempty"`
	Fix    *Fix          `json:"fix,omitempty"`
	// Everywhere is set if it is no narrow race. Aim is then only one of the points at which
	// it shows, and it has no whereabouts and no stall.
	Everywhere bool `json:"everywhere,omitempty"`
	analysis.Whereabouts
	// Stall is the shortest of Holds that showed it in most trials, or else the case's own.
	// It is 0 if it needs none.
	Stall time.Duration `json:"stall_ns,omitempty"`
	// Holds is all that its case was tried with, the shortest first.
	Holds []analysis.Hold `json:"holds,omitempty"`
	analysis.Postmortem
}

// Fix is lines that would mend a finding.
type Fix struct {
	Where string   `json:"where"`
	Lines []string `json:"lines"`
}

// ExitCode is the status that racewindow exits with: 0 held, 1 violated or
// a required change not met, 3 inconclusive.
func (s *Summary) ExitCode() int {
	switch {
	case s.Verdict == scenarios.Violated || slices.ContainsFunc(Runs(s), Unmet):
		return 1
	case s.Verdict == scenarios.Held:
		return 0
	default:
		return 3
	}
}

// Require makes any other change of a comparison give exit code 1.
func (s *Summary) Require(change store.Change) {
	for _, run := range Runs(s) {
		if run.Run == nil { // one side of a comparison has no change
			continue
		}
		run.Headline = strings.TrimSuffix(run.Headline, "; "+string(run.Run.Require)+" was required")
		if run.Run.Require = change; Unmet(run) {
			run.Headline += "; " + string(change) + " was required"
		}
	}
}

// Unmet reports whether a comparison shows another change than the one that is required.
func Unmet(s *Summary) bool {
	return s.Kind == store.Comparison && s.Run != nil && s.Run.Require != "" && s.Run.Require != s.Change
}

// HasRuns reports whether it is of a suite or of an audit.
func HasRuns(s *Summary) bool { return s.Kind == store.SuiteOfRuns || s.Kind == store.AuditOfRuns }

// Runs returns those of a suite or an audit, or else the summary itself.
func Runs(s *Summary) []*Summary {
	if HasRuns(s) {
		return s.Runs
	}
	return []*Summary{s}
}

// Sides returns the before and after of a comparison, or else the summary itself.
func Sides(s *Summary) []*Summary {
	if s.Kind == store.Comparison {
		return []*Summary{s.Before, s.After}
	}
	return []*Summary{s}
}
