//go:build linux

package observe

import (
	"time"

	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
)

// clock is the trial's. It is set once, before any other thread has it.
type clock struct {
	epoch time.Duration
	date  time.Time
}

// Begin starts the trial's clock. It must be called before any other thread
// uses the observer.
func (c *clock) Begin() {
	c.epoch = mono.Now()
	c.date = time.Now()
}

// Now reads the trial's clock.
func (c *clock) Now() time.Duration { return mono.Now() - c.epoch }

// Epoch returns what the probe's clock read when the trial's read zero.
func (c *clock) Epoch() time.Duration { return c.epoch }

// Date returns what the wall clock read then.
func (c *clock) Date() time.Time { return c.date }

// SleepUntil blocks the calling thread until the trial's clock reads at.
func (c *clock) SleepUntil(at time.Duration) { mono.SleepUntil(c.epoch + at) }
