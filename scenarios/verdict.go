package scenarios

import "github.com/racewindow/racewindow/internal/judge"

// Verdict is the result of a trial or a run.
type Verdict string

// The verdicts, from best to worst.
const (
	Held         Verdict = Verdict(judge.Held)         // every rule was tested and held
	Inconclusive Verdict = Verdict(judge.Inconclusive) // a rule could not be tested
	Violated     Verdict = Verdict(judge.Violated)     // a rule was broken
)

// Worst returns the worse of two verdicts.
func Worst(a, b Verdict) Verdict { return Verdict(judge.Worst(judge.Verdict(a), judge.Verdict(b))) }

// Diagnosis explains misleading evidence, or a stop that went wrong.
type Diagnosis struct {
	Code    string `json:"code"`
	Message string `json:"message"` // what was seen, and the likely cause
	Next    string `json:"next"`    // the change to make
}
