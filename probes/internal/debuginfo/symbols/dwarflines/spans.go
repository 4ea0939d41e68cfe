package dwarflines

import (
	"cmp"
	"debug/elf"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// codeSpans is where a file has instructions, by address.
type codeSpans []elffile.Span

// findCode goes by sections. An executable segment may begin at 0, with the file's headers.
func findCode(file *elffile.File) codeSpans {
	var code codeSpans
	for _, section := range file.Sections {
		span := elffile.SpanOf(section)
		if section.Flags&elf.SHF_EXECINSTR != 0 && span.Start > 0 && file.Has(span, elf.PF_X) {
			code = append(code, span)
		}
	}
	return disjoint(code, itself)
}

func itself(span elffile.Span) elffile.Span { return span }

func (c codeSpans) hold(span elffile.Span) bool {
	section, found := find(c, span.Start, itself)
	return found && span.Start < span.End && span.End <= section.End
}

// disjoint sorts things by address, and drops all that overlap. A linker that folds identical
// functions leaves them so, and nothing then tells which of them is running.
func disjoint[T any](things []T, spanOf func(T) elffile.Span) []T {
	slices.SortFunc(things, func(a, b T) int { return cmp.Compare(spanOf(a).Start, spanOf(b).Start) })
	kept := things[:0]
	var reach uint64
	for i, thing := range things {
		span := spanOf(thing)
		if reach <= span.Start && (i+1 == len(things) || span.End <= spanOf(things[i+1]).Start) {
			kept = append(kept, thing)
		}
		reach = max(reach, span.End)
	}
	return kept
}

// find returns which of some disjoint things is at an address.
func find[T any](things []T, address uint64, spanOf func(T) elffile.Span) (thing T, found bool) {
	i := sort.Search(len(things), func(i int) bool { return spanOf(things[i]).End > address })
	if i == len(things) || !spanOf(things[i]).Contains(address) {
		return thing, false
	}
	return things[i], true
}
