//go:build linux

// Command racewindow-probe isolates, launches, signals and watches a target.
// The harness starts it as PID 1 of a container or user namespace, and speaks
// to it over standard input and output.
package main

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/run/serve"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
)

// schedulerSlots are enough that a thread woken by the kernel never waits for the Go scheduler.
// The clients take only a few, as they compute in turns.
const schedulerSlots = 32

// The first thread stands for the process in /proc, so it must never be one
// that enters a trial.
func init() { runtime.LockOSThread() }

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 1 && args[0] == "stamp" {
		return stamp()
	}
	if len(args) == 2 && args[0] == wire.HoldCommand {
		return isolate.Hold()
	}
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is started by racewindow, not by hand", os.Args[0])
	}
	if len(args) == 1 && args[0] == "unlink" { // from an image, whose root the target will see
		_ = os.Remove(os.Args[0]) // in a read-only root it stays
	}
	if err := unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("keep inherited descriptors from the target (needs Linux 5.12): %w", err)
	}
	unix.Umask(0o022)
	runtime.GOMAXPROCS(schedulerSlots)
	serve.CollectRarely()
	return serve.Serve(os.Stdin, os.Stdout)
}
