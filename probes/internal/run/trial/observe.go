//go:build linux

package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/actions"
	"github.com/racewindow/racewindow/probes/internal/run/files"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/guard"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

// observe is the timed part of the trial: from the first launch until no process of
// any program is left.
func (t *trial) observe(ctx context.Context, result *wire.Result) error {
	witnesses := &witnesses{Setting: t.Setting, over: latch.New()}
	t.runner = &actions.Runner{
		Setting:  t.Setting,
		Programs: t.programs,
		Launched: sync.OnceFunc(witnesses.startPoll),

		Pools: t.pools, Launching: t.leadOut, Up: t.leadIn,
	}
	if err := cmp.Or(t.startNeighbours(), t.runner.Prepare(slices.Concat(t.Plan.Start, slices.Concat(t.Plan.Loaded...)))); err != nil {
		return err
	}
	t.openTap()
	t.Observer.Begin()
	witnesses.startObserver()

	err := t.drive(ctx, result)
	result.Trial.DelayFrom = t.runner.DelayFrom()
	if t.Plan.Drain.Deploy != "" && isComplete(err) {
		err = t.closeDeploy(ctx, &result.Trial)
		t.runner.EndLives()
	} else {
		if t.Plan.Deploy != "" && isComplete(err) {
			t.runner.LeaveRunning()
		}
		t.runner.EndLives()
		t.finishClients(ctx, &result.Trial, err)
	}
	witnesses.finishPoll(&result.Trial)
	t.recordUses(&result.Trial)
	if t.Disk != nil {
		t.CatchUp() // on the lines of a log, which may be about to go
		result.Trial.Disk = t.Disk.Finish()
		t.Disk.Close()
	}
	if t.files != nil {
		t.files.AtEnd(result)
	}
	markRereads := files.WatchRereads(cmp.Or(result.Trial.Disk, &probes.Disk{}).Losses, t.Base)
	err = t.restart(ctx, &result.Trial, err)
	markRereads()
	witnesses.finish(&result.Trial)
	for _, p := range t.programs {
		p.Report(result)
	}
	t.recordTraffic(&result.Trial)
	return recordEnding(ctx, &result.Trial, err)
}

// finishClients gives them no time to end if the trial has ended early, with an error.
func (t *trial) finishClients(ctx context.Context, record *probes.Trial, early error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	if early != nil {
		abandon()
	}
	t.clients.Finish(ctx, record)
}

// drive starts the programs and the clients, and takes the actions that are due under load.
func (t *trial) drive(ctx context.Context, result *wire.Result) error {
	onBegin := func() {}
	if t.tap != nil {
		t.tap.Start(t.Observer.Date())
		onBegin = t.tap.Begin
	}
	if err := t.openListeners(); err != nil {
		return err
	}
	if err := t.runner.Take(ctx, 0, t.Plan.Start); err != nil {
		return err
	}
	if t.Plan.Inquiry != nil {
		return t.inquire(ctx, result)
	}
	if err := t.leadClients(ctx); err != nil {
		return err
	}
	if t.work != nil && t.Plan.Drain.Deploy != "" {
		if err := t.work.OpenWithin(ctx); err != nil {
			return err
		}
		t.clients.SkipIDs(t.work.LastSeed())
	}
	readyAt := t.noteReady()
	if err := t.clients.Start(); err != nil {
		return err
	}
	t.runner.UnderLoad(t.clients, onBegin)
	return t.runner.Take(ctx, readyAt, t.Plan.Loaded...)
}

// noteReady returns when the trial was ready. That of a lone target was when it was.
func (t *trial) noteReady() time.Duration {
	if p := t.lone(); p != nil {
		return p.Life().ReadyAt()
	}
	if t.files != nil {
		t.files.AtReady()
	}
	place := t.Mark()
	t.Note(probes.Ready, "all programs", place)
	return place.At
}

// CatchUp is for the clients.
func (t *trial) CatchUp() int { return t.Observer.CatchUp() }

// lone returns nil unless the trial is of a lone target.
func (t *trial) lone() *program.Program {
	if p := t.programs[0]; p.IsLone() {
		return p
	}
	return nil
}

// recordEnding tells an end that is the trial's result from one that is an error.
func recordEnding(ctx context.Context, trial *probes.Trial, err error) error {
	var halt *program.Halt
	switch cause := context.Cause(ctx); {
	case errors.As(cause, new(*guard.Excess)):
		trial.Ending = probes.Failed
		trial.Problem = cause.Error()
		trial.CutShort = true
	case errors.As(err, &halt):
		trial.Ending = halt.Ending
		trial.Problem = halt.Problem
	case err != nil:
		return err
	default:
		trial.Ending = probes.Complete
	}
	return nil
}

// startNeighbours picks the programs' cores and keeps them busy.
func (t *trial) startNeighbours() (err error) {
	chaos := t.Plan.Chaos
	if chaos.CPUs > 0 {
		if t.CPUs, err = lastCores(chaos.CPUs); err != nil {
			return err
		}
	}
	for range chaos.Neighbours {
		if err := t.Helpers.StartSpinner(t.CPUs); err != nil {
			return err
		}
	}
	return nil
}

// lastCores returns up to n of the cores that the probe may use.
func lastCores(n int) (*unix.CPUSet, error) {
	var allowed, chosen unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("list the cores: %w", err)
	}
	for core := 64*len(allowed) - 1; core >= 0 && chosen.Count() < n; core-- {
		if allowed.IsSet(core) {
			chosen.Set(core)
		}
	}
	return &chosen, nil
}
