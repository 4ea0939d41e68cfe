//go:build linux

package pace

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// While every worker waits for an answer, or has a kept connection, nobody would notice that
// the target takes no new ones. So the client also sends health checks: its request on a new
// connection. Few are outstanding, or they would make the very queue that a shutdown then drops.

const (
	checksInASpan = 10
	shortestGap   = 5 * time.Millisecond
	longestGap    = 250 * time.Millisecond
	// lastCheck is how long before the end of its span the last one is due.
	lastCheck = time.Millisecond
)

// HealthCheck sends one. Any goroutine may call it, up to Finish.
func (c *Client) HealthCheck() *ledger.Attempt {
	attempt := c.Ledger.Begin(probes.HealthCheck)
	c.running.Go(func() {
		turn.Resume() // it has its moment, and so goes ahead of other new ones
		defer turn.Give()
		attempt.BeginNow()
		c.carryOut(c.caller(checkingHealth), attempt)
	})
	return attempt
}

// checkThroughout sends the next check as soon as the last has ended, or after a gap if that is slow to
// be answered. It leaves one out if some connection has just been made anyway, or if the server has
// yet to read the one before.
func (c *Client) checkThroughout(signal time.Time) {
	gap := min(c.span/checksInASpan, longestGap)
	end := signal.Add(c.span - lastCheck)
	opened := c.Links.Opened()
	var latest *ledger.Attempt
	var sent time.Time
	for due := signal.Add(shortestGap); due.Before(end) && c.sleepUntil(due); due = due.Add(shortestGap) {
		before := opened
		opened = c.Links.Opened()
		if opened <= before && (latest == nil || latest.Ended() || due.Sub(sent) >= gap && !latest.Waiting()) {
			latest, sent = c.HealthCheck(), due
			opened++
		}
	}
	if c.sleepUntil(end) {
		c.HealthCheck()
	}
}
