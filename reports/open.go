package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// Open judges the runs stored in dirs, and sums them up. The shards of one run
// are merged; separate runs make a suite.
func Open(dirs ...string) (*Summary, error) { return Rejudge(nil, dirs...) }

// Rejudge is [Open] under the rules of another scenario. Only its expect is
// used; a rule that needs what the trials did not record is inconclusive.
func Rejudge(rules *scenarios.Scenario, dirs ...string) (*Summary, error) {
	var runs []*run
	for _, dir := range dirs {
		folders, err := findFolders(dir, 0)
		if err != nil {
			return nil, err
		}
		for _, f := range folders {
			if runs, err = gather(runs, f); err != nil {
				return nil, err
			}
		}
	}
	var summaries []*Summary
	for _, r := range runs {
		if rules != nil {
			judged := *r.scenario
			judged.Expect = rules.Expect
			if err := judged.Validate(); err != nil {
				return nil, fmt.Errorf("the run in %s cannot be judged by the rules of %s: %w", r.folders[0].dir, rules.Name(), err)
			}
			r.scenario, r.judgedBy = &judged, rules.Name()
		}
		summary, err := r.summarize()
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, summary)
	}
	if len(summaries) == 1 {
		return summaries[0], nil
	}
	return Suite(summaries...), nil
}

// run is a whole run: one folder, or those of its shards that are at hand.
type run struct {
	folders  []*folder
	manifest Manifest
	scenario *scenarios.Scenario
	judgedBy string
	alone    bool // the other shards are not expected
}

// gather adds the folder to the run that it is a shard of, or as a new run.
func gather(runs []*run, f *folder) ([]*run, error) {
	for _, r := range runs {
		first := r.folders[0]
		if f.manifest.Shard.Count == 0 || first.manifest.Shard.Count == 0 || first.manifest.Name != f.manifest.Name {
			continue
		}
		if differences := mismatch(first, f); len(differences) > 0 {
			return nil, fmt.Errorf("mismatched shards: %s (%v) and %s (%v) differ in %s",
				first.dir, first.manifest.Shard, f.dir, f.manifest.Shard, strings.Join(differences, ", "))
		}
		for _, other := range r.folders {
			if other.manifest.Shard == f.manifest.Shard {
				return nil, fmt.Errorf("shard %v is repeated: it is both %s and %s", f.manifest.Shard, other.dir, f.dir)
			}
		}
		r.folders = append(r.folders, f)
		return runs, nil
	}
	return append(runs, &run{folders: []*folder{f}, manifest: f.manifest, scenario: f.scenario}), nil
}

func mismatch(a, b *folder) (differences []string) {
	differ := func(what string, same bool) {
		if !same {
			differences = append(differences, what)
		}
	}
	x, y := a.manifest, b.manifest
	differ("the number of shards", x.Shard.Count == y.Shard.Count)
	differ("the seed", x.Seed == y.Seed)
	differ("the command", x.Kind == y.Kind && len(x.Sides) == len(y.Sides) && x.Hold == y.Hold)
	differ("the runtime", x.Runtime == y.Runtime)
	differ("the version of racewindow", x.Version == y.Version)
	differ("the scenario", portable(a.scenario) == portable(b.scenario))
	differ("the target's commit, files or image", slices.EqualFunc(x.Sides, y.Sides, func(p, q Side) bool {
		// An image built from a Dockerfile has another id on each machine.
		return p.Commit == q.Commit && p.Digest == q.Digest && (p.ImageID == q.ImageID || a.scenario.Target.Dockerfile != "")
	}))
	return differences
}

// portable is the scenario less the paths that depend on the machine.
func portable(s *scenarios.Scenario) string {
	c := *s
	c.Target.Dir, c.Target.Dockerfile, c.Target.Mounts = "", "", nil
	text, _ := c.YAML() // it was read from YAML
	return string(text)
}

// missingShards names the shards that are not at hand.
func (r *run) missingShards() (missing []string) {
	for shard := (Shard{1, r.manifest.Shard.Count}); shard.Index <= shard.Count; shard.Index++ {
		if !r.has(func(s Shard) bool { return s == shard }) {
			missing = append(missing, shard.String())
		}
	}
	return missing
}

func (r *run) has(owns func(Shard) bool) bool {
	return slices.ContainsFunc(r.folders, func(f *folder) bool { return owns(f.manifest.Shard) })
}

// each visits the trials in one of the run's files, without keeping them.
func (r *run) each(name string, visit func(*probes.Trial)) error {
	for _, f := range r.folders {
		if err := eachLine(f, name, visit); err != nil {
			return err
		}
	}
	return nil
}

// OpenShard is [Open] for the job that ran one shard: it judges that shard
// alone, and does not count the others as missing.
func OpenShard(dir string) (*Summary, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	return (&run{folders: []*folder{f}, manifest: f.manifest, scenario: f.scenario, alone: true}).summarize()
}
