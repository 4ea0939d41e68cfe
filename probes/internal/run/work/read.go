//go:build linux

package work

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// This file reads the ids that a command prints, or that files hold.

const (
	commandTimeout = time.Minute
	mostBytes      = 64 << 20  // of one command's output, or of one file
	mostIDs        = 2_000_000 // of one source, each of which takes many times its bytes
)

// ErrNotRunning is for a command that is to run within a program which has ended.
var ErrNotRunning = errors.New("it is not running")

var errTooMany = fmt.Errorf("there are over %d ids", mostIDs)

// Command returns the helper that prints a source's ids.
func Command(source wire.IDs) helper.Command {
	return helper.Script(source.Key+".command", source.Command)
}

// read returns no ids if there is a problem.
func (a *Account) read(ctx context.Context, source wire.IDs) (ids []string, problem string, err error) {
	switch {
	case source.Command != "":
		return a.run(ctx, Command(source), source.In)
	case source.Files != nil:
		return a.scan(*source.Files)
	default:
		return nil, "", nil
	}
}

func (a *Account) run(ctx context.Context, command helper.Command, in string) (ids []string, problem string, err error) {
	// It has no name, so no evidence or leftover is made of it, and the trial's room bounds it.
	if command.Stdout, err = os.OpenFile("/dev/shm", unix.O_TMPFILE|os.O_RDWR|os.O_APPEND, 0o666); err != nil {
		return nil, "", err
	}
	defer command.Stdout.Close()
	script, err := a.Start(command, in)
	if errors.Is(err, ErrNotRunning) {
		return nil, fmt.Sprintf("%s could not be run in %s: %v", command.Key, in, err), nil
	} else if err != nil {
		return nil, "", err
	}
	ended, err := script.WaitFor(ctx, commandTimeout)
	if err != nil {
		return nil, "", err
	}
	printed, readErr := readBounded(command.Stdout)
	for line := range strings.Lines(string(printed)) {
		if id := strings.TrimSpace(line); id != "" {
			if ids = append(ids, a.IDOf(id, id)); len(ids) > mostIDs {
				readErr = errTooMany
				break
			}
		}
	}
	var what string
	switch {
	case !ended:
		what = fmt.Sprintf("did not end within %v", commandTimeout)
	case script.Failed():
		what = "failed with " + script.Status().String()
	case readErr != nil:
		what = "could not be read: " + readErr.Error()
	case len(ids) == 0 && script.LastWords() != "": // a pipeline has the status of its last command
		what = "printed no id, and complained"
	default:
		return ids, "", nil
	}
	if said := strings.Split(script.LastWords(), "\n"); said[0] != "" {
		what += "; its last line was: " + said[len(said)-1]
	}
	return nil, command.Key + " " + what, nil
}

func readBounded(file *os.File) ([]byte, error) {
	data, err := io.ReadAll(io.NewSectionReader(file, 0, mostBytes+1))
	if len(data) > mostBytes {
		return nil, fmt.Errorf("it is over %d MiB", mostBytes>>20)
	}
	return data, err
}

// scan finds the ids in the names of files or, for line evidence, in their lines.
func (a *Account) scan(spec evidence.Spec) (ids []string, problem string, err error) {
	matcher, err := spec.Compile(a.Base)
	if err != nil {
		return nil, "", err
	}
	for _, name := range matcher.Glob.Find() {
		inName, _ := matcher.Glob.Match(name)
		if !matcher.Traits.Lines {
			ids = append(ids, a.IDOf(inName, name))
			continue
		}
		text, err := readLog(name)
		if err != nil {
			return nil, fmt.Sprintf("%s could not be read: %v", name, err), nil
		}
		for line := range bytes.Lines(text) {
			line = bytes.TrimRight(line, "\r\n")
			if match, matches := matcher.MatchText(line); matches && cmp.Or(match.ID, inName) != "" {
				if ids = append(ids, a.IDOf(cmp.Or(match.ID, inName), string(line))); len(ids) > mostIDs {
					return nil, fmt.Sprintf("%s could not be read: %v", name, errTooMany), nil
				}
			}
		}
	}
	return ids, "", nil
}

// readLog passes over what is no regular file.
func readLog(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readBounded(file)
}
