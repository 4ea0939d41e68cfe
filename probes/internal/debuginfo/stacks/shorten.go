//go:build linux

package stacks

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

const maxFrames = 32

// Shorten leaves at most maxFrames. It keeps those that say most: the very innermost, and those
// around the innermost of a dependency and of the program itself.
func Shorten(stack []probes.Frame) []probes.Frame {
	if len(stack) <= maxFrames {
		return stack
	}
	const innermost, around = 8, 4
	kept := make([]bool, len(stack))
	room := maxFrames
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(stack)) && room > 0; i++ {
			if !kept[i] {
				kept[i] = true
				room--
			}
		}
	}
	notStandard := slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Origin != probes.Standard })
	own := slices.IndexFunc(stack, func(f probes.Frame) bool { return f.Origin == probes.Own })
	keep(0, innermost)
	keep(notStandard-around, notStandard+around)
	keep(max(own, notStandard)-around, len(stack))
	keep(0, len(stack))

	short := make([]probes.Frame, 0, maxFrames)
	for i, frame := range stack {
		if kept[i] {
			short = append(short, frame)
		}
	}
	return short
}
