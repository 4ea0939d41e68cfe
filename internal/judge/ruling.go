package judge

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Outcome is what one trial showed of one rule.
type Outcome string

// The outcomes of a rule.
const (
	Kept          Outcome = "kept"
	Broken        Outcome = "broken"
	Unknown       Outcome = "unknown"        // the evidence cannot tell
	Idle          Outcome = "idle"           // nothing happened that could have broken it
	NotApplicable Outcome = "not applicable" // it cannot be broken under this scenario

	// Like Unknown, these leave the rule untested. They differ in how many of them a run
	// can have and still hold.
	Tied    Outcome = "tied"    // events that decide it cannot be put in order
	Paused  Outcome = "paused"  // only racewindow's own delay decides it
	Suspect Outcome = "suspect" // it looks broken, and that cannot be confirmed
)

// Ruling is one rule's outcome in one trial.
type Ruling struct {
	Rule    scenarios.Rule
	Outcome Outcome
	Reason  string  // for all but Kept
	Subject string  // what tells one way to break the rule from another, such as an orphan's name
	Size    float64 // how badly it was broken, beside other trials that broke the same rule
	// NeverCame is set if an event is missing, which is not the same as its being slow.
	NeverCame bool
	// InOwnWords is set if Reason is the user's text. That is too loose to be a subject, by which a
	// replay is judged, but it may still tell of another fault.
	InOwnWords bool
	// Aliases are other subjects that the same violation could have had, such as the names of
	// the other orphans.
	Aliases []string
	// Remarks is further sentences on a violation, and Histories is lines on each id that it names.
	Remarks   []string
	Histories []string
	Fix       Fix
	// Program and Life say whose it is, where the rule can tell. Trace is that of an exception there.
	Program string
	Life    int
	Trace   []string
	Used    string // the program that this one used after its exit
	// Plainly is Reason for a reader who has not written the scenario, if that needs other words.
	Plainly string
	At      probes.Frame // the call that did the harm, if one did
	// Files is those that it is about, if it is about some.
	Files []string

	parts []Ruling // see [Together]
}

// Parts returns the violations that it stands for, each of one program or one pair of programs.
func (r Ruling) Parts() []Ruling {
	if r.parts == nil {
		return []Ruling{r}
	}
	return r.parts
}

// Remarking returns the ruling with a further remark, which goes for all its parts.
func (r Ruling) Remarking(remark string) Ruling {
	r.Remarks = append(slices.Clip(r.Remarks), remark)
	r.parts = slices.Clone(r.parts)
	for i, part := range r.parts {
		r.parts[i] = part.Remarking(remark)
	}
	return r
}

// CurePrefix begins the remark that says how to mend a violation.
const CurePrefix = "Cure: "

// Fix is lines to add to a file, if any are known that would mend a violation.
type Fix struct {
	Where string
	Lines []string
}

// SentinelMissing is the subject of a rule that is broken because the sentinel never came.
const SentinelMissing = "missing"

// Because returns a ruling with this outcome.
func (o Outcome) Because(reason string) Ruling { return Ruling{Outcome: o, Reason: reason} }

// About returns the ruling with a subject.
func (r Ruling) About(subject string) Ruling {
	r.Subject = subject
	return r
}

// ForMissing returns the ruling as one on an event that never came, with this subject.
func (r Ruling) ForMissing(subject string) Ruling {
	r.NeverCame = true
	return r.About(subject)
}

// Of returns the ruling with a size.
func (r Ruling) Of(size float64) Ruling {
	r.Size = size
	return r
}

// Gravest returns the ruling that decides among several on one rule: the first of
// those with the worst outcome.
func Gravest(rulings []Ruling) Ruling {
	gravity := []Outcome{Kept, Idle, Paused, Tied, Unknown, Suspect, Broken}
	return slices.MaxFunc(rulings, func(a, b Ruling) int {
		return slices.Index(gravity, a.Outcome) - slices.Index(gravity, b.Outcome)
	})
}
