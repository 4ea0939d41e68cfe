//go:build linux

package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
)

// This file takes the handlers of a container: its probes and its hooks.

const (
	// A probe is tried again as soon as may be, whatever interval its file gives.
	firstProbePause   = time.Millisecond
	longestProbePause = 100 * time.Millisecond
	// longestTry keeps a probe that hangs from using up the whole wait.
	longestTry = 10 * time.Second
)

// starter starts a command within a life.
type starter func(helper.Command) (*helper.Helper, error)

// fault is how a handler failed. It is the program's doing or its file's, and not the probe's.
type fault string

const (
	cannotRun fault = "could not be run" // and why
	cutShort  fault = "was cut short"
	refused   fault = "was refused a connection"
)

func describe(handler wire.Handler) string {
	switch {
	case len(handler.Command) > 0:
		return strings.Join(handler.Command, " ")
	case handler.URL != "":
		return "GET " + handler.URL
	case handler.Address != "":
		return "TCP " + handler.Address
	default:
		return fmt.Sprint("sleep ", handler.Sleep)
	}
}

// take gives a handler up when its limit is over, or the program is.
func (h *Hooks) take(trial context.Context, handler wire.Handler, start starter, limit time.Duration) (fault, error) {
	ctx, cancel := context.WithTimeout(trial, limit)
	defer cancel()
	go func() {
		select {
		case <-h.processes.exited.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	failed := h.act(ctx, handler, start)
	if failed != "" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failed = fault(fmt.Sprintf("did not end within %v", limit.Round(time.Millisecond)))
	}
	return failed, context.Cause(trial)
}

func (h *Hooks) act(ctx context.Context, handler wire.Handler, start starter) fault {
	switch {
	case len(handler.Command) > 0:
		return h.run(ctx, handler, start)
	case handler.URL != "":
		_, failed := h.program.askAsKubelet(ctx, handler)
		return failed
	case handler.Address != "":
		conn, err := h.program.scene().Dial(ctx, handler.Address)
		if err != nil {
			return refused
		}
		_ = conn.Close() // it has answered either way
	default:
		select {
		case <-time.After(handler.Sleep):
		case <-ctx.Done():
			return cutShort
		}
	}
	return ""
}

func (h *Hooks) run(ctx context.Context, handler wire.Handler, start starter) fault {
	command := h.program.asOwn(helper.Command{Key: h.program.Key(), Argv: handler.Command})
	command.Shell = &wire.Shell{Cwd: cmp.Or(handler.Cwd, h.program.Shell.Cwd), Env: environ.Merge(h.program.Shell.Env, handler.Env)}
	var err error
	if handler.User != "" {
		if command.User, err = h.program.setting.Sandbox.OtherUser(command.Site.RootFS, handler.User); err != nil {
			return cannotRun + fault(": "+err.Error())
		}
	}
	started, err := start(command)
	if refusal, is := errors.AsType[*wire.Refusal](err); is {
		return cannotRun + fault(": "+refusal.Message)
	} else if err != nil {
		return cannotRun + fault(": "+err.Error())
	}
	// One that has ended just before its program may not have been reaped yet.
	if ended, _ := started.WaitFor(ctx, longestRun); !ended && h.processes.outer.Alive(started.PID()) {
		return cutShort
	}
	switch started.Wait(); {
	case started.CouldNotRun():
		return fault(started.Refusal("", string(cannotRun)).Message)
	case started.Status().Signal == probes.Kill && h.processes.gone():
		return cutShort
	case started.Failed():
		return fault(started.Refusal("", "ended with "+started.Status().String()).Message)
	}
	return ""
}

// PreStop takes a hook, and records how it went. What a failure leads to is the judge's to say, but
// a hook that cannot be run at all is bad input.
func (h *Hooks) PreStop(ctx context.Context, hook wire.Hook, limit time.Duration) (began time.Duration, err error) {
	handler := *hook.Handler
	began = h.begin(describe(handler))
	failed, err := h.take(ctx, handler, h.startTagged, limit)
	h.ended = h.events.Now()
	isUnrunnable := strings.HasPrefix(string(failed), string(cannotRun))
	switch gone := h.processes.gone(); {
	case failed == "" || err != nil:
		return began, err
	case gone && (isUnrunnable || !hook.MustEnd): // a hook may well end its program
		return began, nil
	case isUnrunnable:
		return began, &wire.Refusal{Key: h.program.Key(), Message: fmt.Sprintf("its pre-stop hook `%s` %s", describe(handler), failed)}
	case gone && failed == cutShort:
		failed = "was still running when the program ended, and was killed with it"
	}
	h.fault = cmp.Or(h.fault, fmt.Sprintf("`%s` %s%s", describe(handler), failed, h.whyUnreached(handler)))
	return began, nil
}
