package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file explains what a shutdown did to its clients, and what they did to it.

func connectionsBlockExit(v *judge.Survey) (found []scenarios.Diagnosis) {
	t := v.Clients.Blocked
	if t == nil {
		return nil
	}
	took := judge.StopTook(t)
	overrun := "The stop took " + words.Duration(took)
	if t.Main().AtKill != nil {
		overrun = sentence(topology.Title(t.MainProgram())) + " had to be killed after " + words.Duration(took)
	}
	control := ""
	if alone := v.Settled; alone != nil && alone.Ending == probes.Complete {
		if alone.Main().AtKill != nil || judge.StopTook(alone) > took/2 { // it is as slow with no client
			return nil
		}
		control = " With no client it ended in " + words.Duration(judge.StopTook(alone)) + "."
	}
	counts := judge.Lingering(t)
	for _, way := range []struct {
		how                           judge.Lingerer
		code, noun, doing, does, next string
	}{
		{judge.ByIdling, "idle-connection-blocks-exit", "connection", "lay idle and open", "lies idle",
			"Close idle connections when the shutdown begins, and do not wait for clients to hang up: " +
				"Server.Shutdown in Go, closeIdleConnections() in Node, session.close() for HTTP/2. " +
				"Give the wait a deadline, and then close the rest."},
		{judge.ByStaying, "idle-connection-blocks-exit", "connection", "lay idle and open after GOAWAY", "stays open after GOAWAY",
			"The server waits for its clients to hang up. Many do at once; racewindow's gRPC and idle clients, " +
				"like some in other languages, do not. Recent releases of grpc-go wait a second for those, so allow for " +
				"that. Else give the wait a deadline, and then close the rest, as Stop does after GracefulStop."},
		{judge.ByStreaming, "open-stream-blocks-exit", "stream", "stayed open", "stays open",
			"A graceful stop waits for streams, and does not end them. Tell each handler that the shutdown " +
				"has begun, and have it say goodbye: end the response, send a close frame, or return a status."},
		{judge.ByAsking, "busy-connection-blocks-exit", "kept connection", "went on taking requests", "goes on sending requests",
			"Answer with Connection: close, or send GOAWAY, once the shutdown has begun. " +
				"Closing the listener stops only new connections."},
	} {
		if n := counts[way.how]; n > 0 {
			message := fmt.Sprintf("%s, while %s %s.%s", overrun, words.Count(n, way.noun), way.doing, control)
			cause := fmt.Sprintf("%s does not exit while a client's %s %s", topology.Title(t.MainProgram()), way.noun, way.does)
			found = append(found, scenarios.Diagnosis{Code: way.code, Program: t.MainProgram(), Cause: cause, Message: message, Next: way.next})
		}
	}
	return found
}

func listenerClosedEarly(v *judge.Survey) []scenarios.Diagnosis {
	t := v.Clients.ClosedEarly
	if t == nil {
		return nil
	}
	after, _ := judge.FirstRefusal(t)
	signal, _ := t.First(probes.Stopped)
	next := "On the signal, fail readiness first, go on serving for as long as the load balancer needs, " +
		"and only then close the listener. Under Kubernetes a preStop sleep does the waiting."
	outline := v.Model.Outline
	if outline.Origin == topology.Kubernetes {
		next = "Give the container a preStop that sleeps for longer than traffic lags, as in lifecycle: {preStop: {sleep: {seconds: 5}}}, " +
			"or have it go on serving for that long after the signal. To fail readiness is not enough: a Service drops a stopping pod anyway, but late."
	}
	var seen string
	switch {
	case t.Readiness == nil && outline.IsLone():
		seen = "No readiness URL was watched; give one as ready.http."
	case t.Readiness == nil && outline.Origin == topology.Kubernetes:
		seen = "Its readiness was not watched, which takes a readinessProbe with httpGet."
	case t.Readiness == nil: // a health check is a command, and names no URL
		seen = fmt.Sprintf("No readiness URL was watched; name one with --set programs.%s.ready.http=URL.", cmp.Or(loadedProgram(t), "NAME"))
	case t.Readiness.LastPassed > signal.At:
		seen = fmt.Sprintf("Its readiness URL still passed %s after the signal, and was not seen to fail before that.",
			words.Duration(t.Readiness.LastPassed-signal.At))
	default:
		seen = "Its readiness URL was not seen to fail before that."
	}
	return []scenarios.Diagnosis{{
		Code:    "closed-before-unready",
		Program: loadedProgram(t),
		Cause:   fmt.Sprintf("%s closes its listener %s after the signal, while requests still come", topology.Title(loadedProgram(t)), words.Duration(after)),
		Message: fmt.Sprintf("A connection was refused %s after the signal. %s A load balancer sends "+
			"requests until it has learnt that the target is going.", words.Duration(after), seen),
		Next: next,
	}}
}

// loadedProgram names the first that a client calls, if there is one.
func loadedProgram(t *probes.Trial) (name string) {
	for _, client := range t.Clients {
		name = cmp.Or(name, client.Program)
	}
	return name
}

func closedWithNoWarning(v *judge.Survey) []scenarios.Diagnosis {
	if v.Clients.Raced == 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "closed-without-warning",
		Message: fmt.Sprintf("%s crossed the close of a kept connection, which the server had not announced. "+
			"A client cannot tell whether such a request was carried out, and few send a POST again.",
			words.Count(v.Clients.Raced, "request")),
		Next: "Answer with Connection: close, or send GOAWAY, for a while before idle connections are closed. " +
			"In Go, call SetKeepAlivesEnabled(false) only after that while, as it closes them at once.",
	}}
}

func queuedConnectionReset(v *judge.Survey) []scenarios.Diagnosis {
	if v.Clients.Queued == 0 {
		return nil
	}
	cause := ""
	if !v.Clients.LostRead {
		cause = "requests that wait in the listener's queue are reset when it closes"
	}
	return []scenarios.Diagnosis{{
		Code:  "queued-connection-reset",
		Cause: cause,
		Message: fmt.Sprintf("%s had been sent on a new connection, which was reset with the request unread. The "+
			"kernel completes a connection before the server accepts it, and resets those that are still queued "+
			"when the listener closes.", words.Count(v.Clients.Queued, "request")),
		Next: "Go on accepting for a while after the signal, until no new traffic comes, or accept all that is " +
			"queued before closing the listener. Under Kubernetes a preStop sleep lets the traffic stop first.",
	}}
}

func nothingInFlight(v *judge.Survey) []scenarios.Diagnosis {
	judged := v.Model.HasRule(judge.JudgesInFlight)
	if !judged || v.Model.TrafficStops || v.Clients.InFlight > 0 || v.Clients.SlowestServe == 0 {
		return nil
	}
	return []scenarios.Diagnosis{{
		Code: "nothing-in-flight",
		Message: fmt.Sprintf("In no trial was a request in flight at the signal. The slowest was answered in %s, "+
			"so the stop came between them.", words.Duration(v.Clients.SlowestServe)),
		Next: "Aim the load at a handler that takes longer, or send more: raise rate, " +
			"or use concurrency, under which each client sends again at once.",
	}}
}

// sentence has a program's title begin one. A name keeps its case.
func sentence(title string) string { return strings.Replace(title, "the ", "The ", 1) }
