//go:build linux

package trial

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
	"github.com/racewindow/racewindow/probes/internal/observe"
)

const (
	// commandHold is how long a point waits for stop.command to do its work. It
	// cannot wait for ever, as the command may need an answer from the target.
	commandHold = 100 * time.Millisecond
	maxOrphans  = 50
)

// stop asks the target to end at the planned moment, and sees it to its end.
func (r *run) stop(ctx context.Context) (probes.Ending, error) {
	aim, stop := r.plan.Aim, r.plan.Stop
	aimed := aim != nil && aim.Phase == probes.Running
	// A sweep's points lie where the signal can come: after the hook.
	hookFirst := r.hookComesFirst()
	var hookTook time.Duration
	if hookFirst {
		var err error
		if hookTook, err = r.preStop(ctx); err != nil {
			return "", err
		}
		r.readyAt = r.observer.Now()
		r.tracer.SetPhase(probes.Running)
	}
	at := r.readyAt + r.plan.Delay
	if aimed {
		at = r.readyAt + aim.Wait
	}
	why, sent := r.waitUntil(ctx, at)
	release := func() {
		if sent != nil {
			close(sent)
			sent = nil
		}
	}
	defer release()
	switch {
	case why == abandoned:
		return "", context.Cause(ctx)
	case why == targetGone:
		return r.exitedEarly(), nil
	case why == due && (aimed || r.plan.Phase == probes.Running):
		return probes.Unreached, nil
	}
	if stop.PreStop != "" && !hookFirst {
		var err error
		if hookTook, err = r.preStop(ctx); err != nil {
			return "", err
		}
	}
	r.trial.Target = r.describeTarget()
	if r.plan.Purpose == probes.Diagnose {
		r.tree = r.describeAll()
	}
	if r.target.Ended() {
		release()
		return r.exitedEarly(), nil
	}
	if r.feeder != nil && isClosed(r.feeder.done) && r.feeder.status != (probes.Status{}) {
		r.trial.Problem = r.feeder.failure("", "load.command failed before the signal with "+r.feeder.status.String()).Error()
		return probes.Failed, nil
	}
	signalled, hook, err := r.sendStop()
	if err != nil {
		return "", err
	}
	if hook != nil && aimed {
		_, _ = hook.finish(ctx, commandHold) // an ended ctx is met again below
	}
	release()

	grace := max(stop.Grace-hookTook, stop.Least)
	if aim != nil {
		grace += aim.Hold
	}
	if err := r.awaitEnd(ctx, signalled, signalled+grace); err != nil {
		return "", err
	}
	if hook != nil && isClosed(hook.done) && couldNotRun(hook.status) {
		return "", hook.failure("stop.command", "stop.command could not be run")
	}
	if hook != nil && isClosed(hook.done) && hook.status.Code != 0 && r.trial.AtKill != nil {
		r.trial.Problem = hook.failure("", "stop.command failed with "+hook.status.String()).Error()
		return probes.Failed, nil
	}
	r.trial.Exit = &r.status
	if !stop.PID1 && r.trial.AtKill == nil {
		r.trial.Orphans = r.orphans(ctx)
	}
	return probes.Complete, context.Cause(ctx)
}

func (r *run) hookComesFirst() bool {
	p := r.plan
	return p.Stop.PreStop != "" && (p.Phase == probes.Running || p.Aim != nil && p.Aim.Phase == probes.Running)
}

// preStop runs the hook, and returns how much of the grace it used.
func (r *run) preStop(ctx context.Context) (time.Duration, error) {
	began := r.observer.Note(probes.PreStop, r.plan.Stop.PreStop, observe.JustNow)
	hook, err := r.startHook("stop.pre_stop", r.plan.Stop.PreStop)
	if err != nil {
		return 0, err
	}
	ended, err := hook.finish(ctx, r.plan.Stop.Grace)
	if ended && couldNotRun(hook.status) {
		err = hook.failure("stop.pre_stop", "stop.pre_stop could not be run")
	}
	return r.observer.Now() - began, err
}

func (r *run) startHook(key, text string) (*helper, error) {
	hook, err := r.startHelper(key, script(text), withTarget)
	if err == nil {
		r.hooks = append(r.hooks, hook)
		r.hookSessions.Store(r.box.Proc.Status(hook.PID).InnerID("NSpid"), true)
	}
	return hook, err
}

