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
	unparsed bool // it was left in a form that its guessed format does not fit
	format   probes.FileFormat
	change   *probes.Change
}

// isExact reports whether it is known what the target makes of the file when left alone.
func (r *reference) isExact() bool { return r.finished > 1 && !r.differs }

// isChecked reports whether a file that no pattern names is judged. Programs that do not finish
// have no result to agree on, so theirs are judged as if a pattern named them.
func (r *reference) isChecked() bool { return (r.isExact() || r.finished == 0) && r.last.Exists() }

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
	r.found = file.Found
	r.appends = file.Grown && (isFirst || r.appends)
	r.removes = r.removes || finished && !file.End.Exists()
	r.unparsed = r.unparsed || file.Fault != "" && file.End.Size > 0 && (finished || file.End == file.Launch)
	r.change = cmp.Or(file.Change, r.change)
	r.format = cmp.Or(file.Format, r.format)
	if !isMeasure {
		return
	}
	for _, sum := range slices.Concat(file.Versions, []string{file.End.Sum}) {
		r.sums[sum] = true
	}
}
