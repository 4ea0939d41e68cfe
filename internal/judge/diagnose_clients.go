package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
)

// This file explains what a shutdown did to its clients, and what they did to it.

// symptoms is what the survey keeps of the clients.
type symptoms struct {
	blocked      *probes.Trial // the first whose stop overran while connections stayed open
	closedEarly  *probes.Trial // the first that broke a rule, and refused before it had said that it would
	raced        int
	queued       int // requests that broke a rule, on a connection that was reset unread
	inFlight     int
	slowestServe time.Duration
}

func (v *Survey) noteClients(t *probes.Trial, j Judgement) {
	if len(t.Clients) == 0 || !isWhole(t) {
		return
	}
	broke := func(trait func(Rule) bool) bool {
		return slices.ContainsFunc(j.Violations(), func(r Ruling) bool { return trait(v.model.Rule(r.Rule)) })
	}
	s := &v.symptoms
	overran := t.AtKill != nil || broke(func(r Rule) bool { return r.Overrun == WholeStop })
	if s.blocked == nil && overran && len(lingering(t)) > 0 {
		s.blocked = t
	}
	neededListener := broke(func(r Rule) bool { return r.NeedsListener })
	refusedAfter, _ := firstRefusal(t)
	refusedTooSoon := neededListener && refusedAfter <= v.model.ServesFor || slices.ContainsFunc(j.Violations(), isAboutRefusal)
	if s.closedEarly == nil && refusedTooSoon && closedUnannounced(t) {
		s.closedEarly = t
	}
	lostRequests := broke(func(r Rule) bool { return JudgesInFlight(r.Traits) })
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			s.addTally(tally, lostRequests, neededListener)
			// What racewindow's own KILL closed is not the server's doing.
			if tally.Answer == probes.Raced && tally.Timing != probes.Earlier && t.AtKill == nil {
				s.raced += tally.Count
			}
		}
		for microseconds := range client.Before {
			s.slowestServe = max(s.slowestServe, time.Duration(microseconds)*time.Microsecond)
		}
	}
}

func (s *symptoms) addTally(t probes.Tally, lostRequests, neededListener bool) {
	if t.Timing == probes.InFlight {
		s.inFlight += t.Count
	}
	resetUnread := t.Answer == probes.Reset && t.Cause == probes.ByReset && t.Status == 0 && !t.Reused
	if resetUnread && (t.Stage == probes.Queued && lostRequests || t.Timing == probes.Later && neededListener) {
		s.queued += t.Count
	}
}

func isAboutRefusal(r Ruling) bool {
	return slices.Contains(strings.Fields(r.Subject), string(probes.FirstRefused))
}

// closedUnannounced reports whether a connection was refused, and no look at readiness had
// been answered with a failure before that.
func closedUnannounced(t *probes.Trial) bool {
	_, refused := firstRefusal(t)
	return refused && (t.Readiness == nil || t.Readiness.Status == 0)
}

// firstRefusal returns how long after the signal a connection was first refused.
func firstRefusal(t *probes.Trial) (after time.Duration, refused bool) {
	signal, _ := t.First(probes.Stopped)
	for _, client := range t.Clients {
		for _, tally := range client.Tallies {
			isRefusal := tally.Cause == probes.ByConnect && tally.Timing != probes.Earlier
			if isRefusal && (!refused || tally.First-signal.At < after) {
				after = max(0, tally.First-signal.At)
				refused = true
			}
		}
	}
	return after, refused
}

// hold is a way in which a connection can keep a server from ending.
type hold int

const (
	byIdling  hold = iota
	byStaying      // after GOAWAY
	byStreaming
	byAsking
)

// lingering counts the connections that were still open late in the stop, but for those that
// only waited for an answer. Of a stop that came to its end, the second half may be clean-up.
func lingering(t *probes.Trial) map[hold]int {
	signal, _ := t.First(probes.Stopped)
	late := signal.At + StopTook(t)/2
	if kill, killed := t.First(probes.Killed); killed {
		late = signal.At + (kill.At-signal.At)*4/5
	}
	counts := map[hold]int{}
	for _, client := range t.Clients {
		underWay := map[int]int{}
		for _, op := range client.Operations {
			if op.Began < late && op.Ended > late {
				underWay[op.Connection]++
			}
		}
		for _, c := range client.Connections {
			switch {
			case c.Opened > late || c.Ended < late:
			case client.Streams && underWay[c.Number] > 0:
				counts[byStreaming] += underWay[c.Number]
			case c.LastUsed > late:
				counts[byAsking]++
			case underWay[c.Number] > 0:
			case slices.ContainsFunc(c.Notices, func(n probes.Notice) bool { return n.Kind == probes.GoAwayFrame }):
				counts[byStaying]++
			default:
				counts[byIdling]++
			}
		}
	}
	return counts
}

