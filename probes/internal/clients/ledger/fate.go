//go:build linux

package ledger

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// crossing is how close together a request and the close of its kept connection must come
// for neither side to have seen the other's. On a network that is a round trip; here it is
// the time for which a server may be kept off its processor.
const crossing = 10 * time.Millisecond

// entry is an operation that has ended, with what it takes to place and to list it.
type entry struct {
	probes.Operation
	attempt *Attempt
}

// timing places an operation against a stop that went out at some moment within a span.
func (e *entry) timing(stop probes.Span) probes.Timing {
	switch {
	case stop.To == 0 || e.Ended < stop.From:
		return probes.Earlier
	case e.Sent == 0 || e.attempt.lastSend > stop.To:
		return probes.Later
	case e.Sent < stop.From:
		return probes.InFlight
	default:
		return probes.AtSignal
	}
}

// at is the time by which it is tallied.
func (e *entry) at() time.Duration { return max(e.Began, e.Sent) }

// settle completes its fate, now that its place is known.
func (e *entry) settle(stop probes.Span) {
	e.Timing = e.timing(stop)
	if e.Cause == "" {
		return
	}
	e.Reused = e.attempt.reused
	if e.Timing == probes.InFlight {
		e.Stage = e.attempt.stage
	}
	connectionEnded := e.Cause == probes.ByFIN || e.Cause == probes.ByReset
	if e.Answer == probes.Reset && connectionEnded && e.Reused && !e.attempt.heard.Load() {
		e.weighCrossing(stop.From)
	}
}

// weighCrossing is for a request on a kept connection that ended with no word in answer. The
// server has dropped it, unless it took the connection to be idle.
func (e *entry) weighCrossing(signal time.Duration) {
	l := e.attempt.link.Load()
	prompt := l.Record().Ended-e.at() <= crossing
	switch {
	case l.ClosedBefore(e.attempt.offset):
		e.Answer = probes.Raced
	case l.Record().HTTP2: // which has GOAWAY to say what was not taken on
	case e.Timing != probes.InFlight:
		if prompt {
			e.Answer = probes.Raced
		}
	case e.Stage == probes.Read, signal-e.Sent > crossing: // it had the request, or had had time for it
	case e.Stage != "" && (prompt || e.Cause == probes.ByReset): // a close with bytes unread is a reset
		e.Answer = probes.Raced
	default:
		e.Answer = probes.Unsure
		e.Cause = probes.LateClose
	}
}
