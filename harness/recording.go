package harness

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

// recording makes a run's folder only when there is something to store, so that bad
// input leaves none. It is safe for concurrent use.
type recording struct {
	dir      string
	recorder func() (*store.Recorder, error)
	opened   atomic.Pointer[store.Recorder]
}

// newRecording calls first, if there is one, before it makes the folder. It then begins with
// the trials that were made already.
func newRecording(
	dir string, manifest store.Manifest, scenario scenarios.Scenario, secrets *mask.Secrets,
	made []*probes.Trial, first func() error,
) *recording {
	r := &recording{dir: dir}
	r.recorder = sync.OnceValues(func() (*store.Recorder, error) {
		if first != nil {
			if err := first(); err != nil {
				return nil, err
			}
		}
		recorder, err := store.Record(dir, manifest, scenario, secrets)
		r.opened.Store(recorder)
		if err == nil && dir != resultsDir && paths.Within(dir, resultsDir) {
			_ = os.WriteFile(filepath.Join(resultsDir, ".gitignore"), []byte("*\n"), 0o666) // a courtesy
		}
		for _, trial := range made {
			if err == nil {
				err = recorder.Trial(trial)
			}
		}
		return recorder, err
	})
	return r
}

// resumeRecording adds to a folder that holds a run.
func resumeRecording(folder *store.Folder, manifest store.Manifest, secrets *mask.Secrets) (*recording, error) {
	recorder, err := folder.Reopen(manifest, secrets)
	r := &recording{dir: folder.Dir, recorder: func() (*store.Recorder, error) { return recorder, nil }}
	r.opened.Store(recorder)
	return r, err
}

// begun reports whether a trial that counts has been stored.
func (r *recording) begun() bool {
	recorder := r.opened.Load()
	return recorder != nil && recorder.HasTrials()
}

// discard removes what was stored of a run that ended before its first trial.
func (r *recording) discard(manifest store.Manifest) {
	if recorder := r.opened.Load(); recorder != nil {
		_ = recorder.Close(manifest) // the error that ended it is the one that matters
	}
	store.RemoveUnbegun(r.dir)
}

func (r *recording) write(use func(*store.Recorder) error) error {
	recorder, err := r.recorder()
	if err != nil {
		return err
	}
	return use(recorder)
}

func (r *recording) trial(t *probes.Trial) error {
	return r.write(func(to *store.Recorder) error { return to.Trial(t) })
}

func (r *recording) points(list store.PointList) error {
	return r.write(func(to *store.Recorder) error { return to.Points(list) })
}

func (r *recording) cases(all []store.Case, targetDir string) error {
	return r.write(func(to *store.Recorder) error { return to.Cases(all, targetDir) })
}

func (r *recording) sources(side string, files []store.Source) error {
	return r.write(func(to *store.Recorder) error { return to.Sources(side, files) })
}

func (r *recording) close(manifest store.Manifest) error {
	return r.write(func(to *store.Recorder) error { return to.Close(manifest) })
}
