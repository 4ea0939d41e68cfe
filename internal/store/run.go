package store

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Run is a whole run: one folder, or those of its shards that are at hand.
type Run struct {
	Folders  []*Folder
	Manifest Manifest            // the first folder's
	Scenario *scenarios.Scenario // by which it is to be judged

	alone bool // its other shards are not expected
}

// OpenAlone returns the run in one folder. If that is a shard, the others do not count
// as missing.
func OpenAlone(dir string) (*Run, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	run := runOf(f)
	run.alone = true
	return run, nil
}

func runOf(f *Folder) *Run {
	return &Run{Folders: []*Folder{f}, Manifest: f.Manifest, Scenario: f.Scenario}
}

func (r *Run) isShardedLike(f *Folder) bool {
	return r.Manifest.Shard.IsPart() && f.Manifest.Shard.IsPart() && r.Manifest.Name == f.Manifest.Name
}

func (r *Run) addShard(f *Folder) error {
	first := r.Folders[0]
	shard := f.Manifest.Shard
	if differences := mismatch(first, f); len(differences) > 0 {
		return fmt.Errorf("mismatched shards: %s (%v) and %s (%v) differ in %s",
			first.Dir, first.Manifest.Shard, f.Dir, shard, strings.Join(differences, ", "))
	}
	for _, other := range r.Folders {
		if other.Manifest.Shard == shard {
			return fmt.Errorf("shard %v is repeated: it is both %s and %s", shard, other.Dir, f.Dir)
		}
	}
	r.Folders = append(r.Folders, f)
	return nil
}

func mismatch(a, b *Folder) (differences []string) {
	need := func(what string, same bool) {
		if !same {
			differences = append(differences, what)
		}
	}
	// An image built from a Dockerfile has another id on each machine.
	builtHere := a.Scenario.Target.Dockerfile != ""
	sameTarget := func(p, q Side) bool {
		return p.Commit == q.Commit && p.Digest == q.Digest && (p.ImageID == q.ImageID || builtHere)
	}
	x, y := a.Manifest, b.Manifest
	need("the number of shards", x.Shard.Count == y.Shard.Count)
	need("the seed", x.Seed == y.Seed)
	need("the command", x.Kind == y.Kind && len(x.Sides) == len(y.Sides) && x.Hold == y.Hold)
	need("the holds", slices.Equal(x.Holds, y.Holds) && x.LongHold == y.LongHold)
	need("the choice of points", slices.Equal(x.Points, y.Points) && slices.Equal(x.Only, y.Only) && x.AllPoints == y.AllPoints)
	need("the runtime", x.Runtime == y.Runtime)
	need("the version of racewindow", x.Version == y.Version)
	need("the scenario", portableYAML(a.Scenario) == portableYAML(b.Scenario))
	need("the target's commit, files or image", slices.EqualFunc(x.Sides, y.Sides, sameTarget))
	return differences
}

func portableYAML(s *scenarios.Scenario) string {
	text, _ := portable(*s).YAML() // it was read from YAML
	return string(text)
}

// MissingShards names the shards that are expected, and not at hand.
func (r *Run) MissingShards() (missing []string) {
	count := r.Manifest.Shard.Count
	for index := 1; index <= count && !r.alone; index++ {
		wanted := Shard{Index: index, Count: count}
		if !r.anyShard(func(shard Shard) bool { return shard == wanted }) {
			missing = append(missing, wanted.String())
		}
	}
	return missing
}

// HasTrial reports whether a shard at hand was to run the timed trial.
func (r *Run) HasTrial(index int) bool {
	return r.anyShard(func(shard Shard) bool { return shard.HasTrial(index) })
}

// HasPoint reports whether a shard at hand was to try the point.
func (r *Run) HasPoint(point probes.Point) bool {
	return r.anyShard(func(shard Shard) bool { return shard.HasPoint(point) })
}

func (r *Run) anyShard(fits func(Shard) bool) bool {
	return slices.ContainsFunc(r.Folders, func(f *Folder) bool { return fits(f.Manifest.Shard) })
}

// Cut says why some shard ended before its plan did, if one did.
func (r *Run) Cut() (why string) {
	for _, f := range r.Folders {
		if f.Manifest.Cut != "" {
			why = f.Manifest.Cut
		}
	}
	return why
}

// EndedByBudget returns the budget that ended some shard of a timed run, or 0.
func (r *Run) EndedByBudget() (budget time.Duration) {
	for _, f := range r.Folders {
		budget = max(budget, f.Manifest.Budget)
	}
	return budget
}

// HasEnded reports whether each shard is known to have been closed.
func (r *Run) HasEnded() bool {
	return !slices.ContainsFunc(r.Folders, func(f *Folder) bool { return f.sizes == nil })
}

// EachTrial is [Folder.EachTrial] for every shard.
func (r *Run) EachTrial(visit func(*probes.Trial)) error {
	return r.eachFolder(func(f *Folder) error { return f.EachTrial(visit) })
}

// EachExtra is [Folder.EachExtra] for every shard.
func (r *Run) EachExtra(visit func(*probes.Trial)) error {
	return r.eachFolder(func(f *Folder) error { return f.EachExtra(visit) })
}

// EachPointList is [Folder.EachPointList] for every shard.
func (r *Run) EachPointList(visit func(*PointList)) error {
	return r.eachFolder(func(f *Folder) error { return f.EachPointList(visit) })
}

func (r *Run) eachFolder(read func(*Folder) error) error {
	for _, f := range r.Folders {
		if err := read(f); err != nil {
			return err
		}
	}
	return nil
}

// IsDamaged reports whether any of it that has been read so far was left out.
func (r *Run) IsDamaged() bool {
	return slices.ContainsFunc(r.Folders, func(f *Folder) bool { return len(f.Damage) > 0 })
}

// NoteUnlisted records that trials were made at points which no list has.
func (r *Run) NoteUnlisted() {
	r.Folders[0].noteDamage(pointsFile + " lacks points that were tried, so it is not known how many were not")
}

// Warnings returns those that the run was stored with, and those of its reading so far.
func (r *Run) Warnings() (warnings []string) {
	for _, f := range r.Folders {
		warnings = slices.Concat(warnings, f.Manifest.Warnings, f.Damage)
		if own, first := f.Manifest, r.Manifest; own.Kernel != first.Kernel {
			warnings = append(warnings, fmt.Sprintf("Shard %v ran on kernel %s, and shard %v on %s.",
				own.Shard, own.Kernel, first.Shard, first.Kernel))
		}
	}
	if missing := r.MissingShards(); len(missing) > 0 {
		warnings = append(warnings, "Missing shards: "+strings.Join(missing, ", ")+".")
	}
	return warnings
}
