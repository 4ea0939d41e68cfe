package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios"
)

// Recorder writes a run's folder as the run goes, so that whatever ends the
// run, every finished trial can be read. It takes the secrets out of all that it writes. It is safe
// for concurrent use.
type Recorder struct {
	dir     string
	secrets *mask.Secrets

	mu    sync.Mutex
	files map[string]*os.File
	cases int
}

// Record begins a run in dir, which must not hold one already.
func Record(dir string, manifest Manifest, scenario scenarios.Scenario, known *mask.Secrets) (*Recorder, error) {
	text, err := asStored(*known.Scenario(&scenario))
	if err != nil {
		return nil, err
	}
	trials, err := claim(dir)
	if err != nil {
		return nil, cannotStore(dir, err)
	}
	r := &Recorder{dir: dir, secrets: known, files: map[string]*os.File{trialsFile: trials}}
	if err = r.writeManifest(manifest, nil); err == nil {
		err = writeFile(filepath.Join(dir, scenarioFile), text)
	}
	if err != nil {
		return nil, errors.Join(cannotStore(dir, err), trials.Close())
	}
	return r, nil
}

func asStored(scenario scenarios.Scenario) ([]byte, error) {
	scenario.Format = probes.Format
	return scenario.YAML()
}

// CheckStorable refuses a scenario that could not be read back, as it is over a limit once its
// aliases, flags and defaults are written out.
func CheckStorable(scenario scenarios.Scenario) error {
	text, err := asStored(scenario)
	if err == nil {
		_, err = scenarios.Parse("as it would be stored", text)
	}
	return err
}

// HasTrials reports whether a trial that counts has been stored.
func (r *Recorder) HasTrials() bool {
	info, err := os.Stat(filepath.Join(r.dir, trialsFile))
	return err != nil || info.Size() > 0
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
	given := c
	c = secrets.Mask(r.secrets.Redactor(), c)
	c.Format, c.Scenario, c.Variables = probes.Format, given.Scenario, given.Variables
	c.Dir, _ = filepath.Rel(filepath.Dir(path), targetDir)   // with no targetDir, there is none
	c.File, _ = filepath.Rel(filepath.Dir(path), given.File) // likewise
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), writeJSON(path, c))
}

// Close ends the recording, with what became known of the run on the way.
func (r *Recorder) Close(manifest Manifest) error {
	names := []string{scenarioFile, trialsFile, extrasFile, pointsFile, sourcesFile}
	for i := range r.cases {
		names = append(names, caseName(i+1))
	}
	sizes := map[string]int64{}
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(r.dir, name)); err == nil {
			sizes[name] = info.Size()
		}
	}
	err := r.writeManifest(manifest, sizes)
	for _, file := range r.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func (r *Recorder) writeManifest(m Manifest, sizes map[string]int64) error {
	command := r.secrets.Command(m.Command)
	m = secrets.Mask(r.secrets.Redactor(), m)
	m.Format, m.Command = probes.Format, command
	return writeJSON(filepath.Join(r.dir, manifestFile), manifestRecord{m, sizes})
}

func appendLine[T any](r *Recorder, name string, value T) error {
	return appendMasked(r, name, secrets.Mask(r.secrets.Redactor(), value))
}

func appendMasked[T any](r *Recorder, name string, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	file := r.files[name]
	if file == nil {
		if file, err = os.OpenFile(filepath.Join(r.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
			return err
		}
		r.files[name] = file
	}
	if written, err := file.Write(append(line, '\n')); err != nil {
		if info, statErr := file.Stat(); statErr == nil {
			_ = file.Truncate(info.Size() - int64(written)) // a torn line is only left out
		}
		return cannotStore(r.dir, fmt.Errorf("%w (any earlier trials are safe)", err))
	}
	return nil
}
