package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis/stats"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// Tally is what the trials of one side came to. It refers to no trial.
type Tally struct {
	Trials              int                    `json:"trials"`
	Violated            int                    `json:"violated"`
	Inconclusive        int                    `json:"inconclusive"`
	Causes              map[string]int         `json:"causes,omitempty"` // of the inconclusive trials
	Doubts              []string               `json:"doubts,omitempty"` // what keeps the run as a whole from having held
	Endings             map[string]int         `json:"endings"`          // how the target ended → trials; each of several programs counts
	Delay               *Delays                `json:"delay,omitempty"`  // of the timed trials
	Again               *Delays                `json:"again,omitempty"`  // from the first signal to the second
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
	Deploy    *Deploy                     `json:"deploy,omitempty"`
	Programs  []Program                   `json:"programs,omitempty"`
	Uses      []Use                       `json:"uses,omitempty"`
	Points    *Points                     `json:"points,omitempty"`
	Replay    *Replay                     `json:"replay,omitempty"`
	// Postmortem is that of the worst violated trial that hung, and of the worst that panicked.
	Postmortem
}

// Count is how many trials had any of a thing, and how many there were in all.
type Count struct {
	Trials int `json:"trials"`
	Total  int `json:"total"`
}

func (c *Count) add(n int) {
	c.Trials += min(n, 1)
	c.Total += n
}

// Plus returns the count of the trials of both.
func (c Count) Plus(more Count) Count { return Count{c.Trials + more.Trials, c.Total + more.Total} }

func (c Count) String() string {
	if c.Total == 0 {
		return "0"
	}
	return fmt.Sprintf("%d in %s", c.Total, words.Count(c.Trials, "trial"))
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
	// NotApplicable is set if it cannot be broken under the scenario.
	NotApplicable bool `json:"not_applicable,omitempty"`
	Asked         bool `json:"asked,omitempty"` // by the scenario as it was written
}

// RuleTally is a rule's result while it is being counted.
type RuleTally struct {
	*RuleResult
	Violation judge.Ruling // the worst

	outcomes map[judge.Outcome]int
	whyOpen  string // why the latest trial that did not test it did not
}

func (r *RuleTally) add(ruling judge.Ruling) {
	r.outcomes[ruling.Outcome]++
	switch ruling.Outcome {
	case judge.Broken:
		r.Broken++
		r.Tested++
		r.Example = cmp.Or(r.Example, ruling.Reason)
		if r.Broken == 1 || ruling.Size > r.Violation.Size {
			r.Violation, r.Worst = ruling, ruling.Reason
		}
	case judge.Kept:
		r.Tested++
	default:
		if ruling.Outcome == judge.Suspect || r.outcomes[judge.Suspect] == 0 {
			r.whyOpen = ruling.Reason
		}
	}
}

// leftOpen counts the trials that were judged by the rule, and did not test it.
func (r RuleTally) leftOpen() (trials int) {
	for _, n := range r.outcomes {
		trials += n
	}
	return trials - r.Tested
}

// sumUpRules completes the result of each rule, once all trials are counted.
func (s *Side) sumUpRules() {
	for _, r := range s.RuleTallies {
		r.Of = r.Tested
		switch {
		case r.Tested == 0:
			r.Untested, r.NotApplicable = r.whyOpen, r.outcomes[judge.NotApplicable] > 0
		case s.Sweep != nil: // its points are enumerated, and are no sample
		case r.Broken == 0:
			r.High = stats.CleanBound(r.Of)
		default:
			r.Low, r.High = stats.ClopperPearson(r.Broken, r.Of)
		}
		if r.Broken > 0 {
			s.Violations[r.Rule] = r.Broken
		}
		if details := slices.Concat(r.Violation.Remarks, r.Violation.Histories); len(details) > 0 {
			s.Details[r.Rule] = details
		}
	}
}
