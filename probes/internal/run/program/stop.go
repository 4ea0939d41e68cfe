//go:build linux

package program

import (
	"cmp"
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/helper"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
)

// This file has the single things that can be done to stop a life. Package actions
// says when each is done.

const (
	maxOrphans = 50 // that are listed
	// longestStarving is the most that is given back to them.
	longestStarving = time.Second
)

// Aim returns what its tracer aims at, or nil.
func (l *Life) Aim() *probes.Aim { return l.spec.Trace.Aim }

// Describe records the life as it is just before the stop. It reports false if
// that is too late, as its first process has ended or is exiting.
func (l *Life) Describe() (running bool) {
	l.endSuccession()
	l.record.AtSignal = l.processes.describeFirst()
	l.stderr = l.findStderr()
	if l.spec.Trace.Activity {
		l.everyProcess = l.processes.describeAll()
	}
	if l.processes.main().Ended() || l.record.AtSignal == nil {
		return false
	}
	// A process that is exiting has not ended yet, and a PID 1 can stay so for as long as
	// its namespace takes to empty. It has no working folder by then, which is cheap to see.
	return l.record.AtSignal.Cwd != "" || l.processes.inner.Alive(l.processes.main().innerPID)
}

// Asked is a first request to stop that has been made.
type Asked struct {
	At      time.Duration
	Command *helper.Helper // set if a command does the asking
}

// Ask makes the first request to stop. It calls imminent when all is prepared.
func (l *Life) Ask(ask wire.Ask, imminent func()) (asked Asked, err error) {
	var text string
	var act func()
	switch {
	case ask.File != "":
		file := &l.program.stopFile
		text = file.inside
		act = func() { err = file.make(l.program.setting.Sandbox) }
		if err := file.prepare(); err != nil {
			return Asked{}, err
		}
	case ask.Command != "":
		text = ask.Command
		act = func() { asked.Command, err = l.Hooks.startBeside(l.program.Script(wire.StopCommandKey, text)) }
	case ask.Signal == "":
		text, act = wire.DiskFilled, func() {}
	default:
		text = string(ask.Signal)
		act = l.processes.signaller(ask.Signal, ask.To)
		p := l.record.AtSignal
		l.wasDeaf = p != nil && ask.To == probes.ToProcess && !(p.Handled | p.Blocked).Has(ask.Signal)
	}
	imminent()
	if l.processes.tracer != nil {
		l.processes.tracer.BeginShutdown()
	}
	if ask.FillsDisk {
		l.program.setting.Disk.Fill()
	}
	asked.At = l.events.Fence(probes.Stopped, text, act)
	return asked, err
}

// EndedUnaided reports whether it came to its own end: before its signal, or with 0 though it
// had no handler for that.
func (l *Life) EndedUnaided() bool {
	exit := l.record.Exit
	return l.record.Reason == probes.RanToEnd || l.wasDeaf && exit != nil && *exit == probes.Status{}
}

// Discarded reports whether the kernel has thrown away the only signal that it was sent.
func (l *Life) Discarded(signal probes.Signal) bool {
	return l.wasDeaf && signal != probes.Kill && (l.record.AtSignal.PID == 1 || l.record.AtSignal.Ignored.Has(signal))
}

// Signal sends a later signal, unless the first process has ended.
func (l *Life) Signal(signal probes.Signal, to probes.Scope) {
	send := l.processes.signaller(signal, to)
	if !l.processes.main().Ended() {
		l.wasDeaf = false
		l.events.Fence(probes.Again, string(signal), send)
	}
}

// SignalSurvivors sends signals to all that is left of the life.
func (l *Life) SignalSurvivors(signals []probes.Signal) {
	if len(signals) == 0 || l.program.PID1 || len(l.processes.describeAll()) == 0 {
		return
	}
	for _, signal := range signals {
		l.events.Fence(probes.Survivors, string(signal), l.processes.signaller(signal, probes.ToAll))
	}
}

// Kill sends KILL, unless the first process has ended, and waits for its end. It
// reports whether KILL was needed. With look, it first records where the program stands.
func (l *Life) Kill(look bool) (killed bool) {
	if killed = !l.processes.main().Ended(); killed {
		l.record.AtKill = l.processes.describeFirst()
		if l.record.AtKill == nil { // it has ended just now
			l.record.AtKill = new(*cmp.Or(l.record.AtSignal, &probes.Process{}))
		}
		kill := l.processes.signaller("KILL", probes.ToProcess)
		if look {
			l.Chaos.mu.Lock() // or it would send CONT
			l.record.Hang = (&hangReader{events: l.events, processes: l.processes, sandbox: l.program.setting.Sandbox}).read()
			l.Chaos.mu.Unlock()
			kill()
		} else {
			l.events.Fence(probes.Killed, "KILL", kill)
		}
	}
	l.recordExit()
	return killed
}

// recordExit waits for the first process, which has ended or been killed, to be reaped.
func (l *Life) recordExit() {
	l.Waits.Release() // a tracer that waits at the point reaps nothing
	l.processes.exited.Wait()
	l.record.Exit = new(l.processes.status)
}

// FindOrphans gives the other processes some time to end, and records those that do not. The time that
// a busy machine takes from them is given back. When PID 1 ends, the kernel leaves none.
func (l *Life) FindOrphans(ctx context.Context, settle time.Duration) {
	const mostSlowdown = 10
	if l.program.PID1 {
		return
	}
	began := l.Now()
	var starved time.Duration
	var last proc.Activity
	for looked := began; ; {
		now := l.Now()
		left := l.processes.describeAll()
		if len(left) > 0 && settle > 0 {
			activity := l.processes.inner.Activity(l.processes.pids())
			if activity.Busy > 0 && looked > began {
				starved += max(0, now-looked-max(0, activity.Ran-last.Ran))
			}
			last, looked = activity, now
		}
		deadline := began + settle + min(starved, mostSlowdown*settle, longestStarving) + l.Chaos.PausedSince(began)
		if len(left) == 0 || now >= deadline || ctx.Err() != nil {
			l.record.Orphans = l.children.withHandlers(left[:min(len(left), maxOrphans)])
			l.record.OrphanCount = len(left)
			return
		}
		// Only the last look decides, so those before it can grow rarer.
		const share = 4
		l.events.SleepUntil(min(deadline, l.Now()+max(lookInterval, (l.Now()-began)/share)))
	}
}

// Leave records the end of a life that the stopper has no part in, and kills what is left of it.
func (l *Life) Leave(reason probes.EndReason) {
	l.record.Reason = reason
	l.succession.close()
	l.processes.killAll()
	l.recordExit()
	l.End()
}
