package reports

import (
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says how long a thread must stand still for a finding to show. Only a few holds
// are tried, so it names those and claims no threshold.

// Hold is the repeats of a finding's case that held its thread for one length of time.
type Hold struct {
	Hold       time.Duration `json:"hold_ns"`
	Trials     int           `json:"trials"`
	Reproduced int           `json:"reproduced"`
}

func (h Hold) mostlyShows() bool { return 2*h.Reproduced > h.Trials }

func (h Hold) words() string {
	length := fmt.Sprintf("a stall of %v", h.Hold)
	if h.Hold == 0 {
		length = "no stall"
	}
	return fmt.Sprintf("%s with %s", words.Of(h.Reproduced, h.Trials, "trial"), length)
}

// holdsOf returns none for a case that has no hold.
func holdsOf(c *analysis.Case) (holds []Hold) {
	if c.Params.Aim.Hold == 0 {
		return nil
	}
	for _, stall := range c.Stalls() {
		holds = append(holds, Hold{
			Hold:       stall.Hold,
			Trials:     stall.Trials,
			Reproduced: stall.Reproduced,
		})
	}
	return holds
}

// enough returns the index of the shortest hold that mostly shows the finding, or else of the
// case's own, with which it was found.
func enough(holds []Hold) int {
	if i := slices.IndexFunc(holds, Hold.mostlyShows); i >= 0 {
		return i
	}
	return len(holds) - 1
}

func explainStall(holds []Hold) []string {
	switch len(holds) {
	case 0:
		return nil
	case 1:
		return []string{"It is not known whether a shorter stall would do."}
	}
	i := enough(holds)
	sentence := holds[i].conclusion()
	switch {
	case i > 0:
		sentence += ", and in " + holds[i-1].words()
	case holds[i].Hold > 0:
		sentence += "; nothing is known of a shorter one"
	}
	return []string{sentence + "."}
}

// conclusion says what follows from the counts, if anything does.
func (h Hold) conclusion() string {
	counts := "it showed in " + words.Of(h.Reproduced, h.Trials, "trial")
	switch {
	case !h.mostlyShows():
		return "It showed in " + h.words()
	case h.Hold == 0:
		return "It needs no stall beyond the point's own stop: " + counts + " with none"
	default:
		return fmt.Sprintf("A stall of %v there is enough: %s with that", h.Hold, counts)
	}
}
