package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/mask"
)

// Reopen goes on with the recording of a run that has ended, however it did.
func (f *Folder) Reopen(manifest Manifest, known *mask.Secrets) (*Recorder, error) {
	trials, err := os.OpenFile(filepath.Join(f.Dir, trialsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("the run in %s cannot be added to: %w", f.Dir, err)
	}
	if err := unix.Flock(int(trials.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("the run in %s is still under way", f.Dir), trials.Close())
	}
	r := &Recorder{dir: f.Dir, secrets: known, files: map[string]*os.File{trialsFile: trials}, cases: len(f.Cases())}
	errs := []error{r.writeManifest(manifest, nil)}
	for _, name := range []string{trialsFile, extrasFile, pointsFile, sourcesFile} {
		errs = append(errs, dropTornLine(filepath.Join(f.Dir, name)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(cannotStore(f.Dir, err), trials.Close())
	}
	return r, nil
}

// dropTornLine cuts a file after its last line break. A whole record that lacks only that gets one.
func dropTornLine(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	var whole int64
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case err == nil:
			whole += int64(len(line))
		case !errors.Is(err, io.EOF):
			return err
		case json.Valid(line):
			_, err = file.WriteString("\n")
			return err
		default:
			return file.Truncate(whole)
		}
	}
}