func connectionsBlockExit(v *Survey) (found []scenarios.Diagnosis) {
	t := v.symptoms.blocked
	if t == nil {
		return nil
	}
	took := StopTook(t)
	overrun := "The stop took " + words.Duration(took)
	if t.AtKill != nil {
		overrun = "The target had to be killed after " + words.Duration(took)
	}
	control := ""
	if alone := v.settled; alone != nil && isWhole(alone) {
		if alone.AtKill != nil || StopTook(alone) > took/2 { // it is as slow with no client
			return nil
		}
		control = " With no client it ended in " + words.Duration(StopTook(alone)) + "."
	}
	counts := lingering(t)
	for _, way := range []struct {
		hold
		code, noun, doing, next string
	}{
		{byIdling, "idle-connection-blocks-exit", "connection", "lay idle and open",
			"Close idle connections when the shutdown begins, and do not wait for clients to hang up: " +
				"Server.Shutdown in Go, closeIdleConnections() in Node, session.close() for HTTP/2. " +
				"Give the wait a deadline, and then close the rest."},
		{byStaying, "idle-connection-blocks-exit", "connection", "lay idle and open after GOAWAY",
			"The server waits for its clients to hang up. Many do at once; racewindow's gRPC and idle clients, " +
				"like some in other languages, do not. Recent releases of grpc-go wait a second for those, so allow for " +
				"that. Else give the wait a deadline, and then close the rest, as Stop does after GracefulStop."},
		{byStreaming, "open-stream-blocks-exit", "stream", "stayed open",
			"A graceful stop waits for streams, and does not end them. Tell each handler that the shutdown " +
				"has begun, and have it say goodbye: end the response, send a close frame, or return a status."},
		{byAsking, "busy-connection-blocks-exit", "kept connection", "went on taking requests",
			"Answer with Connection: close, or send GOAWAY, once the shutdown has begun. " +
				"Closing the listener stops only new connections."},
	} {
		if n := counts[way.hold]; n > 0 {
			message := fmt.Sprintf("%s, while %s %s.%s", overrun, words.Count(n, way.noun), way.doing, control)
			found = append(found, scenarios.Diagnosis{Code: way.code, Message: message, Next: way.next})
		}
	}
	return found
}

func listenerClosedEarly(v *Survey) []scenarios.Diagnosis {
	t := v.symptoms.closedEarly
	if t == nil {
		return nil
	}
	after, _ := firstRefusal(t)
	signal, _ := t.First(probes.Stopped)
	seen := "No readiness URL was watched; give one as ready.http."
	switch {
	case t.Readiness == nil:
	case t.Readiness.LastPassed > signal.At:
		seen = fmt.Sprintf("Its readiness URL still passed %s after the signal, and was not seen to fail before that.",
			words.Duration(t.Readiness.LastPassed-signal.At))
	default:
		seen = "Its readiness URL was not seen to fail before that."
	}
	return []scenarios.Diagnosis{{
		Code: "closed-before-unready",
		Message: fmt.Sprintf("A connection was refused %s after the signal. %s A load balancer sends "+
			"requests until it has learnt that the target is going.", words.Duration(after), seen),
		Next: "On the signal, fail readiness first, go on serving for as long as the load balancer needs, " +
			"and only then close the listener. Under Kubernetes a preStop sleep does the waiting.",
	}}
}

func closedWithNoWarning(v *Survey) []scenarios.Diagnosis {
	if v.symptoms.raced == 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "closed-without-warning",
		Message: fmt.Sprintf("%s crossed the close of a kept connection, which the server had not announced. "+
			"A client cannot tell whether such a request was carried out, and few send a POST again.",
			words.Count(v.symptoms.raced, "request")),
		Next: "Answer with Connection: close, or send GOAWAY, for a while before idle connections are closed. " +
			"In Go, call SetKeepAlivesEnabled(false) only after that while, as it closes them at once.",
	}}
}

func queuedConnectionReset(v *Survey) []scenarios.Diagnosis {
	if v.symptoms.queued == 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "queued-connection-reset",
		Message: fmt.Sprintf("%s had been sent on a new connection, which was reset with the request unread. The "+
			"kernel completes a connection before the server accepts it, and resets those that are still queued "+
			"when the listener closes.", words.Count(v.symptoms.queued, "request")),
		Next: "Go on accepting for a while after the signal, until no new traffic comes, or accept all that is " +
			"queued before closing the listener. Under Kubernetes a preStop sleep lets the traffic stop first.",
	}}
}

func nothingInFlight(v *Survey) []scenarios.Diagnosis {
	judged := v.model.HasRule(JudgesInFlight)
	if !judged || v.model.TrafficStops || v.symptoms.inFlight > 0 || v.symptoms.slowestServe == 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "nothing-in-flight",
		Message: fmt.Sprintf("In no trial was a request in flight at the signal. The slowest was answered in %s, "+
			"so the stop came between them.", words.Duration(v.symptoms.slowestServe)),
		Next: "Aim the load at a handler that takes longer, or send more: raise rate, " +
			"or use concurrency, under which each client sends again at once.",
	}}
}
