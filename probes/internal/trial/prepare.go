//go:build linux

package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/program"
)

const scriptTimeout = time.Minute // for setup and check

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
	t.clients, err = clients.New(t.Plan, t.Box, t.Helpers, t)
	return err
}

func (t *trial) closeClients() {
	if t.clients != nil {
		t.clients.Close()
	}
}

// These are what the clients may ask, from their own threads.

func (t *trial) Now() time.Duration   { return t.Observer.Now() }
func (t *trial) Epoch() time.Duration { return t.Observer.Epoch() }
func (t *trial) TargetGone() bool     { return t.firstLife.Gone() }
func (t *trial) Mark() probes.Place   { return t.Observer.Mark() }

func (t *trial) Note(name probes.Name, text string, place probes.Place) {
	t.firstLife.NoteAt(name, text, place)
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
