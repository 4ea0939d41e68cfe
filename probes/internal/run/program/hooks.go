//go:build linux

package program

import (
	"cmp"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/intercept"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// Hooks runs the commands within a life that are not its own: hooks, probes and a stop command.
type Hooks struct {
	program   *Program
	events    *observe.Life
	processes *processes
	threads   *threads
	hops      int // that mark the life's connections; 0 for none

	scripts      []*helper.Helper
	failed       []probes.Helper          // those of the scripts that did
	interceptors []*intercept.Interceptor // nil for each that could not be had
	ended        time.Duration            // when the last handler of a stop did
	fault        string                   // how the first of those failed
}

// Start records the beginning of a pre-stop hook, and starts it.
func (h *Hooks) Start(script string) (hook *helper.Helper, began time.Duration, err error) {
	began = h.begin(script)
	hook, err = h.startBeside(h.program.Script(wire.HookKey, script))
	return hook, began, err
}

// begin records that a hook does. As a signal, it does not wait for the observer.
func (h *Hooks) begin(text string) time.Duration {
	return h.events.Fence(probes.PreStop, text, func() {})
}

// startBeside starts a helper where it can see and signal the program.
func (h *Hooks) startBeside(command helper.Command) (*helper.Helper, error) {
	started, err := h.startTagged(command)
	if err == nil {
		h.scripts = append(h.scripts, started)
	}
	return started, err
}

// startWithin is [Hooks.startBeside] for a helper whose failure is the caller's to record.
func (h *Hooks) startWithin(command helper.Command) (*helper.Helper, error) {
	command.Beside = cmp.Or(h.processes.init, h.processes.first)
	if !h.processes.sharedProc && command.Site.RootFS == nil { // a rootfs has the program's own
		command.Proc = isolate.PrivateProc
	}
	started, err := h.program.setting.Helpers.Start(command)
	if err == nil && command.Key != wire.ReloadKey { // which may start the successor
		h.processes.addHook(started)
	}
	return started, err
}

// Exec starts a command within the life, as docker exec does.
func (h *Hooks) Exec(command helper.Command) (*helper.Helper, error) {
	return h.startWithin(h.program.asOwn(command))
}

// recordFailures keeps those that failed. One that was killed went with a PID 1.
func (h *Hooks) recordFailures() {
	for _, hook := range h.scripts {
		if hook.Failed() && hook.Status().Signal != "KILL" {
			h.failed = append(h.failed, hook.Record(h.events.Epoch()))
		}
	}
}

// startTagged starts a hook, whose connections are its program's. A filter stays on the thread that
// installs it, so each hook is started from one of its own.
func (h *Hooks) startTagged(command helper.Command) (started *helper.Helper, err error) {
	options := intercept.Options{Hops: h.hops}
	if !options.Needed() {
		return h.startWithin(command)
	}
	tried := latch.New()
	h.threads.start(func() {
		own, _ := intercept.Install(options, h.events.Observer, h.program.setting.Sandbox.Proc) // with none, it is not tagged
		h.interceptors = append(h.interceptors, own)
		if own != nil {
			h.threads.start(own.Serve)
			defer own.Close()
		}
		started, err = h.startWithin(command)
		tried.Set()
		h.threads.over.Wait()
	})
	tried.Wait()
	return started, err
}
