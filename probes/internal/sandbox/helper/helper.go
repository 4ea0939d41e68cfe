//go:build linux

// Package helper runs the scenario's commands that are not under test: services,
// setup, load, hooks and the check. They are not sent the stop, and are never counted.
// Only the end of their output is kept.
package helper

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/spawn"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// Helper is one started command. It is safe for concurrent use.
type Helper struct {
	key     string
	process *spawn.Process
	procs   proc.FS // the probe's
	secrets secrets.Redactor

	ended *latch.Latch
	// Written before ended is set.
	status  probes.Status
	endedAt time.Duration // on the probe's clock

	pipe     *os.File
	mu       sync.Mutex // locked while the pipe is read, so that the output stays in order
	output   []byte
	cut      bool      // output has lost its beginning
	arrivals []arrival // the latest reads
}

// watch takes over a process and the pipe that it writes to.
func (g *Group) watch(key string, process *spawn.Process, pipe *os.File) *Helper {
	h := &Helper{key: key, process: process, procs: g.sandbox.Proc, secrets: g.sandbox.Redactor, pipe: pipe, ended: latch.New()}
	go h.collect()
	go func() {
		h.status = process.Wait()
		h.endedAt = mono.Now()
		h.ended.Set()
	}()
	return h
}

// PID returns its id in the probe's PID namespace.
func (h *Helper) PID() int { return h.process.PID }

// Status returns how it ended. While it runs, that is the status of success.
func (h *Helper) Status() probes.Status {
	if !h.ended.IsSet() {
		return probes.Status{}
	}
	return h.status
}

// Ended reports whether its first process has ended.
func (h *Helper) Ended() bool { return h.ended.IsSet() }

// Failed reports whether it has ended, and not well.
func (h *Helper) Failed() bool { return h.Status() != probes.Status{} }

// CouldNotRun reports whether it has ended as sh does when it cannot find or
// start a command.
func (h *Helper) CouldNotRun() bool { return h.Status().Code == 126 || h.Status().Code == 127 }

// Wait blocks until it has ended.
func (h *Helper) Wait() { h.ended.Wait() }

// WaitFor waits for it to end, and reports whether it did so in time.
func (h *Helper) WaitFor(ctx context.Context, timeout time.Duration) (bool, error) {
	select {
	case <-h.ended.Done():
		return true, nil
	case <-time.After(timeout):
		return false, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// Record returns what became of it, on the clock of a trial that began at epoch. It must
// have ended.
func (h *Helper) Record(epoch time.Duration) probes.Helper {
	return probes.Helper{Key: h.key, Ended: h.endedAt - epoch, Status: h.status, Output: h.lastLines(epoch)}
}
