package summary

import (
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
)

// Fault is one way in which one program broke a rule, with all that it takes to begin mending it.
type Fault struct {
	Rule    scenarios.Rule `json:"rule"`
	Program string         `json:"program,omitempty"`
	Used    string         `json:"used,omitempty"` // the program that it used after its exit
	// Subject tells it from the program's other ways to break the rule.
	Subject   string `json:"subject,omitempty"`
	Diagnosis string `json:"diagnosis,omitempty"` // the code of the one that names its cause
	Cause     string `json:"cause"`
	// Remarks is further sentences, such as where a sweep's signal came.
	Remarks []string        `json:"remarks,omitempty"`
	At      *analysis.Place `json:"at,omitempty"`
	Code    string          `json:"code,omitempty"` // the text of that line
	Cure    string          `json:"cure"`
	Fix     *Fix            `json:"fix,omitempty"`
	// Share says how often it showed, as in "9 of 20 trials".
	Share string `json:"share"`
	// Follows is set if it showed only beside another fault, of which it may be the mere result.
	Follows bool   `json:"follows,omitempty"`
	Replay  string `json:"replay,omitempty"` // the command, if it has a case
	// Waits is where a program that had to be killed was waiting, if that is known.
	Waits string `json:"waits,omitempty"`
	// Said is the last line that such a program printed after its signal.
	Said  string `json:"said,omitempty"`
	Signs Signs  `json:"-"`
}

// Signs is what an audit weighs a fault by.
type Signs struct {
	Always       bool          // it showed in every trial
	Killed       bool          // the program had to be
	LostSignal   bool          // as the kernel had thrown its signal away
	Wraps        bool          // its first process is a shell
	Threw        bool          // it is an exception
	NeverCame    bool          // it is of evidence that was missing
	InStartUp    bool          // a sweep found it only before the program was up
	Cold         bool          // or only before its first answer
	InSecondStop bool          // it is of how a second life ended
	Unconfirmed  bool          // a sweep found it, and most replays did not
	Latest       time.Duration // the longest delay of a timed trial that showed it
}

// Check is one line of an audit: a fault, or what came of a check that found none.
type Check struct {
	Name     store.Check  `json:"name"`
	Program  string       `json:"program"`
	Verdict  CheckVerdict `json:"verdict"`
	Headline string       `json:"headline"`
	Cure     string       `json:"cure"`
	// Scenario is the file that repeats it, and Command how to run that. Both are empty if no run was made.
	Scenario string `json:"scenario"`
	Command  string `json:"command,omitempty"`
	Fault    *Fault `json:"fault,omitempty"`
	// IsExtra is set if the audit can hold though this is inconclusive.
	IsExtra bool `json:"extra,omitempty"`
}

// CheckVerdict is that of a [Check].
type CheckVerdict string

// The verdicts of a check.
const (
	CheckHeld          CheckVerdict = "held"
	CheckViolated      CheckVerdict = "violated"
	CheckInconclusive  CheckVerdict = "inconclusive"
	CheckAdvice        CheckVerdict = "advice"
	CheckNotApplicable CheckVerdict = "not-applicable"
)

// IsFinding reports whether it tells of something to mend.
func (c Check) IsFinding() bool { return c.Verdict == CheckViolated || c.Verdict == CheckAdvice }

// IsToldAtOnce reports whether it is a fault that no later check can take back. Advice, and the stop of a second life,
// may have met by chance what a later check finds with its cause.
func (c Check) IsToldAtOnce() bool { return c.Verdict == CheckViolated && !c.Fault.Signs.InSecondStop }
