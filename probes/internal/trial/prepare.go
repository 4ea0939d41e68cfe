//go:build linux

package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/internal/evidence"
	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/program"
)

const (
	scriptTimeout  = time.Minute // for setup and check
	serviceTimeout = 30 * time.Second
)

// prepare does all that comes before the launch, and is not timed.
func (t *trial) prepare(ctx context.Context) (err error) {
	for i, service := range t.Plan.Services {
		if err := t.startService(ctx, fmt.Sprintf("services.%d", i), service); err != nil {
			return err
		}
	}
	if setup := t.Plan.Setup; setup != "" {
		if err := t.Helpers.Run(ctx, helper.Script("target.setup", setup), scriptTimeout); err != nil {
			return err
		}
	}
	for _, spec := range t.Plan.Programs {
		p, err := program.New(spec, t.Setting)
		if err != nil {
			return err
		}
		t.programs = append(t.programs, p)
	}
	t.NewFolders = t.Observer.Arm()
	t.clients, err = clients.New(t.Plan.Clients, t.Box, t.Helpers, t.Observer.Now)
	return err
}

func (t *trial) startService(ctx context.Context, key string, spec wire.Service) error {
	service, err := t.Helpers.Start(helper.Command{Key: key + ".command", Argv: spec.Command})
	if err != nil || spec.Ready == nil {
		return err
	}
	ready, err := spec.Ready.Compile(t.Base)
	if err != nil {
		return err
	}
	var scene evidence.Scene = serviceScene{t.Box, service}
	deadline := time.Now().Add(serviceTimeout)
	for !ready.Holds(ctx, scene) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case service.Failed(): // one that ends well may have left a daemon
			what := fmt.Sprintf("the service ended with %v before it was ready", service.Status())
			return service.Refusal(key, what)
		case time.Now().After(deadline):
			what := fmt.Sprintf("the service was not ready within %v", serviceTimeout)
			return service.Refusal(key, what)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// serviceScene is the trial's network, and one service's output.
type serviceScene struct {
	*isolate.Box
	*helper.Helper
}

// checkCommands looks for the commands that only a trial under way would start.
func (t *trial) checkCommands() error {
	var scripts []helper.Command
	for _, step := range t.Plan.Steps {
		if step.Hook != nil {
			scripts = append(scripts, helper.Script(wire.HookKey, step.Hook.Script))
		}
		if step.Ask != nil && step.Ask.Command != "" {
			scripts = append(scripts, helper.Script(wire.StopCommandKey, step.Ask.Command))
		}
	}
	if t.Plan.Check != "" {
		scripts = append(scripts, helper.Script(checkKey, t.Plan.Check))
	}
	for _, script := range scripts {
		if err := t.Helpers.Check(script); err != nil {
			return err
		}
	}
	return t.clients.Check()
}
