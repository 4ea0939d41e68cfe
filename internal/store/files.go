package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/limited"
)

// This file reads and writes single records and files.

const (
	largestFile = 16 * limited.MiB  // a manifest, a suite or a case
	largestLine = 256 * limited.MiB // of the other files

	restore = "take another copy of it, or make the run again"
)

type newerFormat struct{ format int }

func (n newerFormat) Error() string {
	return fmt.Sprintf("it has format %d, and this racewindow reads up to %d; upgrade racewindow",
		n.format, probes.Format)
}

// decode checks the format first, for a newer file may not fit at all.
func decode[T any](data []byte, into *T) error {
	if !bytes.HasPrefix(data, currentFormat) {
		var header struct{ Format int }
		switch err := json.Unmarshal(data, &header); {
		case err != nil:
			return fmt.Errorf("it is damaged: %w", err)
		case header.Format > probes.Format:
			return newerFormat{header.Format}
		case header.Format < 1:
			return errors.New("it has no format, so racewindow did not write it")
		}
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

// currentFormat begins every line that this version writes, and spares it a second parse.
var currentFormat = fmt.Appendf(nil, `{"format":%d,`, probes.Format)

func readJSON[T any](path string, into *T) error {
	data, err := limited.Read(path, largestFile)
	if err != nil {
		return err
	}
	if err := decode(data, into); err != nil {
		if !errors.As(err, new(newerFormat)) {
			err = fmt.Errorf("%w; %s", err, restore)
		}
		return fmt.Errorf("cannot read %s: %w", path, err)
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
	return ReplaceFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// ReplaceFile leaves the old file as it was unless the new one is whole.
func ReplaceFile(path string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path,
		renameio.WithPermissions(0o666), renameio.WithTempDir(filepath.Dir(path)))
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
