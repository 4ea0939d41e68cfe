package sources

import (
	"context"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Changed returns, for those of our files that differ from theirs, the lines that do,
// counted from 1. A deletion changes the lines on both sides of it. A file that they lack is
// all changed, unless that says nothing: it is a dependency, or they have no tree.
func Changed(ctx context.Context, ours, theirs Finder, files []string) map[string]map[int]bool {
	here := ours.newSearch(ctx)
	there := theirs.newSearch(ctx)
	changed := map[string]map[int]bool{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		text, found := read(here.locate(name))
		if !found || ctx.Err() != nil {
			continue
		}
		other, found := read(there.locate(name))
		if other == text || !found && (isDependency(name) || theirs.Tree == "") {
			continue
		}
		changed[name] = changedLines(slices.Collect(strings.Lines(other)), slices.Collect(strings.Lines(text)))
	}
	return changed
}

func changedLines(theirs, ours []string) map[int]bool {
	const equal, deleted = 'e', 'd'
	changed := map[int]bool{}
	for _, edit := range difflib.NewMatcher(theirs, ours).GetOpCodes() {
		first := edit.J1 + 1
		last := edit.J2
		switch edit.Tag {
		case equal:
			continue
		case deleted:
			first = max(edit.J1, 1)
			last = min(edit.J1+1, len(ours))
		}
		for line := first; line <= last; line++ {
			changed[line] = true
		}
	}
	return changed
}
