//go:build linux

package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/httpget"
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

func describe(handler wire.Handler) string {
	switch {
	case len(handler.Command) > 0:
		return strings.Join(handler.Command, " ")
	case handler.URL != "":
		return "GET " + handler.URL
	case handler.Port != 0:
		return fmt.Sprint("port ", handler.Port)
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
		switch reply := httpget.GetWith(ctx, h.program.scene(), handler.URL, handler.Headers); {
		case reply.Status == 0:
			return "got no answer"
		case !httpget.Serves(reply.Status):
			return fault(fmt.Sprint("was answered with ", reply.Status))
		}
	case handler.Port != 0:
		conn, err := h.program.scene().Dial(ctx, "localhost:"+strconv.Itoa(handler.Port))
		if err != nil {
			return "took no connection"
		}
		_ = conn.Close() // it has answered either way
	default:
		select {
		case <-time.After(handler.Sleep):
		case <-ctx.Done():
			return "was cut short"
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
			return fault("could not be run: " + err.Error())
		}
	}
	started, err := start(command)
	if err != nil {
		return fault("could not be run: " + err.Error())
	}
	if ended, _ := started.WaitFor(ctx, longestRun); !ended {
		return "was cut short"
	}
	if started.Failed() {
		return fault(started.Refusal("", "ended with "+started.Status().String()).Message)
	}
	return ""
}

// PreStop takes a hook, and records how it went. What a failure leads to is the judge's to say.
func (h *Hooks) PreStop(ctx context.Context, handler wire.Handler, limit time.Duration) (began time.Duration, err error) {
	began = h.events.Note(probes.PreStop, describe(handler))
	failed, err := h.take(ctx, handler, h.startTagged, limit)
	h.ended = h.events.Now()
	if failed != "" && h.fault == "" && !h.processes.gone() { // a hook may well end its program
		h.fault = fmt.Sprintf("`%s` %s", describe(handler), failed)
	}
	return began, err
}
