package analysis

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Postmortem is what is known of a target that had to be killed, or that panicked.
type Postmortem struct {
	// Blocked is where its threads or goroutines stood just before the KILL. Those that stood
	// in the same place are one entry, and those in the program's own code come first.
	Blocked        []probes.Blocked `json:"blocked,omitempty"`
	BlockedOmitted int              `json:"blocked_omitted,omitempty"` // further ones
	BlockedProblem string           `json:"blocked_problem,omitempty"` // why any could not be read
	ThreadDump     []string         `json:"thread_dump,omitempty"`     // as a JVM printed it
	PanicTrace     []string         `json:"panic_trace,omitempty"`     // its first lines
	Threw          bool             `json:"threw,omitempty"`           // that is the trace of an exception
	// Hung and Panicked say whose those are, and are nil if there are none.
	Hung     *Whose `json:"hung,omitempty"`
	Panicked *Whose `json:"panicked,omitempty"`
}

// Whose names one life of one program.
type Whose struct {
	Program string `json:"program,omitempty"` // empty for a lone target
	Life    int    `json:"life"`              // 0 for the first
}

// PostmortemOf takes a trial that may have hung and one that may have panicked. Either can be nil.
func PostmortemOf(hang, crash *Judged) (p Postmortem) {
	none := &Judged{Trial: &probes.Trial{}}
	if life := hung(cmp.Or(hang, none).Trial); life != nil {
		p.Hung = &Whose{life.Program, life.Number}
		p.Blocked = ownFirst(life.Hang.Blocked)
		p.BlockedOmitted = life.Hang.Omitted
		p.BlockedProblem = life.Hang.Problem
		p.ThreadDump = life.Hang.Dump
	}
	if life := Panicked(*cmp.Or(crash, none)); life != nil {
		p.Panicked = &Whose{life.Program, life.Number}
		p.PanicTrace, p.Threw = life.PanicTrace, life.threw
	}
	return p
}

func ownFirst(all []probes.Blocked) []probes.Blocked {
	distance := func(b probes.Blocked) int {
		origins := []probes.Origin{probes.Own, probes.Dependency}
		for i, origin := range origins {
			if Innermost(b.Stack, origin) >= 0 {
				return i
			}
		}
		return len(origins)
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b probes.Blocked) int {
		return distance(a) - distance(b)
	})
}
