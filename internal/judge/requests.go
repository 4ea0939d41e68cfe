package judge

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Admitted reports whether the server took an operation on: it served it, or opened its stream.
func Admitted(client probes.Client, fate probes.Fate) bool {
	unknownEnd := client.Streams && fate.Answer == probes.Unsure && fate.Status != 0
	return fate.Answer == probes.Served || fate.Answer == probes.Cut || unknownEnd
}

// Dropped reports whether an operation that the server did not turn away went unserved.
func Dropped(fate probes.Fate) bool {
	return slices.Contains([]probes.Answer{probes.Errored, probes.Reset, probes.Garbled, probes.Cut}, fate.Answer)
}

// TurnedAway reports whether an operation was refused or raced, which is no drop.
func TurnedAway(fate probes.Fate) bool {
	return fate.Answer == probes.Refused || fate.Answer == probes.Raced
}

// JudgesInFlight reports whether a rule is decided by what was in flight at the signal.
func JudgesInFlight(t Traits) bool { return t.JudgesRequests && !t.NeedsListener }

// WasCut reports whether a stream ended, after the signal, with no goodbye. One that was asked
// for before the signal need not have had its first byte.
func WasCut(fate probes.Fate) bool {
	neverBegun := fate.Timing == probes.InFlight && (fate.Answer == probes.Reset || fate.Answer == probes.Garbled)
	return fate.Answer == probes.Cut && fate.Timing != probes.Earlier || neverBegun
}

// WasOpen reports whether the server had, or should have had, a stream in hand at the signal.
// One of gRPC may end with its trailers before it has sent anything.
func WasOpen(client probes.Client, fate probes.Fate) bool {
	return fate.Timing == probes.InFlight && (Admitted(client, fate) || WasCut(fate) || fate.Code != "")
}

// Lost reports whether an operation is a request in flight that was dropped, or a stream that was cut.
// It knows nothing of the time before the stop, as [Control.Lost] does.
func Lost(client probes.Client, fate probes.Fate) bool {
	if client.Streams {
		return WasCut(fate)
	}
	return fate.Timing == probes.InFlight && Dropped(fate)
}

// StatusOf words the status of an answer, if it had one. That of gRPC hides that of HTTP.
func StatusOf(fate probes.Fate) string {
	if fate.Code != "" || fate.Status == 0 {
		return fate.Code
	}
	return fmt.Sprint(fate.Status)
}

// BodyOf ends a status with what was odd about the body, if anything was.
func BodyOf(fate probes.Fate) string {
	return map[probes.Body]string{
		probes.EmptyBody:      " with an empty body",
		probes.UnparsableBody: " with a body that does not parse",
		probes.ReshapedBody:   " with JSON of another shape",
		probes.ChangedBody:    " with another body",
	}[fate.Body]
}

// Describe words a fate, as in "answered 500" or "reset, not yet accepted at the signal".
func Describe(fate probes.Fate) string {
	if fate.Answer == probes.Errored {
		return "answered " + StatusOf(fate)
	}
	text := string(fate.Answer)
	switch {
	case fate.Answer == probes.Served:
		text = "answered " + StatusOf(fate) + BodyOf(fate)
	case fate.Answer == probes.Refused && fate.Status != 0:
		text += " with " + StatusOf(fate)
	case fate.Cause == probes.TimedOut:
		return "timed out"
	case fate.Cause == probes.NoMessage:
		text = "answered OK with no message"
	case fate.Cause == probes.InMessage:
		text += " in the middle of a message"
	case fate.Cause == probes.ByRSTStream:
		text += " by RST_STREAM"
	case fate.Cause == probes.ByGoAway:
		text += " by GOAWAY"
	case fate.Cause == probes.ByTLS:
		text += " in the TLS handshake"
	case fate.Cause == probes.Endless:
		text = "without end"
	case fate.Answer == probes.Cut && fate.Cause == probes.ByGarbage:
		text += " by garbage"
	}
	switch {
	case fate.Answer != probes.Reset:
		return text
	case fate.Status != 0:
		return text + " in the middle of the answer"
	case fate.Stage == probes.Queued:
		return text + ", not yet accepted at the signal"
	case fate.Stage == probes.Unread:
		return text + ", not yet read at the signal"
	case fate.Stage == probes.Read:
		return text + ", read before the signal"
	}
	return text
}

// Slowed reports whether racewindow may itself have kept the target from reading a request.
func (h *History) Slowed() bool {
	level := h.Trace().Level
	return len(h.Pauses()) > 0 || level == probes.TraceCalls || level == probes.TraceForks
}

// SeenByClients reports whether events of this name are the clients', and not evidence.
func (h *History) SeenByClients(name probes.Name) bool {
	return (name == probes.GoAway || name == probes.FirstRefused) && !h.Model.Watches(name)
}

// HadHTTP2 reports whether a GOAWAY could have come: some such connection was open at the signal.
func (h *History) HadHTTP2() bool {
	for _, client := range h.Clients {
		for _, c := range client.Connections {
			if c.HTTP2 && c.Opened < h.Signal.At && c.Ended > h.Signal.At {
				return true
			}
		}
	}
	return false
}
