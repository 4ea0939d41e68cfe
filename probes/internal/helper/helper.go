//go:build linux

// Package helper runs the scenario's commands that are not under test: services,
// setup, load, hooks and the check. They are never signalled or counted, and only
// the end of their output is kept, for the message if they fail.
package helper

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/latch"
	"github.com/racewindow/racewindow/probes/internal/spawn"
)

const (
	keptOutput  = 32 << 10
	shownOutput = 2 << 10
	pipeSize    = 64 << 10
)

// Helper is one started command. It is safe for concurrent use.
type Helper struct {
	process *spawn.Process
	ended   *latch.Latch
	status  probes.Status // written before ended is set

	pipe   *os.File
	mu     sync.Mutex // held while the pipe is read, so that the output stays in order
	output []byte
}

// watch takes over a process and the pipe that it writes to.
func watch(process *spawn.Process, pipe *os.File) *Helper {
	h := &Helper{process: process, pipe: pipe, ended: latch.New()}
	go h.collect()
	go func() {
		h.status = process.Wait()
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

// Kill ends it and its process group, and waits for that.
func (h *Helper) Kill() {
	if !h.ended.IsSet() {
		_ = unix.Kill(-h.process.PID, unix.SIGKILL) // it may have ended just now
	}
	h.Wait()
}

// Output returns the end of what it has written so far.
func (h *Helper) Output() string { return h.tail(keptOutput) }

// LastWords returns as much of its output as a message shows.
func (h *Helper) LastWords() string { return h.tail(shownOutput) }

// Refusal says what went wrong with it, followed by its last words.
func (h *Helper) Refusal(key, what string) *wire.Refusal {
	if words := h.LastWords(); words != "" {
		what += ":\n" + words
	}
	return &wire.Refusal{Key: key, Message: what}
}

// tail takes what is in the pipe now. It cannot wait for the pipe's end, as
// something that the helper left running may hold that open.
func (h *Helper) tail(most int) string {
	if raw, err := h.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { h.readOnce(fd) }) // a closed pipe has nothing more
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(string(lastBytes(h.output, most)))
}

// collect reads the pipe until either end is closed.
func (h *Helper) collect() {
	raw, err := h.pipe.SyscallConn()
	for atEnd := false; err == nil && !atEnd; {
		err = raw.Read(func(fd uintptr) (done bool) {
			n := h.readOnce(fd)
			atEnd = n == 0
			return n >= 0 // else the pipe is empty, and Read waits
		})
	}
}

func (h *Helper) readOnce(fd uintptr) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	var buffer [pipeSize]byte
	n, _ := unix.Read(int(fd), buffer[:])
	if n > 0 {
		h.output = lastBytes(append(h.output, buffer[:n]...), keptOutput)
	}
	return n
}

func lastBytes(data []byte, most int) []byte { return data[max(0, len(data)-most):] }
