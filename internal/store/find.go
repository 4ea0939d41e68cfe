package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// deepest is how far below a given folder runs are looked for: a suite's lie one down,
// and those of a folder of sharded suites two.
const deepest = 2

// Found is what some folders hold.
type Found struct {
	Runs []*Run // with the shards of each put together
	// NotRun names the runs that a suite ended before.
	NotRun []string

	folders int
}

// Open finds the runs that are stored in dirs.
func Open(dirs ...string) (*Found, error) {
	found := &Found{}
	for _, dir := range dirs {
		before := found.folders
		if err := found.search(dir, 0); err != nil {
			return nil, err
		}
		if found.folders == before {
			return nil, fmt.Errorf("%s holds no run: there is no %s in it; name the folder of one", dir, manifestFile)
		}
	}
	return found, nil
}

// search adds the run in dir or, if it is no run's folder, the runs below it.
func (found *Found) search(dir string, depth int) error {
	if paths.Exists(filepath.Join(dir, manifestFile)) {
		return found.add(dir)
	}
	if info, err := os.Stat(filepath.Join(dir, trialsFile)); err == nil && info.Size() > 0 {
		return fmt.Errorf("%s is missing, so the trials beside it cannot be judged; %s", filepath.Join(dir, manifestFile), restore)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("read the run: %w; name the folder that a run was saved in", err)
	}
	notRun, err := notRunIn(dir)
	if err != nil {
		return err
	}
	listed := found.NotRun
	for _, name := range notRun {
		if !slices.Contains(listed, name) { // each shard of a suite lists it
			found.NotRun = append(found.NotRun, name)
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() || depth == deepest {
			continue
		}
		if err := found.search(filepath.Join(dir, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (found *Found) add(dir string) error {
	f, err := openFolder(dir)
	if err != nil {
		return err
	}
	found.folders++
	if i := slices.IndexFunc(found.Runs, func(r *Run) bool { return r.isShardedLike(f) }); i >= 0 {
		return found.Runs[i].addShard(f)
	}
	found.Runs = append(found.Runs, runOf(f))
	return nil
}
