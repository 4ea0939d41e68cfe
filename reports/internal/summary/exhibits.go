package summary

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/analysis"
	"github.com/racewindow/racewindow/reports/internal/pack"
	"github.com/racewindow/racewindow/scenarios"
)

// Exhibits is what reports show of the trials, beyond the documented fields of a summary. In JSON
// it is one packed string, which has only a part of the bulk of a long run.
type Exhibits struct {
	// Tested is [Summary.Tested] in pieces, of which every second is the user's text.
	Tested []string
	// Method is the first sentence of that, which has none of the rules.
	Method string
	// Hints is the diagnoses that bear on the verdict, and that no fault tells of.
	Hints     []scenarios.Diagnosis
	Stopper   string // in a word or two
	Loaded    bool   // the target was under load
	Kernel    string
	Seed      uint64
	Histogram *Histogram // nil if there is no window to show
	Notes     []string   // how to read the figures
	Repeat    []string   // how to make the run again
	// Lacks says what of the bulk is missing, in one that was decoded.
	Lacks string

	// The rest is of one side.
	Side           string // its name, if there are two
	RunTime        time.Duration
	LastWords      []string  // of the target, in the worst trial of an inconclusive side
	WithoutHandler []string  // the programs that only die of their signal
	Sections       []Section // on its findings, its worst trials and its programs
	Pictures       *Pictures // nil for the stop of a lone target
	Sweep          SweepMap
	Rows           []analysis.Row
	// Timelines has, as the HTML report's script reads them, those of the trials that did not hold
	// and those of the others. Each stops growing at [PageBudget].
	Timelines [2]pack.Packed
}

// PageBudget is for all the data of a page, compressed. In base64, and with the rest of the page,
// that is under 5 MB.
const PageBudget = 3_300_000

// The most that JSON has of a side's bulk.
const (
	mostRows      = 2000
	mostTimelines = 200_000 // bytes of each of the two kinds, unpacked
	mostSource    = 100_000 // bytes
)

// unpacked is [Exhibits] without its methods.
type unpacked Exhibits

// MarshalJSON packs it.
func (e Exhibits) MarshalJSON() ([]byte, error) {
	if len(e.Rows) > mostRows {
		e.Lacks = fmt.Sprintf("This report is made from summary.json, which lists only the first %d trials of a side; "+
			"racewindow report on the run's folder lists all.", mostRows)
		e.Rows = e.Rows[:mostRows]
	}
	for i, timelines := range e.Timelines {
		e.Timelines[i] = timelines.Head(mostTimelines)
	}
	e.Sweep.Files = WithinRoom(e.Sweep.Files, mostSource)
	var p pack.Pack
	if err := p.Add(unpacked(e)); err != nil {
		return nil, err
	}
	return json.Marshal(p.Close())
}

// UnmarshalJSON unpacks it.
func (e *Exhibits) UnmarshalJSON(data []byte) error {
	var packed pack.Packed
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	for line := range packed.Lines() {
		return json.Unmarshal(line, (*unpacked)(e))
	}
	return errors.New("the exhibits of the summary are damaged")
}

// Section is a part of a report in words. Its titles are ours; the rest may hold the user's text.
type Section struct {
	Title    string
	Lines    []string // sentences, which may be wrapped
	Listings []Listing
	Fixed    []string // a timeline or a command, which may not
	Replay   string   // the command that shows it again
	Urgent   bool     // Markdown does not fold it away
}

// Listing is lines of source, of a stack or of a trace, which are never wrapped.
type Listing struct {
	Title  string
	Lines  []string
	Brief  int  // how many of them a terminal or a comment shows; 0 for all
	Marked int  // the one that it is about, counted from 1; 0 for none
	Minor  bool // Markdown folds it away, unless it comes first
}

// Histogram is the windows of all sides on one axis.
type Histogram struct {
	Low, High float64 // in ms
	Log       bool
	Counts    [][]int // by side, in bins of the same width
}

// FineBins is how many a summary's histogram has. The number of every format divides it.
const FineBins = 840

// Edges returns those of so many bins, which is one more.
func (h *Histogram) Edges(bins int) (edges []float64) {
	for i := range bins + 1 {
		if share := float64(i) / float64(bins); h.Log {
			edges = append(edges, h.Low*math.Pow(h.High/h.Low, share))
		} else {
			edges = append(edges, h.Low+(h.High-h.Low)*share)
		}
	}
	return edges
}

// Merged returns the counts in fewer bins, and the largest of them.
func (h *Histogram) Merged(bins int) (counts [][]int, tallest int) {
	for _, fine := range h.Counts {
		merged := make([]int, bins)
		for i, n := range fine {
			merged[i*bins/len(fine)] += n
		}
		counts, tallest = append(counts, merged), max(tallest, slices.Max(merged))
	}
	return counts, tallest
}
