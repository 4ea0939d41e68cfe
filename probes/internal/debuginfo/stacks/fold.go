//go:build linux

package stacks

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

const maxFolded = 12

// Fold merges those that stand in the same place, under the name of the first. It puts first
// those in the program's own code, and keeps the first few. It returns how many threads and goroutines it left out.
func Fold(all []probes.Blocked) (folded []probes.Blocked, omitted int) {
	folded = merge(all)
	// Otherwise they stay in the order in which they were started, with the main one first.
	slices.SortStableFunc(folded, func(a, b probes.Blocked) int {
		return cmp.Compare(remoteness(a.Stack), remoteness(b.Stack))
	})
	kept := min(len(folded), maxFolded)
	for _, blocked := range folded[kept:] {
		omitted += blocked.Count
	}
	return folded[:kept], omitted
}

// standing is what those that are merged have in common.
type standing struct {
	process string
	pid     int
	kind    probes.Strand
	state   string
	locks   string
	stack   uint64 // a hash
}

func merge(all []probes.Blocked) (merged []probes.Blocked) {
	indexes := map[standing]int{}
	var hash maphash.Hash
	for _, blocked := range all {
		hash.Reset()
		for _, frame := range blocked.Stack {
			maphash.WriteComparable(&hash, frame)
		}
		key := standing{blocked.Process, blocked.PID, blocked.Kind, blocked.State, fmt.Sprint(blocked.Holds, blocked.WaitsFor), hash.Sum64()}
		if i, found := indexes[key]; found && slices.Equal(merged[i].Stack, blocked.Stack) {
			merged[i].Count += blocked.Count
			continue
		}
		indexes[key] = len(merged)
		merged = append(merged, blocked)
	}
	return merged
}

// remoteness orders stacks by how much they tell the program's author. A line of a script so
// comes before the main function of a tool that the script has started.
func remoteness(stack []probes.Frame) int {
	telling := []func(probes.Frame) bool{
		func(f probes.Frame) bool { return f.Origin == probes.Own && f.Line > 0 },
		func(f probes.Frame) bool { return f.Origin == probes.Own },
		func(f probes.Frame) bool { return f.Origin == probes.Dependency },
		func(probes.Frame) bool { return true },
	}
	for rank, tells := range telling {
		if slices.ContainsFunc(stack, tells) {
			return rank
		}
	}
	return len(telling)
}
