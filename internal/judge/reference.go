package judge

import (
	"cmp"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// reference is what the undisturbed trials made of one file.
type reference struct {
	finished int            // how many of those that ended by themselves listed it
	last     probes.Content // as the latest left it
	differs  bool           // two left it differently
	sums     map[string]bool
	found    bool // no pattern names it
	appends  bool // it always still began as at the launch
	removes  bool
	empties  bool
	scratch  bool
	heir     heir   // if it is a source
	problem  string // why it could not be read, or parsed
	changes  bool   // it is left with something new in it
	wasThere bool   // at the launch
	unparsed bool   // it was left in a form that its guessed format does not fit
	format   probes.FileFormat
	change   *probes.Change
	// commitsInPlace is set if the target overwrites parts of it, and puts those in order by syncs.
	commitsInPlace bool
}

// isExact reports whether it is known what the target makes of the file when left alone.
func (r *reference) isExact() bool { return r.finished > 1 && !r.differs }

// isComparable reports whether a file that no pattern names is judged as if one did. Programs that do
// not finish have no result to agree on, so theirs always are.
func (r *reference) isComparable() bool { return (r.isExact() || r.finished == 0) && r.last.Exists() }

// isReplaced reports whether the target, left alone, always puts something else in the file.
func (r *reference) isReplaced() bool { return r.wasThere && !r.scratch && !r.removes && !r.empties }

// showsCut reports whether a file is only the beginning of the result, or other parts of it.
func (r *reference) showsCut(file probes.FileState) bool {
	if r.isExact() { // one number can be the beginning of another
		return (file.Cut || file.Holed) && !file.Alike && !r.passedThrough(file.End)
	}
	return file.Short
}

func (r *reference) showsUnfinished(file probes.FileState) bool {
	return file.Fault != "" && !r.unparsed || r.showsCut(file)
}

func (r *reference) passedThrough(content probes.Content) bool { return r.sums[content.Sum] }

func (r *reference) add(file probes.FileState, finished, isMeasure bool) {
	isFirst := r.sums == nil
	if isFirst {
		r.sums = map[string]bool{}
	}
	if finished {
		r.finished++
	}
	// A database's bytes are never compared, so its runs need not agree on them.
	r.differs = r.differs || !isFirst && file.End != r.last && file.Format != probes.SQLite
	r.last = file.End
	r.changes = isResult(file) && (isFirst || r.changes)
	r.found = file.Found
	r.scratch = file.Scratch
	r.wasThere = file.Launch.Exists()
	r.problem = cmp.Or(r.problem, file.Problem)
	r.empties = r.empties || finished && file.End.Exists() && file.End.Size == 0
	r.appends = file.Grown && (isFirst || r.appends)
	r.removes = r.removes || finished && !file.End.Exists()
	r.unparsed = r.unparsed || file.Fault != "" && file.End.Size > 0 && (finished || file.End == file.Launch)
	r.change = cmp.Or(file.Change, r.change)
	r.commitsInPlace = r.commitsInPlace || file.Commits > 1 && !file.Grown
	r.format = cmp.Or(file.Format, r.format)
	if !isMeasure {
		return
	}
	for _, sum := range slices.Concat(file.Versions, []string{file.End.Sum}) {
		r.sums[sum] = true
	}
}
