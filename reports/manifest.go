package reports

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/store"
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

	// Asked is the rules that the scenario gave as it was written, before its defaults.
	Asked []scenarios.Rule `json:"asked,omitempty"`
	// Unlike has, by the key of a command, the files of it that differ between the two sides.
	Unlike map[string][]string `json:"unlike,omitempty"`

	// Holds is all the holds of a sweep, if it has more than Hold. LongHold is one that was
	// tried only where it could matter.
	Holds    []time.Duration `json:"holds_ns,omitempty"`
	LongHold time.Duration   `json:"long_hold_ns,omitempty"`
	// Points is the kinds of point that a sweep was to have: "calls", "lines" or both. An
	// older sweep names none, and has only calls.
	Points []string `json:"points,omitempty"`
	Only   []string `json:"only,omitempty"` // the patterns that its points had to match
	// Case is what a replay was to show again.
	Case *ReplayedCase `json:"case,omitempty"`
	// Stacks is how each side stops its programs, if it has several, in racewindow's own terms.
	// [Summary.Programs] is the part to rely on.
	Stacks []json.RawMessage `json:"stacks,omitempty"`
}

// ReplayedCase is the case of a replay, whose rule is in the [Manifest].
type ReplayedCase struct {
	Subject string       `json:"subject,omitempty"` // the way in which it broke that
	Point   probes.Point `json:"point,omitzero"`    // as it was saved; the trials have today's
	// Scouted is how many lines were tried, in a version in which its race may have moved.
	Scouted int `json:"scouted,omitempty"`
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
	// RunTime is how long it takes from ready to its own exit, if it finishes.
	RunTime time.Duration `json:"run_time_ns,omitempty"`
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
		return Shard{}, fmt.Errorf(
			"%q is not a shard; write I/N with I from 1 to N, such as 2/4", text)
	}
	return Shard{i, n}, nil
}

func (s Shard) String() string { return store.Shard(s).String() }

// manifestOf returns the manifest of a whole run, which is of no shard if it was put
// together from several.
func manifestOf(run *store.Run) *Manifest {
	stored := run.Manifest
	m := &Manifest{
		Format:   stored.Format,
		Kind:     Kind(stored.Kind),
		Name:     stored.Name,
		Command:  stored.Command,
		Seed:     stored.Seed,
		Version:  stored.Version,
		Runtime:  stored.Runtime,
		Kernel:   stored.Kernel,
		Started:  stored.Started,
		Hold:     stored.Hold,
		Rule:     stored.Rule,
		Require:  Change(stored.Require),
		Warnings: stored.Warnings,
		Cut:      stored.Cut,
		Asked:    stored.Asked,
		Unlike:   stored.Unlike,
		Holds:    stored.Holds,
		LongHold: stored.LongHold,
		Only:     stored.Only,
		Case:     (*ReplayedCase)(stored.Case),
	}
	for _, kind := range stored.Points {
		m.Points = append(m.Points, string(kind))
	}
	for _, side := range stored.Sides {
		m.Sides = append(m.Sides, Side(side))
	}
	for _, outline := range stored.Stacks {
		text, _ := json.Marshal(outline) // it was read from JSON
		m.Stacks = append(m.Stacks, text)
	}
	if len(run.Folders) == 1 {
		m.Shard = Shard(stored.Shard)
	}
	return m
}
