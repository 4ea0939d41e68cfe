//go:build linux

package actions

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/run/startup"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

// The programs of a stack are stopped side by side. Each has a lane: a thread that takes its
// steps in turn. All that the stopper's order comes to is that one lane waits for others.

// Stack is a stack whose programs are all ready.
type Stack struct {
	wire.Stack
	Sandbox  *isolate.Sandbox
	Programs []*program.Program
	// LoadOf returns the clients that lead to a program. They may be told of its stop on any thread.
	LoadOf func(program string) Load
	// Beginning is called once, just before the first hook or signal.
	Beginning func()
}

// lane is one program's. Other lanes read only its latches.
type lane struct {
	*stop
	name     string
	all      *lanes
	wasAsked *latch.Latch // or will never be
	hasEnded *latch.Latch
}

type lanes struct {
	Stack
	byName map[string]*lane
	begin  sync.Once
	upset  sync.Once
}

// TakeAll is [Take] for a stack.
func TakeAll(ctx context.Context, steps []wire.Step, stack Stack) error {
	all := &lanes{Stack: stack, byName: map[string]*lane{}}
	for _, p := range stack.Programs {
		l := &lane{name: p.Name(), all: all, wasAsked: latch.New(), hasEnded: latch.New()}
		l.stop = newStop(p, laneLoad{stack.LoadOf(p.Name()), all})
		all.byName[p.Name()] = l
	}
	if first := steps[0]; first.Wait != nil {
		if err := all.byName[first.Program].letAllRun(ctx, *first.Wait); err != nil {
			return err
		}
		steps = steps[1:]
	}
	if err := startup.StillUp(stack.Programs); err != nil {
		return err
	}
	if problem := stack.LoadOf("").Problem(); problem != "" {
		return &program.Halt{Ending: probes.Failed, Problem: problem}
	}
	return all.run(ctx, steps)
}

func (l *lane) letAllRun(ctx context.Context, step wire.Wait) error {
	select {
	case <-time.After(step.Delay):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if step.Own == 0 || l.life.Gone() {
		return nil
	}
	_, err := l.life.RunBriefly(ctx, step.Own)
	return err
}

func (all *lanes) run(ctx context.Context, steps []wire.Step) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var prepared, running sync.WaitGroup
	off := latch.New() // no lane is ahead for having had its thread first
	for _, p := range all.Programs {
		l := all.byName[p.Name()]
		if l.life.Course() == "" {
			l.life.LookAtListeners()
		}
		if l.life.Course() != "" || all.courseOf(l.name) != "" {
			l.wasAsked.Set()
			l.hasEnded.Set()
			continue
		}
		prepared.Add(1)
		running.Add(1)
		all.Sandbox.Go(func() {
			defer running.Done()
			prepared.Done()
			off.Wait()
			if err := l.run(ctx, steps); err != nil {
				fail(err)
			}
		})
	}
	prepared.Wait()
	off.Set()
	running.Wait()
	for _, l := range all.byName {
		if course := all.courseOf(l.name); course != "" && l.life.Course() == "" {
			l.life.Leave(course)
		}
	}
	return context.Cause(ctx)
}

// courseOf returns what chaos has in store for a program, if anything.
func (all *lanes) courseOf(name string) probes.Course {
	switch {
	case slices.Contains(all.Freeze, name):
		return probes.FrozenByChaos
	case slices.Contains(all.Kill, name):
		return probes.KilledByChaos
	}
	return ""
}

func (all *lanes) upsetOnce() {
	all.upset.Do(func() {
		for _, name := range slices.Concat(all.Freeze, all.Kill) {
			if life := all.byName[name].life; life.Course() == "" {
				all.LoadOf(name).Stopping()
				began := life.Now()
				life.Upset(all.courseOf(name))
				all.LoadOf(name).Stopped(probes.Span{From: began, To: life.Now()})
			}
		}
	})
}

func (l *lane) run(ctx context.Context, steps []wire.Step) error {
	l.from = l.life.Now()
	for _, step := range steps {
		if step.Program != l.name {
			continue
		}
		var halt *program.Halt
		err := l.take(ctx, step)
		if errors.As(err, &halt) && halt.Ending == probes.ExitedEarly {
			l.quit()
			break
		}
		if err != nil {
			return err
		}
	}
	l.life.End()
	l.wasAsked.Set()
	l.hasEnded.Set()
	return nil
}

// quit is for a program that has ended before its signal. For its clients, that was its stop.
func (l *lane) quit() {
	l.load.Stopping()
	l.load.Stopped(probes.Span{From: l.life.Now(), To: l.life.Now()})
	l.life.Leave(probes.QuitUnasked)
}

func (l *lane) take(ctx context.Context, step wire.Step) error {
	if step.Await != nil {
		return l.await(ctx, *step.Await)
	}
	if step.Hook != nil && l.life.Gone() {
		return l.life.ExitedEarly()
	}
	err := l.stop.take(ctx, step)
	if step.Ask != nil && err == nil {
		l.life.SetDeadline(l.deadline)
		l.wasAsked.Set()
	}
	return err
}

func (l *lane) await(ctx context.Context, step wire.Await) error {
	began := l.life.Now()
	var limit <-chan time.Time
	if step.InGrace {
		limit = time.After(step.Limit - l.spent)
	} else if step.Limit > 0 {
		limit = time.After(step.Limit)
	}
waiting:
	for _, name := range step.Programs {
		awaited := l.all.byName[name].hasEnded
		if step.Asked {
			awaited = l.all.byName[name].wasAsked
		}
		select {
		case <-awaited.Done():
		case <-limit:
			break waiting
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if step.InGrace {
		l.spent += (l.life.Now() - began).Truncate(step.Unit)
	}
	l.from = l.life.Now()
	if step.Then == 0 {
		return nil
	}
	return l.wait(ctx, wire.Wait{Delay: step.Then})
}

// laneLoad has the first hook or signal of any program begin the stop of all.
type laneLoad struct {
	Load
	all *lanes
}

// Problem is asked once, before any lane starts. What fails later may be the stop's doing.
func (laneLoad) Problem() string { return "" }

func (l laneLoad) Hooking() { l.all.begin.Do(l.all.Beginning) }

func (l laneLoad) Stopping() {
	l.Hooking()
	l.all.upsetOnce()
	l.Load.Stopping()
}
