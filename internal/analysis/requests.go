package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/words"
)

// Requests counts the operations of the load's clients, over all trials.
type Requests struct {
	InFlight map[probes.Answer]int `json:"in_flight"` // sent before the signal
	Later    map[probes.Answer]int `json:"later"`
	// Statuses counts all answers by their HTTP status, those before the signal too.
	Statuses map[int]int `json:"statuses"`
	// Line sums it up, as in "8 keep-alive clients, 412 requests, 31 in flight, 0 dropped".
	Line    string         `json:"line"`
	Clients []ClientResult `json:"clients"`
}

// ClientResult is one client over all trials.
type ClientResult struct {
	Key         string          `json:"key"` // in the scenario
	Protocol    probes.Protocol `json:"protocol"`
	Connections int             `json:"connections"`
	Operations  int             `json:"operations"`
	InFlight    int             `json:"in_flight"`
	Dropped     int             `json:"dropped"` // requests that the stop left unserved, and did not turn away
	Cut         int             `json:"cut"`     // streams
	Outcomes    []Outcome       `json:"outcomes"`
	// The latency of served requests that ended before the signal, and after it.
	Before *Latency `json:"latency_before,omitempty"`
	During *Latency `json:"latency_during,omitempty"`
}

// Outcome counts the operations that met one fate.
type Outcome struct {
	probes.Fate
	Count int `json:"count"`
}

// Latency is from the beginning of a request, its connection included, to the end of its
// answer. Each time is rounded up to two digits.
type Latency struct {
	N      int      `json:"n"`
	Median float64  `json:"median_ms"`
	P99    *float64 `json:"p99_ms,omitempty"` // nil with under a hundred
	Max    float64  `json:"max_ms"`
}

// answerOrder is that of every report.
var answerOrder = []probes.Answer{
	probes.Served, probes.Errored, probes.Refused, probes.Raced, probes.Reset, probes.Cut, probes.Garbled, probes.Unsure,
}

// sumUpRequests leaves none if the scenario has no client but commands.
func (s *Side) sumUpRequests() {
	if len(s.clients) == 0 {
		return
	}
	r := &Requests{InFlight: map[probes.Answer]int{}, Later: map[probes.Answer]int{}, Statuses: map[int]int{}}
	var lines []string
	for _, c := range s.clients {
		for _, tally := range c.Tallies {
			if tally.Timing == probes.InFlight {
				r.InFlight[tally.Answer] += tally.Count
			} else if tally.Timing != probes.Earlier {
				r.Later[tally.Answer] += tally.Count
			}
			if tally.Status != 0 && c.Protocol != probes.ProtocolGRPC {
				r.Statuses[tally.Status] += tally.Count
			}
		}
		result := resultOf(c)
		r.Clients = append(r.Clients, result)
		if s.Model.RunsOn {
			lines = append(lines, lineOfDeploy(c, s.Model.Outline.Deploy))
		} else {
			lines = append(lines, lineOf(c, result))
		}
	}
	r.Line = strings.Join(lines, "; ")
	s.Requests = r
}

func resultOf(c *client) ClientResult {
	result := ClientResult{
		Key:         c.Key,
		Protocol:    c.Protocol,
		Connections: c.Opened,
		Operations:  c.count(func(probes.Fate) bool { return true }),
		InFlight:    c.count(func(f probes.Fate) bool { return f.Timing == probes.InFlight }),
		Outcomes:    []Outcome{},
		Before:      latencyOf(c.Before),
		During:      latencyOf(c.During),
	}
	if c.Streams {
		result.Cut = c.lost()
	} else {
		result.Dropped = c.lost()
	}
	for _, tally := range c.Tallies {
		result.Outcomes = append(result.Outcomes, Outcome{tally.Fate, tally.Count})
	}
	slices.SortStableFunc(result.Outcomes, func(a, b Outcome) int {
		return cmp.Or(slices.Index(answerOrder, a.Answer)-slices.Index(answerOrder, b.Answer),
			cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Timing, b.Timing))
	})
	return result
}

func latencyOf(microseconds map[int]int) *Latency {
	n, median, p99, longest := percentiles(microseconds)
	switch {
	case n == 0:
		return nil
	case n < 100:
		return &Latency{N: n, Median: median, Max: longest}
	}
	return &Latency{N: n, Median: median, P99: &p99, Max: longest}
}

// wasConnected leaves out the attempts that found no server, and so sent nothing.
func wasConnected(fate probes.Fate) bool { return fate.Cause != probes.ByConnect }

// lineOf has none of the user's text.
func lineOf(c *client, r ClientResult) string {
	line := fmt.Sprintf("%s, %s, %d in flight, %d dropped",
		Crowd(c.Calls), words.Count(c.count(wasConnected), "request"), r.InFlight, r.Dropped)
	if c.Streams {
		line = fmt.Sprintf("%s, %s, %d open at the signal, %d cut", Crowd(c.Calls),
			words.Count(c.count(func(f probes.Fate) bool { return judge.Admitted(c.Client, f) }), "stream"),
			c.count(func(f probes.Fate) bool { return judge.WasOpen(c.Client, f) }), r.Cut)
	}
	line += when(c.unopened() > 0, fmt.Sprintf(", %d answered with an error", c.unopened()))
	line += when(!c.Streams && c.lostLater() > 0, fmt.Sprintf(" (%d of them sent later)", c.lostLater()))
	for _, answer := range []probes.Answer{probes.Refused, probes.Raced, probes.Unsure} {
		if n := c.count(func(f probes.Fate) bool { return f.Timing == probes.InFlight && f.Answer == answer }); n > 0 {
			line += fmt.Sprintf(", %d %s", n, answer)
		}
	}
	return line + when(c.failedLater() > 0, fmt.Sprintf(", %d sent later and not served", c.failedLater()))
}

// Crowd words who sends, as in "8 keep-alive clients (and 2 idle)".
func Crowd(calls wire.Calls) string {
	kind := map[wire.Reuse]string{wire.KeepAlive: "keep-alive ", wire.HTTP2: "HTTP/2 "}[calls.Reuse]
	kind = cmp.Or(map[probes.Protocol]string{
		probes.ProtocolGRPC: "gRPC ", probes.ProtocolSSE: "SSE ", probes.ProtocolWebSocket: "WebSocket ",
	}[calls.Protocol], kind)
	crowd := words.Count(calls.Workers, kind+"client")
	switch {
	case calls.Interval > 0:
		crowd = fmt.Sprintf("%sclients at %s/s", kind, strconv.FormatFloat(math.Round(100/calls.Interval.Seconds())/100, 'f', -1, 64))
	case calls.Workers == 0:
		return words.Count(calls.Idle, "idle "+kind+"client")
	}
	return crowd + when(calls.Idle > 0, fmt.Sprintf(" (and %d idle)", calls.Idle))
}

// Name words its fate without the timing, as in "served 201" or "reset".
func (o Outcome) Name() string {
	o.Stage = ""
	if o.Answer == probes.Served {
		return strings.TrimSpace("served " + judge.StatusOf(o.Fate) + judge.BodyOf(o.Fate))
	}
	return judge.Describe(o.Fate)
}
