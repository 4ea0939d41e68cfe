//go:build linux

package trial

import (
	"context"
	"errors"
	"fmt"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/files"
	"github.com/racewindow/racewindow/probes/internal/run/work"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/glob"
)

const (
	maxLeftovers = 20 // that are listed
	checkKey     = wire.CheckKey
)

// noteLeftovers takes in the paths that match before the launch: those are not left behind, unless they change.
func (t *trial) noteLeftovers() error {
	t.stock = files.Stock{}
	for _, pattern := range t.Plan.Leftovers {
		paths, err := glob.Parse(t.Base, pattern)
		if err != nil {
			return err
		}
		t.stock.Add(paths.Find())
	}
	return nil
}

// lookAround records the leftovers and the work, and runs the check, once the programs are gone.
func (t *trial) lookAround(ctx context.Context, record *probes.Trial) (err error) {
	record.Leftovers = map[string][]string{}
	record.LeftoverCount = map[string]int{}
	for _, pattern := range t.Plan.Leftovers {
		paths, err := glob.Parse(t.Base, pattern)
		if err != nil {
			return err
		}
		found := t.stock.Changed(paths.Find())
		// An empty list, unlike none, says that the pattern was looked for.
		record.Leftovers[pattern] = append([]string{}, found[:min(len(found), maxLeftovers)]...)
		if len(found) > maxLeftovers {
			record.LeftoverCount[pattern] = len(found)
		}
	}
	if t.work != nil {
		if err := t.work.Close(ctx, record, t.clients.Served()); err != nil {
			return err
		}
	}
	if t.Plan.Check != "" && record.Check == nil {
		record.Check, err = t.runCheck(ctx, record.Work)
	}
	return err
}

func (t *trial) checkCommand() helper.Command {
	return t.Helpers.In(t.Plan.CheckRootFS, helper.Script(checkKey, t.Plan.Check))
}

func (t *trial) runCheck(ctx context.Context, account *probes.Work) (*probes.Check, error) {
	var accepted acceptedList
	t.visit(t.Plan.CheckIn, func() { accepted = t.listAccepted(account) })
	command := t.checkCommand()
	command.Env = []string{wire.AcceptedVariable + "=" + acceptedFile}
	command.StderrOnly = true
	script, err := t.startCommand(command, t.Plan.CheckIn)
	if errors.Is(err, work.ErrNotRunning) {
		return &probes.Check{Command: t.Plan.Check, Problem: fmt.Sprintf("the check could not be run in %s: %v", t.Plan.CheckIn, err)}, nil
	} else if err != nil {
		return nil, err
	}
	ended, err := script.WaitFor(ctx, scriptTimeout)
	check := &probes.Check{Command: t.Plan.Check, Stderr: script.LastWords()}
	switch {
	case err != nil:
		return nil, err
	case accepted.problem != "":
		check.Problem = "the accepted ids could not be listed: " + accepted.problem
	case !ended:
		check.Problem = fmt.Sprintf("the check did not end within %v", scriptTimeout)
	case script.CouldNotRun():
		check.Status = script.Status()
		check.Problem = script.Refusal(checkKey, "the check could not be run").Message
	default:
		check.Status = script.Status()
		t.visit(t.Plan.CheckIn, func() { check.NoIDs = accepted.isEmpty && accepted.wasRead() })
	}
	return check, nil
}
