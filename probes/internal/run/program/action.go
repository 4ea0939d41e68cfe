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

// This file takes the actions of a stack's program: its probes and its hooks.

const (
	// A probe is tried again as soon as may be, whatever interval its file gives.
	firstProbePause   = time.Millisecond
	longestProbePause = 100 * time.Millisecond
	// longestTry keeps a probe that hangs from using up the whole wait.
	longestTry = 10 * time.Second
)

// starter starts a command within a life.
type starter func(helper.Command) (*helper.Helper, error)

// fault is how an action failed. It is the program's doing or its file's, and not the probe's.
type fault string

func describe(action wire.Handler) string {
	switch {
	case len(action.Command) > 0:
		return strings.Join(action.Command, " ")
	case action.URL != "":
		return "GET " + action.URL
	case action.Port != 0:
		return fmt.Sprint("port ", action.Port)
	default:
		return fmt.Sprint("sleep ", action.Sleep)
	}
}

// take gives an action up when its limit is over, or the program is.
func (l *Life) take(trial context.Context, action wire.Handler, start starter, limit time.Duration) (fault, error) {
	ctx, cancel := context.WithTimeout(trial, limit)
	defer cancel()
	go func() {
		select {
		case <-l.Ended():
			cancel()
		case <-ctx.Done():
		}
	}()
	failed := l.act(ctx, action, start)
	if failed != "" && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		failed = fault(fmt.Sprintf("did not end within %v", limit.Round(time.Millisecond)))
	}
	return failed, context.Cause(trial)
}

func (l *Life) act(ctx context.Context, action wire.Handler, start starter) fault {
	switch {
	case len(action.Command) > 0:
		return l.run(ctx, action, start)
	case action.URL != "":
		switch reply := httpget.GetWith(ctx, l.scene(), action.URL, action.Headers); {
		case reply.Status == 0:
			return "got no answer"
		case !httpget.Serves(reply.Status):
			return fault(fmt.Sprint("was answered with ", reply.Status))
		}
	case action.Port != 0:
		conn, err := l.scene().Dial(ctx, "localhost:"+strconv.Itoa(action.Port))
		if err != nil {
			return "took no connection"
		}
		_ = conn.Close() // it has answered either way
	default:
		select {
		case <-time.After(action.Sleep):
		case <-ctx.Done():
			return "was cut short"
		}
	}
	return ""
}

func (l *Life) run(ctx context.Context, action wire.Handler, start starter) fault {
	command := l.program.command(action.Command)
	command.Shell = &wire.Shell{Cwd: cmp.Or(action.Cwd, l.spec.Shell.Cwd), Env: environ.Merge(l.spec.Shell.Env, action.Env)}
	var err error
	if action.User != "" {
		if command.User, err = l.setting.Sandbox.OtherUser(command.Site.RootFS, action.User); err != nil {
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
func (l *Life) PreStop(ctx context.Context, action wire.Handler, limit time.Duration) (began time.Duration, err error) {
	began = l.events.Note(probes.PreStop, describe(action))
	failed, err := l.take(ctx, action, l.startTagged, limit)
	l.member.HookEnded = l.Now()
	if failed != "" && l.member.HookFault == "" && !l.Gone() { // a hook may well end its program
		l.member.HookFault = fmt.Sprintf("`%s` %s", describe(action), failed)
	}
	return began, err
}

// PostStart takes the hooks that follow its launch.
func (l *Life) PostStart(ctx context.Context) error {
	for _, action := range l.spec.Member.PostStart {
		switch failed, err := l.take(ctx, action, l.startTagged, l.spec.ReadyTimeout); {
		case err != nil:
			return err
		case failed != "" && l.Gone():
			return l.ExitedEarly()
		case failed != "":
			return &Halt{Ending: probes.NeverReady, Problem: fmt.Sprintf("its hook `%s` %s", describe(action), failed)}
		}
	}
	return nil
}

// waitForMember waits for a program of a stack that has no evidence of being ready.
func (l *Life) waitForMember(ctx context.Context) error {
	member := l.spec.Member
	deadline := l.Now() + l.spec.ReadyTimeout
	switch {
	case member.Finishes:
		if wake, err := l.WaitUntil(ctx, deadline); err != nil || wake == Gone {
			return cmp.Or(err, l.exitedIfGone())
		}
		return &Halt{Ending: probes.NeverReady, Problem: "it did not finish"}
	case len(member.Probes) > 0:
		for _, probe := range member.Probes {
			what := fmt.Sprintf("its probe `%s`", describe(probe))
			err := l.repeat(ctx, deadline, what, func() (fault, error) { return l.take(ctx, probe, l.startWithin, longestTry) })
			if err != nil {
				return err
			}
		}
		l.becomeReady("probe passed")
		return nil
	case len(member.Ports) > 0 && !l.program.SharesNetwork(): // whose owner declares the ports of all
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
	for _, port := range l.spec.Member.Ports {
		if slices.Contains(listening, port.Number) {
			return "", nil
		}
		declared = append(declared, strconv.Itoa(port.Number))
	}
	return fault(fmt.Sprintf("did not listen on port %s; if it need not, say under programs.%s.ready how it shows that it is up",
		strings.Join(declared, " or "), l.spec.Name)), nil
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
