// Package reports stores runs, and derives from the stored trials every
// statistic and every report. It starts no process.
package reports

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Kind is what a summary is of.
type Kind string

// The kinds of summary.
const (
	KindRun     Kind = "run"
	KindCompare Kind = "compare"
	KindSweep   Kind = "sweep"
	KindReplay  Kind = "replay"
	KindSuite   Kind = "suite"
)

// Manifest is what it takes to repeat a run. It is stored as run.json.
type Manifest struct {
	Format  int       `json:"format"`
	Kind    Kind      `json:"kind"` // of each side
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
}

// Side is one version of the target.
type Side struct {
	Name       string        `json:"name,omitempty"`   // "before" or "after" in a comparison
	Source     string        `json:"source,omitempty"` // as the user gave it
	Commit     string        `json:"commit,omitempty"`
	Dirty      bool          `json:"dirty,omitempty"` // the files differ from the commit's
	ImageID    string        `json:"image_id,omitempty"`
	StopSignal probes.Signal `json:"image_stop_signal,omitempty"`
	Digest     string        `json:"digest,omitempty"` // of the files before any build, in a sharded run
}

// Shard is part Index, from 1, of Count. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(index)
	n, errN := strconv.Atoi(count)
	if errI != nil || errN != nil || i < 1 || i > n {
		return Shard{}, fmt.Errorf("%q is not a shard; write I/N with I from 1 to N, such as 2/4", text)
	}
	return Shard{i, n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// HasTrial reports whether the trial, and so both of its sides, is this shard's.
func (s Shard) HasTrial(index int) bool { return s.Count == 0 || index%s.Count == s.Index-1 }

// HasPoint goes by the point's name, as each machine lists the points anew.
func (s Shard) HasPoint(p probes.Point) bool {
	return s.HasTrial(int(crc32.ChecksumIEEE([]byte(string(p.Phase) + p.String()))))
}

// Chart is the points of one side of a sweep, in the order the program met them.
type Chart struct {
	Format   int          `json:"format"`
	Side     string       `json:"side,omitempty"`
	Points   []ChartPoint `json:"points"`
	Folded   int          `json:"folded"`            // calls left out as repeats of a loop
	Unstable int          `json:"unstable"`          // calls left out as not recurring between profiles
	Inert    int          `json:"inert"`             // calls left out as a child's, which no other process can see
	Problem  string       `json:"problem,omitempty"` // why points are lacking
}

// ChartPoint is a point and what is to be tried there.
type ChartPoint struct {
	probes.Point
	Next  string `json:"next,omitempty"` // the thread's next call
	Tries int    `json:"tries"`          // with and without a hold, a second signal
}

// Case is one finding, with all that it takes to run it again.
type Case struct {
	Format   int            `json:"format"`
	Rule     scenarios.Rule `json:"rule"`
	Subject  string         `json:"subject,omitempty"`
	Shot     probes.Shot    `json:"shot"`
	Source   Side           `json:"source"`
	Dir      string         `json:"dir,omitempty"` // target.dir, from the case's own folder
	Scenario string         `json:"scenario"`
}
