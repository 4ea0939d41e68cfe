package compile

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
)

// listedOperations is the most that one client lists in a trial.
const listedOperations = 1000

// defaultPatience is how long a command of the load may outlive the programs.
const defaultPatience = 100 * time.Millisecond

func (s source) clients() (clients []wire.Client) {
	s.Load.Each(func(key string, t *scenarios.Traffic) {
		if protocol, url := t.Endpoint(); url != "" {
			clients = append(clients, wire.Client{Key: key, Calls: s.plannedTraffic(t, protocol, url)})
		}
		if len(t.Command) > 0 {
			clients = append(clients, wire.Client{
				Key:      key,
				Command:  t.Command,
				RootFS:   rootfsOf(t.Files()),
				Patience: patience(s.Stop),
			})
		}
	})
	return clients
}

// patience returns how long a command of the load may outlive the target. What a stopper waits
// for orphans, it does not wait for that.
func patience(s scenarios.Stop) time.Duration {
	if s.Settle == nil || s.Stopper().WaitsForSurvivors(s.To) && *s.Settle == *s.Grace {
		return defaultPatience
	}
	return time.Duration(*s.Settle)
}

func (s source) plannedTraffic(t *scenarios.Traffic, protocol probes.Protocol, url string) *wire.Calls {
	calls := &wire.Calls{
		Protocol: protocol,
		URL:      url,
		Method:   cmp.Or(strings.ToUpper(t.Method), http.MethodGet),
		Headers:  t.Headers,
		Body:     t.Body,
		Serves:   t.Status,
		Reuse:    wire.Reuse(cmp.Or(t.Connections, scenarios.NewConnections)),
		Workers:  t.Concurrency,
		Interval: t.Rate.Interval(),
		Idle:     t.Idle,

		AnswersVary: t.Varies,
	}
	if t.Timeout != nil {
		calls.Timeout = time.Duration(*t.Timeout)
	}
	if t.Method == "" && t.Body != "" && protocol != probes.ProtocolWebSocket {
		calls.Method = http.MethodPost
	}
	if protocol == probes.ProtocolGRPC {
		calls.Reuse = wire.HTTP2
		calls.HangsUp = s.timesTheStop()
	}
	return calls
}

// shortGrace leaves a server no room to wait a second for a client to hang up, as grpc-go does.
const shortGrace = scenarios.Duration(2 * time.Second)

// timesTheStop reports whether a limit could be decided by how long a client stays after GOAWAY. An
// ordinary grace is none: a server that outlasts it would wait for such a client without end.
func (s source) timesTheStop() bool {
	limit, grace := s.Expect.ExitWithin, s.Stop.Grace
	return len(s.Expect.Within) > 0 || limit != nil && (grace == nil || *limit < *grace) || grace != nil && *grace < shortGrace
}

// protoFiles returns the file of each client that names one, by the client's key.
func (s source) protoFiles() ProtoFiles {
	files := ProtoFiles{}
	s.Load.Each(func(key string, t *scenarios.Traffic) {
		switch {
		case filepath.IsAbs(t.Proto):
			files[key] = t.Proto
		case t.Proto != "":
			files[key] = filepath.Join(s.Target.Dir, t.Proto)
		}
	})
	return files
}

func (s source) drain() wire.Drain {
	if !slices.ContainsFunc(s.clients(), func(c wire.Client) bool { return c.Calls != nil }) {
		return wire.Drain{}
	}
	drain := wire.Drain{Listed: listedOperations, Events: s.ClientEvents()}
	drain.Closely = slices.ContainsFunc(drain.Events, s.Expect.Names)
	if s.RunsOn() {
		return drain
	}
	if span := cmp.Or(s.Expect.KeepsServing, s.Stop.Lag); span != nil {
		drain.Span = time.Duration(*span)
	}
	drain.Lag = (*time.Duration)(s.Stop.Lag)
	drain.WatchesReadiness = drain.Span > 0 || s.Expect.Names(probes.FirstRefused)
	return drain
}