// sendStop sends the first signal, or does what stands in for it.
func (r *run) sendStop() (at time.Duration, hook *helper, err error) {
	stop := r.plan.Stop
	text, act := string(stop.Signal), r.signaller(stop.Signal, stop.To)
	switch {
	case stop.File != "":
		file := r.stopFile()
		r.stopFileWasThere = r.stopFileWasThere && exists(file)
		if err := os.MkdirAll(path.Dir(file), 0o777); err != nil {
			return 0, nil, &probes.SetupError{Key: "stop.file", Message: err.Error()}
		}
		text, act = file, func() {
			if err = errors.Join(os.WriteFile(file, nil, 0o644), r.box.Own(file)); err != nil {
				err = &probes.SetupError{Key: "stop.file", Message: err.Error()}
			}
		}
	case stop.Command != "":
		text, act = stop.Command, func() { hook, err = r.startHook("stop.command", stop.Command) }
	}
	r.stopping.Store(true)
	if r.load != nil {
		r.load.Stopping()
	}
	if r.tracer != nil {
		r.tracer.SetPhase(probes.Shutdown)
	}
	return r.observer.Fence(probes.Stopped, text, act), hook, err
}

func (r *run) stopFile() string {
	if path.IsAbs(r.plan.Stop.File) {
		return path.Clean(r.plan.Stop.File)
	}
	return path.Join(r.base, r.plan.Stop.File)
}

// signaller does beforehand all that it can, to keep the fences close together.
func (r *run) signaller(signal probes.Signal, to probes.Scope) func() {
	number := unix.Signal(signal.Number())
	if to == probes.ToProcess {
		return func() { r.target.Signal(number) }
	}
	// A whole group gets a signal at once, so that no fork slips past it. The
	// ids are those of the probe's PID namespace, which holds only trials.
	groups := []int{r.target.PID}
	if to == probes.ToAll {
		groups = r.groups()
	}
	return func() {
		for _, group := range groups {
			_ = unix.Kill(-group, number) // it may have ended
		}
	}
}

// awaitEnd sends the later signals that fall due, and KILL at the deadline.
func (r *run) awaitEnd(ctx context.Context, signalled, deadline time.Duration) error {
	stop := r.plan.Stop
	pending := slices.Clone(stop.Then)
	if r.plan.Again != nil {
		pending = append(pending, probes.FollowUp{After: *r.plan.Again, Signal: stop.Signal})
	}
	slices.SortStableFunc(pending, func(a, b probes.FollowUp) int { return cmp.Compare(a.After, b.After) })
	again := func(signal probes.Signal) {
		if send := r.signaller(signal, stop.To); !r.target.Ended() {
			r.observer.Fence(probes.Again, string(signal), send)
		}
	}
	for {
		next, followUp := deadline, len(pending) > 0 && signalled+pending[0].After < deadline
		if followUp {
			next = signalled + pending[0].After
		}
		switch why, sent := r.waitUntil(ctx, next); {
		case why == abandoned:
			return context.Cause(ctx)
		case why == targetGone:
			return nil
		case why == atPoint:
			if r.plan.Aim.Again {
				again(stop.Signal)
			}
			close(sent)
		case followUp:
			again(pending[0].Signal)
			pending = pending[1:]
		case r.paused.Load() > 0 && r.observer.Now() < signalled+2*(stop.Grace+r.plan.Chaos.PauseMax):
			deadline += time.Duration(r.paused.Swap(0))
		default:
			if !r.target.Ended() {
				r.trial.AtKill = cmp.Or(r.describeTarget(), r.trial.Target, &probes.Process{})
				r.observer.Fence(probes.Killed, "KILL", r.signaller("KILL", probes.ToProcess))
			}
			r.stopAiming()
			<-r.exited
			return nil
		}
	}
}

// orphans waits for the target's processes to end, and returns those that did not.
func (r *run) orphans(ctx context.Context) []probes.Process {
	deadline := r.observer.Now() + r.plan.Stop.Settle
	if r.plan.Aim != nil {
		deadline += r.plan.Aim.Hold
	}
	r.stopAiming()
	for {
		late := r.observer.Now() >= deadline+time.Duration(r.paused.Load()) || ctx.Err() != nil
		if left := r.describeAll(); len(left) == 0 || late {
			return left[:min(len(left), maxOrphans)]
		}
		mono.SleepUntil(mono.Now() + lookInterval)
	}
}
