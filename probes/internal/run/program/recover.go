//go:build linux

package program

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file launches a program again, and waits for it to recover.

// recoveryLook is the time between looks at how far it has come.
const recoveryLook = 2 * time.Millisecond

// Relaunch begins the next life, on what the last one has left. That must have ended.
func (p *Program) Relaunch(spec wire.Restart) (*Life, error) {
	if file := p.stopFile(); file != "" { // racewindow made it, and it would stop this life too
		_ = os.Remove(paths.From(p.setting.Base, file)) // the program may have done so
	}
	l, err := p.NextLife()
	if err != nil {
		return nil, err
	}
	l.spec.ReadyTimeout = spec.Within
	// To go idle is a sign of life only if there is no better one.
	hasBetterSign := spec.Finishes || l.events.Seen(probes.Until) != nil
	l.spec.ReadyAtExec = hasBetterSign && l.events.Seen(probes.Ready) == nil
	return l, l.Launch()
}

// Recover waits for all that a restart asks of a life that was launched at a time. It says how
// that came out, and leaves the life as it is.
func (l *Life) Recover(ctx context.Context, spec wire.Restart, launched time.Duration) (*probes.Restart, error) {
	record := &probes.Restart{At: launched}
	awaited := probes.Ready
	var halt *Halt
	err := l.AwaitReady(ctx)
	switch {
	case errors.As(err, &halt) && halt.Ending == probes.ExitedEarly:
		record.Recovery = probes.Quit
	case halt != nil:
		record.Recovery = probes.Stuck
	case err != nil:
		return nil, err
	default:
		awaited = probes.Until
		if record.Recovery, err = l.goOn(ctx, spec, launched+spec.Within); err != nil {
			return nil, err
		}
	}
	record.Decided = l.Now()
	if record.Recovery != probes.Recovered {
		record.Leftover = l.events.Leftover(awaited)
		record.LeftoverFolder = paths.IsFolder(record.Leftover)
	}
	if record.Recovery == probes.Quit {
		l.recordExit()
	}
	return record, nil
}

// goOn lets a life that is ready run until it has recovered.
func (l *Life) goOn(ctx context.Context, spec wire.Restart, deadline time.Duration) (probes.Recovery, error) {
	until := l.events.Seen(probes.Until)
	onlyLingers := until == nil && !spec.Finishes
	events := l.events.Count()
	quietSince := l.Now()
	for {
		if count := l.events.Count(); count > events {
			events = count
			quietSince = l.Now()
		}
		overdue := l.Now() >= deadline
		switch {
		case l.processes.exited.IsSet():
			return probes.Quit, nil
		case until != nil && until.IsSet():
			return probes.Recovered, nil
		case onlyLingers && (overdue || l.hasSettled(l.Now()-quietSince, spec.Quiet)):
			return probes.Recovered, nil
		case overdue:
			return probes.Stuck, nil
		}
		if _, err := l.WaitUntil(ctx, l.Now()+recoveryLook); err != nil {
			return "", err
		}
	}
}

// hasSettled gives longer to a life that is running, or waiting for a core: it may be about to fail.
func (l *Life) hasSettled(quiet, needed time.Duration) bool {
	const whileBusy = 10
	return quiet >= whileBusy*needed || quiet >= needed && l.Asleep()
}

// WasReady reports whether the life has got ready.
func (l *Life) WasReady() bool { return l.readyAt > 0 }

// AwaitsLine reports whether it is a line by which it is to show that it has recovered.
func (l *Life) AwaitsLine() bool {
	return slices.ContainsFunc(l.setting.Plan.Watches, func(w wire.Watch) bool {
		return w.Name == probes.Until && w.Evidence.Traits().Lines
	})
}

// Record returns what has become of it so far.
func (l *Life) Record() wire.Life { return l.record }
