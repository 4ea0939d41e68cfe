//go:build linux

package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/clients/inquiry"
	"github.com/racewindow/racewindow/probes/internal/run/actions"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/capture"
	"github.com/racewindow/racewindow/probes/wire"
)

// observe is the timed part of the trial: from the first launch until no process of
// any program is left.
func (t *trial) observe(ctx context.Context, result *wire.Result) error {
	if err := t.startNeighbours(); err != nil {
		return err
	}
	for _, p := range t.programs {
		if _, err := p.NextLife(); err != nil {
			return err
		}
	}
	drive := t.drive
	t.firstLife = t.programs[0].Life()
	t.whole = t.firstLife
	if t.Plan.Stack != nil {
		drive = t.driveStack
		t.tap = capture.Open(t.Sandbox, t.sharedNetworks())
	}
	t.Observer.Begin()
	witnesses := &witnesses{Setting: t.Setting, over: latch.New()}
	witnesses.startObserver()

	err := drive(ctx, witnesses, result)

	for _, p := range t.programs {
		p.Life().End()
	}
	t.finishClients(ctx, &result.Trial, err)
	witnesses.finishPoll(&result.Trial)
	if t.files != nil {
		t.files.AtEnd(result)
	}
	if err == nil && t.Plan.Restart != nil {
		result.Trial.Restart, err = t.restart(ctx, *t.Plan.Restart)
	}
	witnesses.finish(&result.Trial)
	result.Trial.Tracing = t.programs[0].Lives()[0].Tracing()
	for _, p := range t.programs {
		for _, life := range p.Lives() {
			life.Report(result)
		}
	}
	t.recordUses(&result.Trial)
	return recordEnding(ctx, &result.Trial, err)
}

// restart runs a second life, to its end.
func (t *trial) restart(ctx context.Context, spec wire.Restart) (*probes.Restart, error) {
	i := slices.IndexFunc(t.programs, func(p *program.Program) bool { return p.Name() == spec.Program })
	if i < 0 {
		return nil, fmt.Errorf("the restart is of the program %q, which the plan lacks", spec.Program)
	}
	p := t.programs[i]
	defer func() { p.Life().End() }()
	return actions.Restart(ctx, spec, p, func(ctx context.Context) (int, error) {
		return t.work.Missing(ctx, t.Observer.Events(), t.clients.Served())
	})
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

// drive launches the programs in turn, and takes the plan's steps.
func (t *trial) drive(ctx context.Context, witnesses *witnesses, result *wire.Result) error {
	for i, p := range t.programs {
		if err := p.Life().Launch(); err != nil {
			return err
		}
		if i == 0 {
			witnesses.startPoll()
		}
		if err := p.Life().AwaitReady(ctx); err != nil {
			return err
		}
	}
	if t.Plan.Inquiry != nil {
		return t.inquire(ctx, result)
	}
	if err := t.clients.Start(); err != nil {
		return err
	}
	return actions.Take(ctx, t.Plan.Steps, t.programs, t.clients.Of(""))
}

// inquire ends the trial with no stop, once it has its answers.
func (t *trial) inquire(ctx context.Context, result *wire.Result) error {
	if err := t.ask(ctx, result, t.Plan, t.loneFront(), t.firstLife); err != nil {
		return err
	}
	return errAnswered
}

var errAnswered = &program.Halt{Ending: probes.Unreached}

// ask adds what one program answers to the clients of a plan.
func (t *trial) ask(ctx context.Context, result *wire.Result, plan wire.Plan, front clients.Backend, asked inquiry.Target) error {
	setting, err := t.clients.Setting(front)
	if err != nil {
		return err
	}
	answers, err := inquiry.Ask(ctx, plan, setting, asked)
	if err == nil && result.Answers != nil {
		maps.Copy(answers.Schemas, result.Answers.Schemas)
	}
	result.Answers = answers
	return err
}

// recordEnding tells an end that is the trial's result from one that is an error.
func recordEnding(ctx context.Context, trial *probes.Trial, err error) error {
	var halt *program.Halt
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, program.ErrTooManyProcesses):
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

// witnesses are the two threads that watch a whole trial: the observer's, and the
// one that polls for the sentinel. The type belongs to the sandbox's first thread.
type witnesses struct {
	*program.Setting
	over      *latch.Latch // set once the first lives are
	observing sync.WaitGroup
	polling   sync.WaitGroup
	poll      *probes.Poll // the polling thread's, until it has ended
}

func (w *witnesses) start(running *sync.WaitGroup, body func()) {
	running.Add(1)
	w.Sandbox.Go(func() {
		defer running.Done()
		body()
	})
}

func (w *witnesses) startObserver() { w.start(&w.observing, w.Observer.Run) }

func (w *witnesses) startPoll() {
	if poller := w.Observer.Poller(); poller != nil {
		w.start(&w.polling, func() { w.poll = poller.Run(w.over) })
	}
}

func (w *witnesses) finishPoll(trial *probes.Trial) {
	w.over.Set()
	w.polling.Wait()
	trial.Poll = w.poll
}

func (w *witnesses) finish(trial *probes.Trial) {
	w.Observer.Stop()
	w.observing.Wait()
	w.Observer.Finish(trial)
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
