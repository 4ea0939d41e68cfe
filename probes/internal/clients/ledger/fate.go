//go:build linux

package ledger

import (
	"net/http"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// crossing is how close together a request and the close of its connection or listener must come, in
// the program's own time, for neither side to have seen the other's.
const crossing = 10 * time.Millisecond

// entry is an operation that has ended, with what it takes to place and to list it.
type entry struct {
	probes.Operation
	attempt *Attempt
	// outlivedTarget is set if the program had gone when it ended.
	outlivedTarget bool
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
	e.Reused = e.attempt.reused.Load()
	if e.Timing == probes.InFlight {
		e.Stage = e.attempt.stage
	}
	connectionEnded := e.Cause == probes.ByFIN || e.Cause == probes.ByReset
	if e.Answer == probes.Reset && connectionEnded && !e.attempt.heard.Load() {
		e.weighCrossing()
	}
}

// weighCrossing is for a request whose connection ended with no word in answer. The server has dropped
// it, unless it had neither taken it on nor let it wait.
func (e *entry) weighCrossing() {
	l := e.attempt.link.Load()
	switch {
	case e.Reused && l.ClosedBefore(e.attempt.offset):
		e.Answer = probes.Raced
	case e.Timing == probes.Earlier: // no stop was there to race with, but an idle connection may close at any time
		if e.Reused && !l.Record().HTTP2 && l.Record().Ended-e.at() <= crossing {
			e.Answer = probes.Raced
		}
	case e.Timing == probes.InFlight && l.Record().HTTP2: // which has GOAWAY to say what was not taken on
	case e.attempt.isOwed():
	case e.Stage == probes.Read && e.outlivedTarget:
		e.JustRead = true
	default: // of one that was just read, a server that lives on makes the same as of one that it reads later
		e.Answer = probes.Raced
	}
}

// weighRefusal has a request count as refused that the stop turned away with a status, before any work.
// Behind a proxy, the status may be the proxy's.
func (e *entry) weighRefusal(signal time.Duration, isProxied bool) {
	turnsAway := e.Status == http.StatusServiceUnavailable || e.Code == unavailable ||
		isProxied && e.Status == http.StatusBadGateway
	// Where the kernel does not tell, one that was sent well before is taken to have been read.
	wasRead := e.Timing == probes.InFlight && (e.attempt.inHand || e.attempt.isHidden && signal-e.Sent >= crossing)
	if e.Answer == probes.Errored && turnsAway && e.Timing != probes.Earlier && !wasRead {
		e.Answer = probes.Refused
	}
}
