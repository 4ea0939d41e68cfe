package scenarios

import "slices"

// Verdict is the result of a trial or a run.
type Verdict string

// The verdicts, from best to worst.
const (
	Held         Verdict = "held"         // every rule was tested and kept
	Inconclusive Verdict = "inconclusive" // a rule could not be tested
	Violated     Verdict = "violated"     // a rule was broken
)

// Worst returns the worse of two verdicts. An empty one counts as Held.
func Worst(a, b Verdict) Verdict {
	order := []Verdict{Held, Inconclusive, Violated}
	return order[max(0, slices.Index(order, a), slices.Index(order, b))]
}

// Diagnosis explains misleading evidence, or a stop that went wrong.
type Diagnosis struct {
	Code    string `json:"code"`
	Message string `json:"message"`           // what was seen, and the likely cause
	Next    string `json:"next"`              // the change to make
	Program string `json:"program,omitempty"` // the one of several that it is about
	// Cause says in one sentence why a rule was broken, if the diagnosis explains that.
	Cause string `json:"cause,omitempty"`
	// Child is the command of the child process that it is about, if it is about one.
	Child string `json:"child,omitempty"`
}
