package compose

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/racewindow/racewindow/scenarios/internal/document"
)

const maxBytes = 4 << 20

// readText reads a Compose file or a file of variables. Its error is only the cause, for the
// caller to put after the file's name.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", causeOf(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", causeOf(err)
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("it has more than %d MiB", maxBytes>>20)
	}
	return document.Text(data)
}

func causeOf(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
