package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// The files of a run's folder.
const (
	manifestFile = "run.json"
	scenarioFile = "scenario.yaml"
	trialsFile   = "trials.jsonl"
	extrasFile   = "extras.jsonl" // replays and diagnostic trials, which no statistic counts
	chartsFile   = "points.jsonl"
	casesDir     = "cases"
	summaryFile  = "summary.json"
	markdownFile = "report.md"
	htmlFile     = "report.html"
	junitFile    = "junit.xml"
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
	for _, name := range []string{trialsFile, manifestFile, scenarioFile, extrasFile, chartsFile, casesDir, summaryFile, markdownFile, htmlFile, junitFile} {
		if exists(filepath.Join(dir, name)) {
			return fmt.Errorf("%s holds a run already, or its own %s, which would be lost; choose another --out", dir, name)
		}
	}
	return nil
}

// Record begins a run in dir, which must not hold one already.
func Record(dir string, manifest Manifest, scenario *scenarios.Scenario) (*Recorder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("make the run's folder: %w", err)
	}
	trials, err := os.OpenFile(filepath.Join(dir, trialsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("begin the run: %w", err)
	}
	r := &Recorder{dir: dir, files: map[string]*os.File{trialsFile: trials}}
	stored := *scenario
	stored.Format = probes.Format
	text, err := stored.YAML()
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

// Chart stores the points of one side.
func (r *Recorder) Chart(c Chart) error {
	c.Format = probes.Format
	return appendLine(r, chartsFile, c)
}

// Case stores a case whose target's files are in dir.
func (r *Recorder) Case(c Case, dir string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cases++
	folder, err := filepath.Abs(filepath.Join(r.dir, casesDir))
	if err != nil {
		return err
	}
	c.Format = probes.Format
	c.Dir, _ = filepath.Rel(folder, dir) // with no dir, there is none
	return errors.Join(os.MkdirAll(folder, 0o777), writeJSON(filepath.Join(folder, fmt.Sprintf("%d.json", r.cases)), c))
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

func writeJSON[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(path, append(text, '\n'))
}

func writeFile(path string, content []byte) error {
	return replaceFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// replaceFile leaves the old file as it was unless the new one is whole.
func replaceFile(path string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithTempDir(filepath.Dir(path)))
	if err == nil {
		defer pending.Cleanup() //nolint:errcheck // it only removes the temporary file
		if err = write(pending); err == nil {
			err = pending.CloseAtomicallyReplace()
		}
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// Save writes summary.json, report.md and report.html into dir, and for a
// suite also junit.xml.
func (s *Summary) Save(dir string) error {
	files := map[string]Format{summaryFile: JSON, markdownFile: Markdown, htmlFile: HTML}
	if s.Kind == KindSuite {
		files[junitFile] = JUnit
	}
	var errs []error
	for name, format := range files {
		errs = append(errs, replaceFile(filepath.Join(dir, name), func(w io.Writer) error { return s.Render(w, format) }))
	}
	return errors.Join(errs...)
}
