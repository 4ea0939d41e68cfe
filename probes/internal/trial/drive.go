//go:build linux

package trial

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
	"github.com/racewindow/racewindow/probes/internal/observe"
	"github.com/racewindow/racewindow/probes/internal/traffic"
)

const (
	lookInterval = 500 * time.Microsecond // between looks for idleness, orphans and ports
	staleWait    = 2 * time.Second        // for a target to remove a ready file that was already there
	timerSlop    = 2 * time.Millisecond   // how late the runtime's timers can be
)

// drive takes the launched target from ready to its end. The watchers that it
// starts run until the target is gone, or at most until watching ends.
func (r *run) drive(ctx, watching context.Context) (probes.Ending, error) {
	for _, w := range r.plan.Watches {
		if w.Name == probes.Ready && w.Address != "" {
			r.beside(func() { r.pollNetwork(watching, w) })
		}
	}
	if r.observer.CanPoll() {
		r.beside(func() { r.trial.Poll = r.observer.Poll(r.over) })
	}
	if ending, err := r.awaitReady(ctx); ending != "" || err != nil {
		return ending, err
	}
	r.readyAt = r.observer.When(probes.Ready)
	r.beginRunning()
	for _, w := range r.plan.Watches {
		if w.Name != probes.Ready && w.Address != "" {
			r.beside(func() { r.pollNetwork(watching, w) })
		}
	}
	if err := r.startLoad(watching); err != nil {
		return "", err
	}
	if r.plan.Chaos.PauseMax > 0 {
		r.beside(r.pauseAtRandom)
	}
	return r.stop(ctx)
}

// awaitReady returns no ending if the target got ready.
func (r *run) awaitReady(ctx context.Context) (probes.Ending, error) {
	if r.plan.ReadyAtExec {
		return "", nil
	}
	seen := r.observer.Seen(probes.Ready)
	timeout, stale := time.After(r.plan.ReadyTimeout), time.After(staleWait)
	var look <-chan struct{}
	if seen == nil {
		always := make(chan struct{})
		close(always)
		look = always
	}
	for before := ""; ; {
		select {
		case <-seen:
			return "", nil
		case <-look:
			now := r.sleepers()
			if now != "" && now == before {
				r.becomeReady("idle")
				return "", nil
			}
			before = now
			mono.SleepUntil(mono.Now() + lookInterval)
		case <-r.exited:
			if !isClosed(seen) {
				return r.exitedEarly(), nil
			}
		case <-stale:
			if r.observer.Stale(probes.Ready) {
				return probes.NeverReady, nil
			}
		case <-timeout:
			r.trial.Target = r.describeTarget()
			return probes.NeverReady, nil
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

// sleepers describes the target's threads if all are asleep. Two equal
// descriptions in a row mean that none of them ran in between.
func (r *run) sleepers() string {
	var all strings.Builder
	for _, pid := range r.targetPIDs() {
		for _, tid := range r.procs.Threads(pid) {
			status := r.procs.Status(tid)
			if state := status.Field("State"); state == "" || !strings.ContainsAny(state[:1], "SZT") {
				return ""
			}
			fmt.Fprintln(&all, tid, status.Field("voluntary_ctxt_switches"), status.Field("nonvoluntary_ctxt_switches"))
		}
	}
	return all.String()
}

func (r *run) exitedEarly() probes.Ending {
	<-r.exited
	r.trial.Exit = &r.status
	return probes.ExitedEarly
}

// pollNetwork records when tcp, closed or http evidence first holds. All that
// is known of its place is that it came after the last look began.
func (r *run) pollNetwork(ctx context.Context, w probes.Watch) {
	since := r.observer.Sync()
	for last := false; !last; mono.SleepUntil(mono.Now() + lookInterval) {
		last = isClosed(r.over)
		began := r.observer.Sync()
		if traffic.Shows(ctx, w) {
			if w.Name == probes.Ready {
				since = observe.JustNow
			}
			r.observer.Note(w.Name, w.Address, since)
			return
		}
		since = began
	}
}

func (r *run) startLoad(ctx context.Context) (err error) {
	if url := r.plan.Load.URL; url != "" {
		r.load = &traffic.Load{URL: url, Now: r.observer.Now}
		for range r.plan.Load.Concurrency {
			r.beside(func() { r.load.Work(ctx, r.over) })
		}
	}
	if len(r.plan.Load.Command) > 0 {
		r.feeder, err = r.startHelper("load.command", r.plan.Load.Command, apart)
	}
	return err
}

// stopLoad ends load.command, so that the check sees files at rest.
func (r *run) stopLoad() {
	if r.feeder != nil && !isClosed(r.feeder.done) {
		_ = unix.Kill(-r.feeder.PID, unix.SIGKILL) // its group, in the probe's own PID namespace
		<-r.feeder.done
	}
}

// wake is why a wait ended.
type wake int

const (
	due wake = iota
	atPoint
	targetGone
	abandoned
)

// waitUntil waits for a time on the trial's clock. Woken atPoint, the caller
// must close sent for the tracer to go on.
func (r *run) waitUntil(ctx context.Context, at time.Duration) (why wake, sent chan struct{}) {
	// The runtime's timers are too coarse for the last stretch.
	coarse := time.NewTimer(max(0, at-r.observer.Now()-timerSlop))
	defer coarse.Stop()
	select {
	case sent := <-r.fire:
		return atPoint, sent
	case <-r.exited:
		return targetGone, nil
	case <-ctx.Done():
		return abandoned, nil
	case <-coarse.C:
	}
	mono.SleepUntil(r.trial.Epoch + at)
	if isClosed(r.exited) {
		return targetGone, nil
	}
	return due, nil
}
