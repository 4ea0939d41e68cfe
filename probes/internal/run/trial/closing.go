//go:build linux

package trial

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/run/work"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file ends a deploy. The clients end first, and the work and the check are read while the programs are up.

const (
	// Programs that run on may still be working off what was accepted. They are waited for until they have
	// kept nothing more for workPatience, and for at most longestCatchUp.
	workPatience   = 10 * time.Second
	longestCatchUp = time.Minute
	firstPause     = 20 * time.Millisecond
	longestPause   = time.Second
)

func isComplete(err error) bool {
	halt, isHalt := errors.AsType[*program.Halt](err)
	return err == nil || isHalt && halt.Ending == probes.Complete
}

func (t *trial) closeDeploy(ctx context.Context, record *probes.Trial) (err error) {
	t.clients.Finish(ctx, record)
	if t.work != nil {
		if record.Work, err = t.awaitWork(ctx); err != nil {
			return err
		}
	}
	if t.Plan.Check != "" {
		if record.Check, err = t.awaitCheck(ctx, record.Work); err != nil {
			return err
		}
	}
	t.runner.NoteQuitters()
	running := t.runner.Running()
	isLost := record.Work != nil && record.Work.Lost > 0
	isNeeded := !t.Plan.Closing.IfOwed || isLost || slices.ContainsFunc(running, func(p *program.Program) bool { return p.Life().OwesReload() })
	closing := slices.DeleteFunc(slices.Clone(t.Plan.Closing.Actions), func(a wire.Action) bool {
		return !isNeeded || !slices.ContainsFunc(running, func(p *program.Program) bool { return p.Name == a.Program })
	})
	if err := t.runner.Take(ctx, t.Now(), closing); err != nil {
		return err
	}
	if isLost && len(closing) > 0 { // it may have been held back until that stop
		again, err := t.work.Read(ctx, t.Observer.Events(), nil)
		if err != nil {
			return err
		} else if again.Kept.Problem == "" && again.Lost < record.Work.Lost {
			record.Work = again
		}
	}
	t.runner.LeaveRunning()
	return nil
}

func (t *trial) awaitWork(ctx context.Context) (*probes.Work, error) {
	if err := t.work.Fix(ctx, t.Observer.Events(), t.clients.Served()); err != nil {
		return nil, err
	}
	began := t.Now()
	fewest, progressed := math.MaxInt, began
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		work, err := t.work.Read(ctx, t.Observer.Events(), nil)
		if err != nil {
			return nil, err
		}
		if work.Lost < fewest && work.Kept.Problem == "" {
			fewest, progressed = work.Lost, t.Now()
		}
		switch {
		case fewest == 0, work.Unlike, t.Now()-progressed > workPatience:
			return work, nil
		case t.Now()-began > longestCatchUp:
			work.Kept.Problem = fmt.Sprintf("the programs were still catching up %v after the load had ended; lower its rate", longestCatchUp)
			return work, nil
		}
		time.Sleep(pause)
	}
}

// awaitCheck gives a check that fails the same patience, unless the work has had that.
func (t *trial) awaitCheck(ctx context.Context, account *probes.Work) (*probes.Check, error) {
	began := t.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		check, err := t.runCheck(ctx, account)
		if err != nil || account != nil || check.Problem != "" || check.Status == (probes.Status{}) || t.Now()-began > workPatience {
			return check, err
		}
		time.Sleep(pause)
	}
}

// declaredAs returns the newest program of a name that is running, or nil.
func (t *trial) declaredAs(name string) *program.Program {
	for _, p := range slices.Backward(t.runner.Running()) {
		if p.Declared() == name && !p.Life().Gone() {
			return p
		}
	}
	return nil
}

// startCommand starts one beside the programs, or within the one that is named.
func (t *trial) startCommand(command helper.Command, in string) (*helper.Helper, error) {
	if in == "" {
		return t.Helpers.Start(command)
	}
	if p := t.declaredAs(in); p != nil {
		return p.Life().Hooks.Exec(command)
	}
	return nil, work.ErrNotRunning
}

// visit calls body among the files that such a command has.
func (t *trial) visit(in string, body func()) {
	var rootfs *isolate.RootFS
	if p := t.declaredAs(in); in != "" && p != nil {
		rootfs = t.Sandbox.RootFS(p.RootFS)
	}
	t.Sandbox.Visit(rootfs, body)
}
