// Package limited reads files, and keeps output, in memory that is bounded whatever they hold.
// docs/limits.md has the limit of each kind of file.
package limited

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// longestWait is how long the writer of a pipe has to finish.
const longestWait = 10 * time.Second

// Size is a number of bytes.
type Size int

// The units of a limit.
const (
	KiB Size = 1 << 10
	MiB Size = 1 << 20
)

// The limits of files that are read in more than one place.
const (
	Variables  = 4 * MiB // a .env, or an env_file
	Dockerfile = 1 * MiB // and its ignore file
)

func (s Size) String() string {
	if s < MiB {
		return fmt.Sprintf("%d KiB", s/KiB)
	}
	return fmt.Sprintf("%d MiB", s/MiB)
}

// Why a path is not read. Each comes in an [fs.PathError], as the system's own causes do.
var (
	ErrTooLarge = errors.New("it is too large")

	errFolder    = errors.New("it is a folder, not a file")
	errDevice    = errors.New("it is a device or a socket, not a file")
	errPipe      = errors.New("it is a pipe, not a file")
	errEmptyPipe = errors.New("it is a pipe with nothing left in it, not a file")
	errSlowPipe  = fmt.Errorf("it is a pipe whose writer did not finish in %v", longestWait)
)

// Open opens a regular file, or /dev/null, for a reader that takes it a part at a time.
func Open(path string) (*os.File, error) {
	file, _, err := open(path, false)
	return file, err
}

// Read returns the content of a regular file, or of a pipe that has a writer.
func Read(path string, most Size) ([]byte, error) {
	file, isPipe, err := open(path, true)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.SetReadDeadline(time.Now().Add(longestWait)) != nil {
		_ = syscall.SetNonblock(int(file.Fd()), false) // macOS cannot poll a named pipe
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refusal(path, errSlowPipe)
	case len(data) > int(most):
		return nil, refusal(path, fmt.Errorf("%w: it may have at most %v", ErrTooLarge, most))
	case isPipe && len(data) == 0:
		return nil, refusal(path, errEmptyPipe)
	}
	return data, err
}

// open looks before it opens, as that alone can set a device going.
func open(path string, takesPipe bool) (file *os.File, isPipe bool, err error) {
	if info, err := os.Stat(path); err == nil {
		null, _ := os.Stat(os.DevNull) // with none, it is no file's like
		isPipe = info.Mode()&fs.ModeNamedPipe != 0
		switch {
		case info.IsDir():
			return nil, false, refusal(path, errFolder)
		case isPipe && !takesPipe:
			return nil, false, refusal(path, errPipe)
		case !isPipe && !info.Mode().IsRegular() && !os.SameFile(info, null):
			return nil, false, refusal(path, errDevice)
		}
	}
	file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a pipe would wait for a writer
	return file, isPipe, err
}

func refusal(path string, cause error) error {
	return &fs.PathError{Op: "read", Path: path, Err: cause}
}
