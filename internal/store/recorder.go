package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
)

// Recorder writes a run's folder as the run goes, so that whatever ends the
// run, every finished trial can be read. It is safe for concurrent use.
type Recorder struct {
	dir string

	mu    sync.Mutex
	files map[string]*os.File
	cases int
}

// Vacant returns an error if storing a run in dir would overwrite anything.
func Vacant(dir string) error {
	for _, name := range []string{
		trialsFile, manifestFile, scenarioFile, extrasFile, pointsFile, sourcesFile, casesDir, suiteFile,
		SummaryFile, MarkdownFile, HTMLFile, JUnitFile,
	} {
		if paths.Exists(filepath.Join(dir, name)) {
			return fmt.Errorf("%s holds a run already, or its own %s, which would be lost; "+
				"choose another --out", dir, name)
		}
	}
	return nil
}

// Record begins a run in dir, which must not hold one already.
func Record(dir string, manifest Manifest, scenario scenarios.Scenario) (*Recorder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("make the run's folder: %w", err)
	}
	// Of two runs that were given the same folder, only one can make this file.
	const exclusive = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	trials, err := os.OpenFile(filepath.Join(dir, trialsFile), exclusive, 0o666)
	if err != nil {
		return nil, fmt.Errorf("begin the run: %w", err)
	}
	r := &Recorder{dir: dir, files: map[string]*os.File{trialsFile: trials}}
	scenario.Format = probes.Format
	text, err := scenario.YAML()
	if err == nil {
		err = errors.Join(writeFile(filepath.Join(dir, scenarioFile), text), r.writeManifest(manifest))
	}
	if err != nil {
		return nil, errors.Join(err, trials.Close())
	}
	return r, nil
}

// Trial appends a trial.
func (r *Recorder) Trial(t *probes.Trial) error {
	if t.Purpose == probes.Measure {
		return appendLine(r, trialsFile, t)
	}
	return appendLine(r, extrasFile, t)
}

// Points stores the points of one side.
func (r *Recorder) Points(list PointList) error {
	list.Format = probes.Format
	return appendLine(r, pointsFile, list)
}

// Cases stores these in place of all cases so far. Their target's files are in targetDir.
func (r *Recorder) Cases(all []Case, targetDir string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range all {
		if err := r.writeCase(i+1, c, targetDir); err != nil {
			return err
		}
	}
	for ; r.cases > len(all); r.cases-- {
		if err := os.Remove(filepath.Join(r.dir, caseName(r.cases))); err != nil {
			return err
		}
	}
	r.cases = len(all)
	if len(all) == 0 {
		_ = os.Remove(filepath.Join(r.dir, casesDir)) // there may have been none
	}
	return nil
}

func (r *Recorder) writeCase(number int, c Case, targetDir string) error {
	path, err := filepath.Abs(filepath.Join(r.dir, caseName(number)))
	if err != nil {
		return err
	}
	c.Format = probes.Format
	c.Dir, _ = filepath.Rel(filepath.Dir(path), targetDir) // with no targetDir, there is none
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), writeJSON(path, c))
}

// Close ends the recording, with what became known of the run on the way.
func (r *Recorder) Close(manifest Manifest) error {
	err := r.writeManifest(manifest)
	for _, file := range r.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func (r *Recorder) writeManifest(m Manifest) error {
	m.Format = probes.Format
	return writeJSON(filepath.Join(r.dir, manifestFile), m)
}

func appendLine[T any](r *Recorder, name string, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	file := r.files[name]
	if file == nil {
		if file, err = os.Create(filepath.Join(r.dir, name)); err != nil {
			return err
		}
		r.files[name] = file
	}
	if _, err := file.Write(append(line, '\n')); err != nil {
		return fmt.Errorf("save a trial (those before it are safe): %w", err)
	}
	return nil
}
