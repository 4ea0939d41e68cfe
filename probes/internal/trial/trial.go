//go:build linux

// Package trial does what the harness asks of a workspace: build the target,
// rehearse a plan, or run one. Each happens in a new box.
//
// A run goes through the stages that [wire.Plan] lists. This package only puts them
// in order. The programs are package program's, the stop is package steps', and the
// order of events is package observe's.
package trial

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/helper"
	"github.com/racewindow/racewindow/probes/internal/isolate"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/program"
	"github.com/racewindow/racewindow/probes/internal/redact"
)

const buildTimeout = time.Hour

// trial is one plan in its box. It belongs to the box's first thread.
type trial struct {
	*program.Setting
	programs []*program.Program
	clients  clients.All
}

// Build runs a script whose changes to the target's folder last.
func Build(ctx context.Context, workspace *isolate.Workspace, build wire.Build) error {
	options := isolate.Options{Network: true, KeepFiles: true}
	err := workspace.Within(options, func(box *isolate.Box) error {
		helpers := helper.NewGroup(box, build.Shell)
		defer helpers.End()
		return helpers.Run(ctx, helper.Script("target.build", build.Script), buildTimeout)
	})
	return redacted(err, redact.New(build.Secrets))
}

// Rehearse does all of a plan that comes before the launch, and looks for the
// commands that come after it.
func Rehearse(
	ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan wire.Plan,
) (*wire.Rehearsal, error) {
	rehearsal := &wire.Rehearsal{}
	err := prepared(ctx, workspace, queue, plan, func(_ context.Context, t *trial) error {
		rehearsal.Tracing = t.programs[0].Tracing()
		return t.checkCommands()
	})
	return rehearsal, err
}

// Run runs a plan. Ending ctx abandons it.
func Run(
	ctx context.Context, workspace *isolate.Workspace, queue *observe.Queue, plan wire.Plan,
) (*wire.Result, error) {
	result := &wire.Result{Trial: probes.Trial{Format: probes.Format}}
	err := prepared(ctx, workspace, queue, plan, func(ctx context.Context, t *trial) error {
		if err := t.observe(ctx, result); err != nil || result.Trial.Ending != probes.Complete {
			return err
		}
		return t.lookAround(ctx, &result.Trial)
	})
	if err != nil {
		return nil, err
	}
	redact.New(plan.Secrets).Result(result)
	first := result.Lives[0]
	result.Trial.Target = first.AtSignal
	result.Trial.AtKill = first.AtKill
	result.Trial.Exit = first.Exit
	result.Trial.Orphans = first.Orphans
	return result, nil
}

// prepared calls body in a new box, in which the plan's services run, its setup is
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
	redactor := redact.New(plan.Secrets)
	base := cmp.Or(workspace.Dir, plan.Shell.Cwd)
	err := workspace.Within(isolate.Options{Network: plan.Network}, func(box *isolate.Box) error {
		observer, err := observe.New(queue, base, plan.Watches)
		if err != nil {
			return err
		}
		defer observer.Close()
		t := &trial{Setting: &program.Setting{
			Plan:     plan,
			Box:      box,
			Observer: observer,
			Helpers:  helper.NewGroup(box, plan.Shell),
			Base:     base,
			Redact:   redactor.Text,
			Abort:    abort,
		}}
		defer t.Helpers.End()
		if err := t.prepare(ctx); err != nil {
			return err
		}
		return body(ctx, t)
	})
	return redacted(err, redactor)
}

// redacted takes the secrets out of a refusal, which may quote a command's output.
func redacted(err error, redactor redact.Redactor) error {
	var refusal *wire.Refusal
	if errors.As(err, &refusal) {
		refusal.Message = redactor.Text(refusal.Message)
	}
	return err
}
