// Package store writes the folder of a run, and reads it back. It judges nothing.
//
// A folder holds flat records: what was run, and every trial as the probe saw it. All
// verdicts and reports are derived from those, so a stored run can be judged again.
// What a release has written must open in every later one; ci/released checks that.
package store

import (
	"fmt"
	"hash/crc32"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// The files of a run's folder.
const (
	manifestFile = "run.json"
	scenarioFile = "scenario.yaml"
	trialsFile   = "trials.jsonl"
	extrasFile   = "extras.jsonl" // replays, and trials that find something out, which no statistic counts
	pointsFile   = "points.jsonl"
	sourcesFile  = "sources.jsonl"
	casesDir     = "cases"
	suiteFile    = "suite.json" // in the folder of a suite, above those of its runs
)

// The reports that are saved beside them.
const (
	SummaryFile  = "summary.json"
	MarkdownFile = "report.md"
	HTMLFile     = "report.html"
	JUnitFile    = "junit.xml"
)

// Kind is what was done to each side of a run, or what a summary is of.
type Kind string

// The kinds of run.
const (
	Timed  Kind = "run"
	Sweep  Kind = "sweep"
	Replay Kind = "replay"
	// Only a summary is of these.
	Comparison  Kind = "compare"
	SuiteOfRuns Kind = "suite"
	AuditOfRuns Kind = "audit"
)

// Change is what a comparison shows.
type Change string

// The changes. The first that applies is the one reported.
const (
	Fixed     Change = "fixed"     // before broke a rule other than window, significantly; after held
	Regressed Change = "regressed" // after breaks a rule more often, or its window is longer
	Narrowed  Change = "narrowed"  // fewer violations, far fewer violated points, or a shorter window
	Unchanged Change = "unchanged" // after is violated
	Clean     Change = "clean"     // both held
	Unproven  Change = "unproven"  // too few violations to tell, a side is inconclusive, or they were not tested alike
)

// Manifest is what it takes to repeat a run.
type Manifest struct {
	Format  int       `json:"format"`
	Kind    Kind      `json:"kind"`
	Name    string    `json:"name"`
	Command string    `json:"command,omitempty"`
	Seed    uint64    `json:"seed"`
	Version string    `json:"version"`
	Runtime string    `json:"runtime"`
	Kernel  string    `json:"kernel"`
	Started time.Time `json:"started"`
	Sides   []Side    `json:"sides"` // one, or before and after
	Shard   Shard     `json:"shard,omitzero"`

	Hold     time.Duration  `json:"hold_ns,omitempty"`
	Rule     scenarios.Rule `json:"rule,omitempty"` // that of a replay's case
	Require  Change         `json:"require,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Cut      string         `json:"cut,omitempty"` // why it ended before its plan did

	// Budget is set if that, and no number that was given, ended a timed run.
	Budget time.Duration `json:"ended_by_budget_ns,omitempty"`

	// Asked is the rules that the scenario gave as it was written, before its defaults.
	Asked []scenarios.Rule `json:"asked,omitempty"`
	// FileKeys is the keys that say what was run, and that the scenario's file gave, and no flag.
	FileKeys []string `json:"file_keys,omitempty"`
	// Unlike has, by the key of a command, the files of it that differ between the two sides.
	Unlike map[string][]string `json:"unlike,omitempty"`

	// Holds is all the holds of a sweep, if it has more than Hold. LongHold is one that was
	// tried only where it could matter.
	Holds    []time.Duration `json:"holds_ns,omitempty"`
	LongHold time.Duration   `json:"long_hold_ns,omitempty"`
	// Points is the kinds of point that a sweep was to have. An older one has only calls.
	Points []PointKind `json:"points,omitempty"`
	Only   []string    `json:"only,omitempty"` // the patterns that its points had to match
	// AllPoints is set if it was to have also those that the default leaves out.
	AllPoints bool `json:"all_points,omitempty"`
	// Case is what a replay was to show again.
	Case *ReplayedCase `json:"case,omitempty"`
	// Outlines has one for each side, if the scenario has several programs.
	Outlines []*topology.Outline `json:"stacks,omitempty"`
}

// manifestRecord is the file of a [Manifest].
type manifestRecord struct {
	Manifest
	// Sizes has the bytes of each other file, once the run has ended. It shows that one is missing,
	// or was cut short where what is left still parses.
	Sizes map[string]int64 `json:"sizes,omitempty"`
}

// PointKind is a kind of point.
type PointKind string

// The kinds of point.
const (
	Calls PointKind = "calls"
	Lines PointKind = "lines"
)

// ReplayedCase is the case of a replay, whose rule is in the [Manifest].
type ReplayedCase struct {
	Subject string       `json:"subject,omitempty"` // the way in which it broke that
	Point   probes.Point `json:"point,omitzero"`    // as it was saved; the trials have today's
	// Searched is how many lines were tried, in a version in which its race may have moved.
	Searched int `json:"scouted,omitempty"`
	// Replayed is how often it showed when it was saved.
	Replayed Rate `json:"replayed,omitzero"`
}

// Side is one version of the target.
type Side struct {
	Name       string        `json:"name,omitempty"`   // "before" or "after" in a comparison
	Source     string        `json:"source,omitempty"` // as the user gave it
	Commit     string        `json:"commit,omitempty"`
	Dirty      bool          `json:"dirty,omitempty"` // the files differ from the commit's
	ImageID    string        `json:"image_id,omitempty"`
	StopSignal probes.Signal `json:"image_stop_signal,omitempty"`
	Digest     string        `json:"digest,omitempty"` // of the files before any build
	// RunTime is how long it takes from ready to its own exit, if it finishes.
	RunTime time.Duration `json:"run_time_ns,omitempty"`
	// UpAfter is how long a program with no ready was found to sleep before it is up. Of several, it is the longest.
	UpAfter time.Duration `json:"up_after_ns,omitempty"`
}

// Shard is part Index, from 1, of Count. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// IsPart reports whether there are other shards to expect.
func (s Shard) IsPart() bool { return s.Count > 0 }

// HasTrial reports whether the trial, and so both of its sides, is this shard's.
func (s Shard) HasTrial(index int) bool { return s.Count == 0 || index%s.Count == s.Index-1 }

// HasPoint goes by the point's name, as each machine lists the points anew.
func (s Shard) HasPoint(p probes.Point) bool {
	return s.HasTrial(int(crc32.ChecksumIEEE([]byte(string(p.Phase) + p.String()))))
}

// PointList is the points of one side of a sweep, in the order the program met them. A
// later list of the same side can add one, or have none and say how the trying of them ended.
type PointList struct {
	Format   int           `json:"format"`
	Side     string        `json:"side,omitempty"`
	Points   []ListedPoint `json:"points"`
	Folded   int           `json:"folded"`            // calls left out as repeats of a loop
	Unstable int           `json:"unstable"`          // as not recurring between profiles
	Inert    int           `json:"inert"`             // as a child's that no other process can see
	Problem  string        `json:"problem,omitempty"` // why points are lacking
	// Cut says, for each phase whose profile ended before the phase did, why.
	Cut map[probes.Phase]string `json:"cut,omitempty"`
	// NoLines says, for each process that gets the signal and has no line points, why.
	NoLines map[string]string `json:"no_lines,omitempty"`
	Unseen  []string          `json:"unseen,omitempty"` // see [probes.Trace]
	// Rare counts the lines that only some profiles ran. One that is then met again is a
	// point of a later list.
	Rare int `json:"rare,omitempty"`
	// Excluded counts the points that match no pattern of [Manifest.Only].
	Excluded int `json:"excluded,omitempty"`
	// Spared counts the calls and lines that only [Manifest.AllPoints] makes points.
	Spared int `json:"spared,omitempty"`
	// Fault is how the target failed in a profile, if the points come from others or from its part.
	Fault    string `json:"fault,omitempty"`
	UsesRing bool   `json:"uses_ring,omitempty"` // see [probes.Trace]
	// Resumed is set if it takes the place of the side's earlier lists, which are then Superseded.
	Resumed    bool `json:"resumed,omitempty"`
	Superseded bool `json:"-"`

	// Withdrawn is points of an earlier list that turned out to be rare lines.
	Withdrawn []probes.Point `json:"withdrawn,omitempty"`
	// Abandoned counts the trials that were still under way when the budget ended. Any of
	// them may have been a hang.
	Abandoned int `json:"abandoned,omitempty"`
	// LongHoldsLeft counts the points at which the long hold could matter, and was not tried.
	LongHoldsLeft int `json:"long_holds_left,omitempty"`
	// PairsLeft counts the pairs that may have been possible, and were not tried.
	PairsLeft int `json:"pairs_left,omitempty"`
}

// ListedPoint is a point and what is to be tried there.
type ListedPoint struct {
	probes.Point
	Next  string `json:"next,omitempty"` // the thread's next call
	Tries int    `json:"tries"`          // with and without a hold, a second signal

	Previous string        `json:"previous,omitempty"` // the thread's call before
	Origin   probes.Origin `json:"origin,omitempty"`   // of a line
	Rare     bool          `json:"rare,omitempty"`     // it is one of [PointList.Rare]
	StartUp  bool          `json:"start_up,omitempty"` // it comes before the program is up
}
