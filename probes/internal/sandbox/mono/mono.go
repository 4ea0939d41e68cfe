//go:build linux

// Package mono is the probe's one clock, and the means to wake on time by it.
package mono

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// The runtime reads the same clock without a system call but hides its origin,
// so the two are related once. The tightest of a few tries is kept.
var origin, originAt = func() (best time.Time, at time.Duration) {
	tightest := time.Hour
	for range 16 {
		var ts unix.Timespec
		before := time.Now()
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // cannot fail for this clock
		if took := time.Since(before); took < tightest {
			tightest = took
			best = before.Add(took / 2)
			at = time.Duration(ts.Nano())
		}
	}
	return best, at
}()

// Now reads CLOCK_MONOTONIC.
func Now() time.Duration { return originAt + time.Since(origin) }

// SleepUntil blocks the calling thread until the clock reads deadline.
func SleepUntil(deadline time.Duration) {
	ts := unix.NsecToTimespec(int64(deadline))
	for {
		if err := unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &ts, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// Punctual asks the kernel to wake the calling, locked thread promptly: no
// timer slack and, from Linux 6.12 on, the shortest time slice, which lets it
// preempt a busy target. Neither needs a privilege, and both are best effort.
func Punctual() {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	if attr, err := unix.SchedGetAttr(0, 0); err == nil {
		attr.Runtime = uint64(100 * time.Microsecond)
		attr.Flags |= unix.SCHED_FLAG_RESET_ON_FORK
		_ = unix.SchedSetAttr(0, attr, 0)
	}
}

// CPUTimeOf returns what one of the probe's threads has used, or 0 if it has ended.
func CPUTimeOf(thread int) time.Duration {
	const perThreadScheduled = 6 // how the kernel makes a clock's id of a thread's
	var ts unix.Timespec
	_ = unix.ClockGettime(int32(^thread<<3|perThreadScheduled), &ts)
	return time.Duration(ts.Nano())
}
