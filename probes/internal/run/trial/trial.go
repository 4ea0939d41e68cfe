//go:build linux

// Package trial does what the harness asks of a workspace: build the target,
// rehearse a plan, or run one. Each happens in a new sandbox.
//
// A run goes through the stages that [wire.Plan] lists. This package only puts them
// in order. The programs are package program's, what is done to them package actions', and the
// order of events is package observe's.
package trial

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/actions"
	"github.com/racewindow/racewindow/probes/internal/run/files"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/run/work"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/redact"
	"github.com/racewindow/racewindow/probes/internal/watch/capture"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

const buildTimeout = time.Hour

// trial is one plan in its sandbox. It belongs to the sandbox's first thread.
type trial struct {
	*program.Setting
	programs  []*program.Program
	runner    *actions.Runner
	services  []service
	clients   *clients.All
	tap       *capture.Tap  // nil unless there are several programs
	listeners []io.Closer   // those that racewindow itself has for them
	files     *files.Set    // nil if the plan has none
	work      *work.Account // likewise
	stock     files.Stock   // what matched the leftovers at the launch
	pools     map[string]*clients.Pool
	relays    relays
}

// Build runs a script whose changes to the target's folder last.
func Build(ctx context.Context, workspace *isolate.Workspace, build wire.Build) error {
	options := isolate.Options{Network: true, KeepFiles: true}
	return workspace.Within(options, func(sandbox *isolate.Sandbox) error {
		helpers := helper.NewGroup(sandbox, build.Shell)
		defer helpers.End()
		command := helpers.In(build.RootFS, helper.Script(build.Key, build.Script))
		command.Shell = new(sandbox.WithHome(build.Shell))
		return helpers.Run(ctx, command, buildTimeout)
	})
}

// Rehearse does all of a plan that comes before the launch, and looks for the
// commands that come after it.
func Rehearse(
	ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan wire.Plan,
) (*wire.Rehearsal, error) {
	rehearsal := &wire.Rehearsal{}
	err := prepared(ctx, workspace, queue, plan, func(_ context.Context, t *trial) error {
		rehearsal.NewFolders = t.NewFolders
		rehearsal.FixedFolders = plan.MovableFolders && workspace.FoldersAreFixed()
		rehearsal.Seeded = t.work != nil && t.work.IsSeeded()
		if t.lone() != nil && !plan.RunsHelpers() { // a helper may be in the middle of a file of its own
			rehearsal.Documents = files.FindDocuments(t.Base)
		}
		return t.checkCommands()
	})
	return rehearsal, err
}

// Run runs a plan. Ending ctx abandons it.
func Run(
	ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan wire.Plan,
) (*wire.Result, error) {
	result := &wire.Result{Trial: probes.Trial{Format: probes.Format, Focus: plan.Focus, Deploy: plan.Deploy}}
	err := prepared(ctx, workspace, queue, plan, func(ctx context.Context, t *trial) error {
		err := t.observe(ctx, result)
		if err == nil && result.Trial.Ending == probes.Complete {
			err = recordEnding(ctx, &result.Trial, t.lookAround(ctx, &result.Trial))
		}
		if err != nil {
			return err
		}
		t.recordServices(ctx, &result.Trial)
		redact.Trial(t.Sandbox.Redactor, &result.Trial)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// prepared calls body in a new sandbox, in which the plan's services run, its setup is
// done, its evidence is watched for and its programs have been found.
func prepared(
	ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan wire.Plan,
	body func(context.Context, *trial) error,
) error {
	if len(plan.Programs) == 0 {
		return errors.New("the plan has no program")
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	base := cmp.Or(workspace.Dir, plan.Shell.Cwd)
	options := isolate.Options{Network: plan.Network, MovableFolders: plan.MovableFolders}
	return workspace.Within(options, func(sandbox *isolate.Sandbox) error {
		observer, err := observe.New(queue, base, fromOutside(sandbox, plan), sandbox.Redactor)
		if err != nil {
			return err
		}
		defer observer.Close()
		t := &trial{Setting: &program.Setting{
			Plan:     plan,
			Sandbox:  sandbox,
			Observer: observer,
			Helpers:  helper.NewGroup(sandbox, plan.Shell),
			Base:     base,
			Abort:    abort,
		}}
		t.Helpers.Guard(plan.MemoryLimit(), abort)
		defer t.Helpers.End()
		defer t.closeListeners()
		defer t.closeClients()
		if err := t.prepare(ctx); err != nil {
			return err
		}
		return body(ctx, t)
	})
}
