//go:build linux

package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

const serviceTimeout = 30 * time.Second

// service is one that has been started. It is also the scene in which its readiness is
// looked for: the trial's network, and its own output.
type service struct {
	*isolate.Sandbox
	*helper.Helper
	ready *evidence.Matcher // nil if it does not say
}

// BuildServices runs the builds of a plan's services, in their order. All that they write
// lasts, wherever it is.
func BuildServices(ctx context.Context, workspace *isolate.Workspace, plan wire.Plan) error {
	options := isolate.Options{Network: plan.Network, KeepFiles: true, KeepRoot: true}
	return workspace.Within(options, func(sandbox *isolate.Sandbox) error {
		helpers := helper.NewGroup(sandbox, plan.Shell)
		defer helpers.End()
		for _, spec := range plan.Services {
			if spec.Build == "" {
				continue
			}
			command, err := asService(sandbox, spec, helper.Script(spec.Key+".build", spec.Build))
			if err != nil {
				return err
			}
			if err := helpers.Run(ctx, command, buildTimeout); err != nil {
				return err
			}
		}
		return nil
	})
}

// asService gives a command the environment and the user of a service.
func asService(sandbox *isolate.Sandbox, spec wire.Service, command helper.Command) (_ helper.Command, err error) {
	command.Env = spec.Env
	command.Site.RootFS = sandbox.RootFS(spec.RootFS)
	if spec.User == "" {
		return command, nil
	}
	if command.User, err = sandbox.OtherUser(command.Site.RootFS, spec.User); err != nil {
		return command, &wire.Refusal{Key: spec.Key + ".user", Message: err.Error()}
	}
	return command, nil
}

func (t *trial) startService(ctx context.Context, spec wire.Service) error {
	key := spec.Key
	s := service{Sandbox: t.Sandbox}
	command, err := asService(t.Sandbox, spec, helper.Command{Key: key + ".command", Argv: spec.Command})
	if err != nil {
		return err
	}
	if spec.Ready != nil {
		if s.ready, err = spec.Ready.Compile(t.Base); err != nil {
			return err
		}
	}
	if s.Helper, err = t.Helpers.Start(command); err != nil {
		return err
	}
	t.services = append(t.services, s)
	deadline := time.Now().Add(serviceTimeout)
	for s.ready != nil && !s.ready.Holds(ctx, s) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case s.Failed(): // one that ends well may have left a daemon
			return s.Refusal(key, fmt.Sprintf("the service ended with %v before it was ready", s.Status()))
		case time.Now().After(deadline):
			return s.Refusal(key, fmt.Sprintf("the service was not ready within %v", serviceTimeout))
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// recordServices records those that should still be there at the trial's end, and are not.
func (t *trial) recordServices(ctx context.Context, record *probes.Trial) {
	for _, s := range t.services {
		if !s.Ended() {
			continue
		}
		ended := s.Record(t.Epoch())
		beforeLaunch := ended.Ended < 0
		switch {
		case s.Failed():
			ended.Died = true
		case s.ready != nil && s.ready.Traits.Polled:
			ended.Died = !s.ready.Holds(ctx, s)
			if beforeLaunch { // it was its daemon that died, at some time up to now
				ended.Ended = t.Now()
			}
		case s.ready != nil && beforeLaunch: // it had one thing to do, and said that it was done
		default:
			ended.Died = !t.Helpers.HasDaemons()
		}
		if ended.Died {
			record.Helpers = append(record.Helpers, ended)
		}
	}
}
