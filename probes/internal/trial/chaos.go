//go:build linux

package trial

import (
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
)

// pauseSpacing is the longest run between two pauses, in longest pauses.
const pauseSpacing = 4

// startNeighbours picks the target's cores and keeps them busy.
func (r *run) startNeighbours() error {
	chaos := r.plan.Chaos
	if chaos.CPUs > 0 {
		var allowed unix.CPUSet
		if err := unix.SchedGetaffinity(0, &allowed); err != nil {
			return fmt.Errorf("list the cores: %w", err)
		}
		r.cpus = new(unix.CPUSet)
		for cpu := 64*len(allowed) - 1; cpu >= 0 && r.cpus.Count() < chaos.CPUs; cpu-- {
			if allowed.IsSet(cpu) {
				r.cpus.Set(cpu)
			}
		}
	}
	for range chaos.Neighbours {
		beside, err := r.helperNamespace()
		if err != nil {
			return err
		}
		spinner, err := r.box.StartSpinner(beside, r.cpus)
		if err != nil {
			return err
		}
		r.spinners = append(r.spinners, spinner)
	}
	return nil
}

// pauseAtRandom freezes and thaws the target at the shot's seeded moments.
func (r *run) pauseAtRandom() {
	chaos := r.plan.Chaos
	random := rand.New(rand.NewPCG(uint64(r.plan.Seed), 0))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most) + 1)) }
	for {
		select {
		case <-r.exited:
			return
		case <-r.over:
			return
		case <-time.After(upTo(pauseSpacing * chaos.PauseMax)):
		}
		from := r.observer.Now()
		r.signaller("STOP", probes.ToAll)()
		mono.SleepUntil(mono.Now() + chaos.PauseMin + upTo(chaos.PauseMax-chaos.PauseMin))
		r.signaller("CONT", probes.ToAll)()
		to := r.observer.Now()
		r.trial.Held = append(r.trial.Held, probes.Span{From: from, To: to})
		if r.stopping.Load() {
			r.paused.Add(int64(to - from))
		}
	}
}
