package describe

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// This file says how long a thread must stand still for a finding to show. Only a few holds
// are tried, so it names those and claims no threshold.

func mostlyShows(h analysis.Hold) bool { return 2*h.Reproduced > h.Trials }

func repeatsOf(h analysis.Hold) string {
	length := fmt.Sprintf("a stall of %v", h.Hold)
	if h.Hold == 0 {
		length = "no stall"
	}
	return fmt.Sprintf("%s with %s", words.Of(h.Reproduced, h.Trials, "trial"), length)
}

// enough returns the index of the shortest hold that mostly shows the finding, or else of the
// case's own, with which it was found.
func enough(holds []analysis.Hold) int {
	if i := slices.IndexFunc(holds, mostlyShows); i >= 0 {
		return i
	}
	return len(holds) - 1
}

func explainStall(holds []analysis.Hold) []string {
	switch len(holds) {
	case 0:
		return nil
	case 1:
		return []string{"It is not known whether a shorter stall would do."}
	}
	i := enough(holds)
	sentence := conclusion(holds[i])
	switch {
	case i > 0:
		sentence += ", and in " + repeatsOf(holds[i-1])
	case holds[i].Hold > 0:
		sentence += "; nothing is known of a shorter one"
	}
	return []string{sentence + "."}
}

// conclusion says what follows from the counts, if anything does.
func conclusion(h analysis.Hold) string {
	counts := "it showed in " + words.Of(h.Reproduced, h.Trials, "trial")
	switch {
	case !mostlyShows(h):
		return "It showed in " + repeatsOf(h)
	case h.Hold == 0:
		return "It needs no stall beyond the point's own stop: " + counts + " with none"
	default:
		return fmt.Sprintf("A stall of %v there is enough: %s with that", h.Hold, counts)
	}
}
