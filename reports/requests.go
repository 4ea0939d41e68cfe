package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/internal/analysis"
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
	Dropped     int             `json:"dropped"` // requests in flight that were not served, nor turned away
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

// requests returns nil if the scenario has no client but commands.
func (x *side) requests() *Requests {
	if len(x.Clients) == 0 {
		return nil
	}
	r := &Requests{InFlight: map[probes.Answer]int{}, Later: map[probes.Answer]int{}, Statuses: map[int]int{}}
	var lines []string
	for _, client := range x.Clients {
		for _, tally := range client.Tallies {
			if tally.Timing == probes.InFlight {
				r.InFlight[tally.Answer] += tally.Count
			} else if tally.Timing != probes.Earlier {
				r.Later[tally.Answer] += tally.Count
			}
			if tally.Status != 0 && client.Protocol != probes.ProtocolGRPC {
				r.Statuses[tally.Status] += tally.Count
			}
		}
		result := resultOf(client)
		r.Clients = append(r.Clients, result)
		lines = append(lines, lineOf(client, result))
	}
	r.Line = strings.Join(lines, "; ")
	return r
}

func resultOf(client *analysis.Client) ClientResult {
	result := ClientResult{
		Key:         client.Key,
		Protocol:    client.Protocol,
		Connections: client.Opened,
		Operations:  client.Count(func(probes.Fate) bool { return true }),
		InFlight:    client.Count(func(f probes.Fate) bool { return f.Timing == probes.InFlight }),
		Outcomes:    []Outcome{},
		Before:      latencyOf(client.Before),
		During:      latencyOf(client.During),
	}
	if client.Streams {
		result.Cut = client.Lost()
	} else {
		result.Dropped = client.Lost()
	}
	for _, tally := range client.Tallies {
		result.Outcomes = append(result.Outcomes, Outcome{tally.Fate, tally.Count})
	}
	slices.SortStableFunc(result.Outcomes, func(a, b Outcome) int {
		return cmp.Or(slices.Index(answerOrder, a.Answer)-slices.Index(answerOrder, b.Answer),
			cmp.Compare(outcomeName(a.Fate), outcomeName(b.Fate)), cmp.Compare(a.Timing, b.Timing))
	})
	return result
}

func latencyOf(microseconds map[int]int) *Latency {
	if len(microseconds) == 0 {
		return nil
	}
	l := &Latency{}
	for _, n := range microseconds {
		l.N += n
	}
	shorter := 0
	for _, latency := range slices.Sorted(maps.Keys(microseconds)) {
		l.Max = float64(latency) / 1000
		if 2*shorter < l.N {
			l.Median = l.Max
		}
		if 100*shorter < 99*l.N && l.N >= 100 {
			l.P99 = new(l.Max)
		}
		shorter += microseconds[latency]
	}
	return l
}

// wasConnected leaves out the attempts that found no server, and so sent nothing.
func wasConnected(fate probes.Fate) bool { return fate.Cause != probes.ByConnect }

// lineOf has none of the user's text.
func lineOf(client *analysis.Client, r ClientResult) string {
	line := fmt.Sprintf("%s, %s, %d in flight, %d dropped",
		crowdOf(client.Calls), words.Count(client.Count(wasConnected), "request"), r.InFlight, r.Dropped)
	if client.Streams {
		line = fmt.Sprintf("%s, %s, %d open at the signal, %d cut", crowdOf(client.Calls),
			words.Count(client.Count(func(f probes.Fate) bool { return judge.Admitted(client.Client, f) }), "stream"),
			client.Count(func(f probes.Fate) bool { return judge.WasOpen(client.Client, f) }), r.Cut)
	}
	line += when(client.Unopened() > 0, fmt.Sprintf(", %d answered with an error", client.Unopened()))
	for _, answer := range []probes.Answer{probes.Refused, probes.Raced, probes.Unsure} {
		if n := client.Count(func(f probes.Fate) bool { return f.Timing == probes.InFlight && f.Answer == answer }); n > 0 {
			line += fmt.Sprintf(", %d %s", n, answer)
		}
	}
	return line + when(client.FailedLater() > 0, fmt.Sprintf(", %d sent later and not served", client.FailedLater()))
}

// crowdOf words who sends, as in "8 keep-alive clients (and 2 idle)".
func crowdOf(calls wire.Calls) string {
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

// outcomeName words a fate without its timing, as in "served 201" or "reset".
func outcomeName(fate probes.Fate) string {
	fate.Stage = ""
	if fate.Answer == probes.Served {
		return strings.TrimSpace("served " + judge.StatusOf(fate))
	}
	return judge.Describe(fate)
}

// requestLines returns the one line of each side that has clients.
func (s *Summary) requestLines() (lines []string) {
	for _, x := range s.sides() {
		if x.Requests != nil && x.side != nil {
			lines = append(lines, when(x.side.Name != "", x.side.Name+": ")+x.Requests.Line)
		}
	}
	return lines
}

// outcomes is the table of what became of each client's operations, or nil. It has none of
// the user's text.
func (s *Summary) outcomes() figures {
	table := figures{{"client", "outcome", "before the signal", "in flight", "later"}}
	for _, x := range s.sides() {
		for _, client := range cmp.Or(x.Requests, &Requests{}).Clients {
			name := when(x.side.Name != "", x.side.Name+": ") + client.Key + "." + string(client.Protocol)
			for _, row := range client.rows() {
				table = append(table, append([]string{name}, row...))
				name = ""
			}
		}
	}
	if len(table) == 1 {
		return nil
	}
	return table
}

// rows counts among the later ones those that were sent as the signal was.
func (c ClientResult) rows() (rows [][]string) {
	const mostRows = 12
	var names []string
	counts := map[string]map[probes.Timing]int{}
	for _, outcome := range c.Outcomes {
		name := outcomeName(outcome.Fate)
		if counts[name] == nil && len(names) >= mostRows {
			name = "others"
		}
		if counts[name] == nil {
			counts[name] = map[probes.Timing]int{}
			names = append(names, name)
		}
		counts[name][outcome.Timing] += outcome.Count
	}
	for _, name := range names {
		row := []string{name}
		n := counts[name]
		for _, count := range []int{n[probes.Earlier], n[probes.InFlight], n[probes.AtSignal] + n[probes.Later]} {
			row = append(row, cmp.Or(unlessZero(count), none))
		}
		rows = append(rows, row)
	}
	return rows
}

// latencyRows are those of the main table, two for each client.
func (s *Summary) latencyRows() (rows []figureRow) {
	if s.Requests == nil {
		return nil
	}
	for i, client := range s.Requests.Clients {
		label := "latency" + when(len(s.Requests.Clients) > 1, " of "+client.Key)
		rows = append(rows,
			figureRow{label + " before signal", func(x *Summary) string { return x.Requests.Clients[i].Before.describe() }},
			figureRow{label + " in drain", func(x *Summary) string { return x.Requests.Clients[i].During.describe() }})
	}
	return rows
}

func (l *Latency) describe() string {
	switch {
	case l == nil:
		return ""
	case l.P99 == nil:
		return fmt.Sprintf("median %g ms, max %g", l.Median, l.Max)
	default:
		return fmt.Sprintf("median %g ms, p99 %g", l.Median, *l.P99)
	}
}
