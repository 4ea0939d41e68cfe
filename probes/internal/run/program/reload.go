//go:build linux

package program

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	reloadLook = 10 * time.Millisecond
	// phasedWatches is how many watches a restart that goes worker by worker may rest between two.
	phasedWatches = 5
	// afterDeparture is for what the exit of an old process costs to show.
	afterDeparture = 50 * time.Millisecond
)

// Settle takes that action. The life counts as ready from its end.
func (l *Life) Settle(ctx context.Context, settle wire.Settle) error {
	const longest = 10 // quiet times
	began, grew, most := l.Now(), l.Now(), 0
	for l.Now() < min(grew+settle.Quiet, began+longest*settle.Quiet) && ctx.Err() == nil && !l.Gone() {
		if n := len(l.processes.pids()); settle.Processes > 0 && n >= settle.Processes {
			break
		} else if n > most {
			grew, most = l.Now(), n
		}
		time.Sleep(reloadLook)
	}
	l.readyAt = l.Now()
	return context.Cause(ctx)
}

// Reload asks the life to reload. It calls imminent when all is prepared.
func (l *Life) Reload(request wire.Reload, imminent func()) (asked Asked, err error) {
	l.findLeader()
	first := l.processes.describeFirst()
	if first == nil || l.Gone() {
		return Asked{}, l.ExitedEarly()
	}
	if l.reload == nil {
		l.reload = newReload(l.processes)
		l.reload.Asked = *first
		l.allowSuccession(request)
	}
	text, act := string(request.Signal), l.processes.signaller(request.Signal, probes.ToProcess)
	if request.Command != "" {
		command := l.program.Script(wire.ReloadKey, request.Command)
		command.Env = []string{fmt.Sprint(wire.MainPIDVariable, "=", first.PID)}
		text, act = request.Command, func() { asked.Command, err = l.Hooks.startWithin(command) }
	}
	imminent()
	if l.processes.tracer != nil {
		l.processes.tracer.BeginShutdown()
	}
	asked.At = l.events.Fence(probes.Reload.Event(), text, act)
	l.reload.ask(asked.At)
	l.reload.command = asked.Command
	return asked, err
}

// Follow lets the reload run, and records it. It calls atPoint at the aim's point, which reports whether to go on.
func (l *Life) Follow(ctx context.Context, follow wire.Follow, atPoint func() bool) error {
	r := l.reload
	defer func() {
		l.record.Reloading = r.record(l.Now())
		l.succession.mu.Lock()
		defer l.succession.mu.Unlock()
		l.record.Reloading.Successor = l.succession.adopted
	}()
	end := time.Duration(math.MaxInt64)
	if follow.For != nil {
		end = r.at + *follow.For
	}
	main := l.processes.main().innerPID
	for busy := r.at; ; {
		wake, err := l.Waits.Until(ctx, min(end, l.Now()+reloadLook))
		if err != nil || wake == Gone || wake == AtPoint && !atPoint() || l.Now() >= end {
			return err
		}
		now := l.Now()
		r.look(now)
		if l.lookForSuccessor(); l.processes.main().innerPID != main {
			main, r.Changed = l.processes.main().innerPID, now
		}
		if err := l.checkReloadCommand(); err != nil {
			return err
		}
		overdue := now >= r.at+follow.Within+l.Chaos.PausedSince(r.at)
		if !overdue && l.isReloading(busy >= now-2*reloadLook) {
			busy = now
		}
		watch := follow.Watch
		if r.isPartial() && !overdue {
			watch *= phasedWatches
		}
		quietFrom := min(max(busy, r.Changed), r.at+follow.Within)
		lingering := r.lingering()
		if main == r.Asked.PID && r.rival() != 0 {
			lingering = []int{main}
		}
		isOver := follow.For == nil && now >= max(quietFrom+watch, r.departed+afterDeparture) && (len(lingering) == 0 || overdue)
		if isOver && (overdue || now >= r.at+follow.Begins || r.record(now).Shows()) {
			for _, pid := range lingering[:min(len(lingering), maxOrphans)] {
				r.Lingering = append(r.Lingering, *cmp.Or(l.processes.inner.Describe(pid), &probes.Process{PID: pid}))
			}
			return nil
		}
	}
}

// OwesReload reports whether the evidence that its reload is done has yet to come.
func (l *Life) OwesReload() bool {
	return l.reload != nil && l.events.Seen(probes.Reloaded) != nil && !l.events.HasCome(probes.Reloaded, l.reload.at)
}

// isReloading reports whether the reload is known not to be done. With no load, a program that has been
// at work ever since it was asked is still at that.
func (l *Life) isReloading(wasBusy bool) bool {
	r := l.reload
	if l.events.Seen(probes.Reloaded) != nil {
		return l.OwesReload()
	}
	commandRuns := r.command != nil && !r.command.Ended() && l.processes.successor.Load() == nil
	return commandRuns || r.awaitsHandOver() || wasBusy && len(l.program.setting.Plan.Clients) == 0 && !l.Asleep()
}

// checkReloadCommand keeps a program from holding, or from being blamed, for a reload that was never asked of it.
func (l *Life) checkReloadCommand() error {
	switch command := l.reload.command; {
	case command == nil || command.Status().Code == 0 || l.Gone():
		return nil
	case command.CouldNotRun():
		return command.Refusal(wire.ReloadKey, "it is no signal, and could not be run as a command")
	default:
		return &Halt{Ending: probes.Failed, Problem: command.Refusal("", wire.ReloadKey+" failed with "+command.Status().String()).Message}
	}
}
