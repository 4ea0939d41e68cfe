//go:build linux

// Package actions takes the actions of a plan: each life's in turn, and the lives' side by side.
//
// A start, a stopper and a restart are data: lists such as launch, wait, hook, ask, signal, kill.
// Nothing here knows where a list came from, or what the trial is for. A timed trial and an aimed one
// differ only in the action that comes before the request to stop.
package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

// Runner takes the phases of one trial. It belongs to the sandbox's first thread.
type Runner struct {
	*program.Setting
	Programs []*program.Program
	// Pools has the replicas of each program that a rollout replaces, by its declared name.
	Pools map[string]*clients.Pool
	// Launching is called before each launch, and Up when that is ready, on any thread of the sandbox.
	Launching, Up func(*program.Program) error
	// Launched is called after each launch, on any thread.
	Launched func()
	// Account returns the work as it stands.
	Account func(context.Context) (*probes.Work, error)
	// LoadAgain returns nil once every client has been served by the second lives. A command
	// counts as served if it runs for span, and does not fail.
	LoadAgain func(ctx context.Context, span time.Duration) (*probes.Unserved, error)

	load      load
	sequences map[life]*sequence
}

type life struct {
	program string
	number  int
}

// phase is one that is under way. Its lives share only the milestones, and the count of launches.
type phase struct {
	*Runner
	milestones map[string]map[wire.Milestone]*latch.Latch // of each program that has an action in it
	launches   *launches
}

// Prepare makes the lives that a phase launches, so that no time is spent on that within it.
func (r *Runner) Prepare(actions wire.Phase) error {
	if r.sequences == nil {
		r.sequences = map[life]*sequence{}
	}
	for _, action := range actions {
		key := life{action.Program, action.Life}
		i := slices.IndexFunc(r.Programs, func(p *program.Program) bool { return p.Name == action.Program })
		if action.Launch == nil || r.sequences[key] != nil || i < 0 {
			continue
		}
		if err := r.Programs[i].NextLife(*action.Launch); err != nil {
			return err
		}
		r.sequences[key] = &sequence{program: r.Programs[i], life: r.Programs[i].Life(), deadline: never}
	}
	for _, action := range actions {
		if r.sequences[life{action.Program, action.Life}] == nil {
			return fmt.Errorf("an action is for life %d of the program %q, which the plan does not launch", action.Life, action.Program)
		}
	}
	return nil
}

// Take takes phases in turn. The first waits of the first count from a time on the trial's clock.
// An action that ends the trial early returns a [*program.Halt].
func (r *Runner) Take(ctx context.Context, from time.Duration, phases ...wire.Phase) error {
	for _, actions := range phases {
		if err := r.Prepare(actions); err != nil {
			return err
		}
		if err := r.before(actions); err != nil {
			return err
		}
		if err := r.take(ctx, from, actions); err != nil {
			return err
		}
		from = r.Observer.Now()
	}
	return nil
}

// before does what comes once before the phase that stops or replaces the programs.
func (r *Runner) before(actions wire.Phase) error {
	has := func(kind func(wire.Action) bool) bool { return slices.ContainsFunc(actions, kind) }
	switch {
	case r.load.deployed:
		return nil
	case has(func(a wire.Action) bool { return a.Complete != nil }):
		r.load.deployed = true
		r.Observer.NoteOfAll(probes.Job.Event(), "", r.Observer.Mark())
		return nil
	case has(func(a wire.Action) bool { return a.Route != nil }):
		return cmp.Or(r.beforeStop(), r.beginRollout())
	case has(func(a wire.Action) bool { return a.Ask != nil && a.Life == 0 || a.Reload != nil }):
		return r.beforeStop()
	}
	return nil
}

func (r *Runner) take(ctx context.Context, from time.Duration, actions wire.Phase) error {
	// The lives are told only to give up, so that none takes another's halt for its own.
	failure, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	p := &phase{Runner: r, milestones: map[string]map[wire.Milestone]*latch.Latch{}, launches: newLaunches(actions)}
	var bodies []func()
	for _, action := range actions {
		if p.milestones[action.Program] != nil {
			continue
		}
		p.milestones[action.Program] = map[wire.Milestone]*latch.Latch{
			wire.Started: latch.New(), wire.Ready: latch.New(), wire.Routed: latch.New(), wire.Asked: latch.New(), wire.Done: latch.New(),
		}
		s := r.sequences[life{action.Program, action.Life}]
		s.phase, s.from = p, from
		bodies = append(bodies, func() {
			if err := s.takeAll(ctx, actions); err != nil {
				fail(err)
				giveUp()
			}
		})
	}
	r.sideBySide(bodies)
	return context.Cause(failure)
}

// sideBySide gives each body a thread, and has none get ahead for having had its thread first.
func (r *Runner) sideBySide(bodies []func()) {
	if len(bodies) == 1 {
		bodies[0]()
		return
	}
	var prepared, running sync.WaitGroup
	off := latch.New()
	for _, body := range bodies {
		prepared.Add(1)
		running.Add(1)
		r.Sandbox.Go(func() {
			defer running.Done()
			prepared.Done()
			off.Wait()
			body()
		})
	}
	prepared.Wait()
	off.Set()
	running.Wait()
}

// EndLives kills all that still runs.
func (r *Runner) EndLives() {
	for _, p := range r.Programs {
		if fault := r.load.faults[p.Name]; fault != "" {
			p.Life().Leave(fault)
		}
		p.Life().End()
	}
	r.load = load{}
}
