package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// Suite lists the runs that a suite is to make. It is stored before the first of them, so
// that whatever ends the suite, those that never began are known.
type Suite struct {
	Format  int      `json:"format"`
	Folders []string `json:"runs"`            // within the suite's own
	Names   []string `json:"names,omitempty"` // of the same runs
}

// Save stores the list in the suite's folder.
func (s Suite) Save(dir string) error {
	s.Format = probes.Format
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = writeJSON(filepath.Join(dir, suiteFile), s)
	}
	if err != nil {
		return cannotStore(dir, err)
	}
	return nil
}

// notRunIn returns the runs that the suite in dir was to make, and has not. A folder with
// no list, such as one that a user put runs in, lacks none.
func notRunIn(dir string) (names []string, err error) {
	var suite Suite
	if err := readJSON(filepath.Join(dir, suiteFile), &suite); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(suite.Names) != len(suite.Folders) {
		suite.Names = suite.Folders
	}
	for i, folder := range suite.Folders {
		if !paths.Exists(filepath.Join(dir, folder, manifestFile)) {
			names = append(names, suite.Names[i])
		}
	}
	return names, nil
}
