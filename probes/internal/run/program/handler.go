//go:build linux

package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
func (l *Life) take(trial context.Context, handler wire.Handler, start starter, limit time.Duration) (fault, error) {
	ctx, cancel := context.WithTimeout(trial, limit)
	defer cancel()
	go func() {
		select {
		case <-l.Ended():
			cancel()
		case <-ctx.Done():
		}
	}()
	failed := l.act(ctx, handler, start)
	if failed != "" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failed = fault(fmt.Sprintf("did not end within %v", limit.Round(time.Millisecond)))
	}
	return failed, context.Cause(trial)
}

func (l *Life) act(ctx context.Context, handler wire.Handler, start starter) fault {
	switch {
	case len(handler.Command) > 0:
		return l.run(ctx, handler, start)
	case handler.URL != "":
		switch reply := httpget.GetWith(ctx, l.scene(), handler.URL, handler.Headers); {
		case reply.Status == 0:
			return "got no answer"
		case !httpget.Serves(reply.Status):
			return fault(fmt.Sprint("was answered with ", reply.Status))
		}
	case handler.Port != 0:
		conn, err := l.scene().Dial(ctx, "localhost:"+strconv.Itoa(handler.Port))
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

func (l *Life) run(ctx context.Context, handler wire.Handler, start starter) fault {
	command := l.program.asOwn(helper.Command{Key: l.program.Key(), Argv: handler.Command})
	command.Shell = &wire.Shell{Cwd: cmp.Or(handler.Cwd, l.program.Shell.Cwd), Env: environ.Merge(l.program.Shell.Env, handler.Env)}
	var err error
	if handler.User != "" {
		if command.User, err = l.setting.Sandbox.OtherUser(command.Site.RootFS, handler.User); err != nil {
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
func (l *Life) PreStop(ctx context.Context, handler wire.Handler, limit time.Duration) (began time.Duration, err error) {
	began = l.events.Note(probes.PreStop, describe(handler))
	failed, err := l.take(ctx, handler, l.startTagged, limit)
	l.record.HookEnded = l.Now()
	if failed != "" && l.record.HookFault == "" && !l.Gone() { // a hook may well end its program
		l.record.HookFault = fmt.Sprintf("`%s` %s", describe(handler), failed)
	}
	return began, err
}

// PostStart takes the hooks that follow its launch.
func (l *Life) PostStart(ctx context.Context) error {
	for _, handler := range l.program.PostStart {
		switch failed, err := l.take(ctx, handler, l.startTagged, l.spec.ReadyTimeout); {
		case err != nil:
			return err
		case failed != "" && l.Gone():
			return l.ExitedEarly()
		case failed != "":
			return &Halt{Ending: probes.NeverReady, Problem: fmt.Sprintf("its hook `%s` %s", describe(handler), failed)}
		}
	}
	return nil
}

// waitAsDeclared waits for a life that has no evidence of being ready.
func (l *Life) waitAsDeclared(ctx context.Context) error {
	deadline := l.Now() + l.spec.ReadyTimeout
	switch {
	case l.program.Finishes:
		if wake, err := l.WaitUntil(ctx, deadline); err != nil || wake == Gone {
			return cmp.Or(err, l.exitedIfGone())
		}
		return &Halt{Ending: probes.NeverReady, Problem: "it did not finish"}
	case len(l.program.Probes) > 0:
		for _, probe := range l.program.Probes {
			what := fmt.Sprintf("its probe `%s`", describe(probe))
			err := l.repeat(ctx, deadline, what, func() (fault, error) { return l.take(ctx, probe, l.startWithin, longestTry) })
			if err != nil {
				return err
			}
		}
		l.becomeReady("probe passed")
		return nil
	case len(l.program.Ports) > 0 && !l.program.SharesNetwork(): // whose owner declares the ports of all
		if err := l.repeat(ctx, deadline, "it", l.listensAsDeclared); err != nil {
			return err
		}
	}
	return l.waitForIdleness(ctx)
}

func (l *Life) exitedIfGone() error {
	if l.processes.exited.IsSet() {
		return l.ExitedEarly()
	}
	return nil
}

func (l *Life) listensAsDeclared() (fault, error) {
	listening := l.ListeningPorts()
	var declared []string
	for _, port := range l.program.Ports {
		if slices.Contains(listening, port.Number) {
			return "", nil
		}
		declared = append(declared, strconv.Itoa(port.Number))
	}
	return fault(fmt.Sprintf("did not listen on port %s; if it need not, say under programs.%s.ready how it shows that it is up",
		strings.Join(declared, " or "), l.program.Name)), nil
}

// repeat tries until there is no fault.
func (l *Life) repeat(ctx context.Context, deadline time.Duration, what string, try func() (fault, error)) error {
	for began := l.Now(); ; {
		failed, err := try()
		if err != nil || failed == "" {
			return err
		}
		if l.Now() > deadline {
			return &Halt{Ending: probes.NeverReady, Problem: what + " " + string(failed)}
		}
		const share = 8 // of the wait so far, by which it may overshoot
		pause := min(max((l.Now()-began)/share, firstProbePause), longestProbePause)
		if wake, err := l.WaitUntil(ctx, l.Now()+pause); err != nil || wake == Gone {
			return cmp.Or(err, l.exitedIfGone())
		}
	}
}
