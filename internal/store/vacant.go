package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file decides whether a folder can take a run.

// The files that a run makes after its trials.jsonl, and those of its end. Its manifest is removed
// last, as it shows that the others are ours.
var (
	records = []string{sourcesFile, pointsFile, extrasFile, scenarioFile, manifestFile}
	results = []string{casesDir, SummaryFile, MarkdownFile, HTMLFile, JUnitFile}
)

// Vacant returns an error if a run cannot be stored in dir, or would overwrite anything. A run
// that never began is not in the way: it is removed.
func Vacant(dir string) error {
	if err := checkWritable(dir); err != nil {
		return cannotStore(dir, err)
	}
	RemoveUnbegun(dir)
	if name := firstIn(dir, slices.Concat([]string{trialsFile, suiteFile, auditFile, DraftFile}, records, results)); name != "" {
		return fmt.Errorf("%s holds a run already, or its own %s, which would be lost; "+
			"choose another --out", dir, name)
	}
	return nil
}

func firstIn(dir string, names []string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// checkWritable looks at dir or, if that is yet to be made, at the nearest folder above it.
func checkWritable(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	for !paths.Exists(dir) {
		dir = filepath.Dir(dir)
	}
	if !paths.IsFolder(dir) {
		return fmt.Errorf("%s is a file, not a folder", dir)
	}
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("the folder %s is not writable (%w)", dir, err)
	}
	return nil
}

func cannotStore(dir string, cause error) error {
	next := "name a folder that you can write to with --out"
	if errors.Is(cause, unix.ENOSPC) || errors.Is(cause, unix.EDQUOT) {
		next = "make room, or name a folder on another disk with --out"
	}
	return fmt.Errorf("the run cannot be stored in %s: %w; %s", dir, cause, next)
}

// RemoveUnbegun removes the files of a run or a suite that has ended with no trial and no report.
// It leaves all other files, and dir itself. What it cannot remove, [Vacant] tells of.
func RemoveUnbegun(dir string) {
	if firstIn(dir, results) != "" {
		return
	}
	removeUnbegunRun(dir)
	var suite Suite
	if readJSON(filepath.Join(dir, suiteFile), &suite) != nil || len(suite.Folders) == 0 {
		return
	}
	for _, name := range suite.Folders {
		folder := filepath.Join(dir, name)
		if filepath.Base(name) != name || !filepath.IsLocal(name) || firstIn(folder, results) != "" {
			return
		}
		removeUnbegunRun(folder)
		if err := unix.Rmdir(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	_ = os.Remove(filepath.Join(dir, suiteFile))
}

func removeUnbegunRun(dir string) {
	path := filepath.Join(dir, trialsFile)
	trials, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer trials.Close()
	if unix.Flock(int(trials.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || !isEmptyAt(trials, path) {
		return
	}
	var manifest manifestRecord
	switch err := readJSON(filepath.Join(dir, manifestFile), &manifest); {
	case manifest.Sizes[trialsFile] > 0: // it had trials, and has lost them
		return
	case err == nil && len(manifest.Sides) > 0:
		for _, name := range records {
			_ = os.Remove(filepath.Join(dir, name))
		}
	case firstIn(dir, records) != "":
		return
	}
	_ = os.Remove(path)
}

// isEmptyAt reports whether an open file is empty, and still the one at its path.
func isEmptyAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	named, _ := os.Lstat(path) // with none, they are not the same
	return err == nil && os.SameFile(opened, named) && opened.Mode().IsRegular() && opened.Size() == 0
}

// claim makes the file of trials, which only one of two runs that were given the same folder can.
// Its lock, which the kernel lifts however the run ends, says that the run is alive.
func claim(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, trialsFile)
	trials, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(trials.Fd()), unix.LOCK_EX) // where there are no locks, no run is taken for dead
	if !isEmptyAt(trials, path) {
		return nil, errors.Join(fmt.Errorf("another run has taken it: %w", fs.ErrExist), trials.Close())
	}
	return trials, nil
}
