package scenarios

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/internal/compiled"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// listedOperations is the most that one client lists in a trial.
const listedOperations = 1000

func (t Traffic) withDefaults() Traffic {
	t.Clients = slices.Clone(t.Clients)
	t.each(func(_ string, client *Traffic) {
		if client.calls() && client.Rate == 0 && !client.OnlyIdle {
			client.Concurrency = cmp.Or(client.Concurrency, defaultConcurrency)
		}
	})
	return t
}

// The methods below need a scenario with its defaults.

func (s *Scenario) clients() (clients []wire.Client) {
	s.Load.each(func(key string, t *Traffic) {
		for _, a := range t.addresses() {
			clients = append(clients, wire.Client{Key: key, Calls: t.planned(a)})
		}
		if t.runs() {
			clients = append(clients, wire.Client{
				Key:      key,
				Command:  t.Command,
				RootFS:   t.files().rootfs(),
				Patience: s.Stop.patience(),
			})
		}
	})
	return clients
}

// patience returns how long a command of the load may outlive the target. What a stopper waits
// for orphans, it does not wait for that.
func (s Stop) patience() time.Duration {
	if s.Settle == nil || s.waitsForSurvivors() && *s.Settle == *s.Grace {
		return defaultSettle
	}
	return time.Duration(*s.Settle)
}

func (t *Traffic) planned(a address) *wire.Calls {
	calls := &wire.Calls{
		Protocol: a.protocol,
		URL:      a.url(),
		Method:   cmp.Or(strings.ToUpper(t.Method), http.MethodGet),
		Headers:  t.Headers,
		Body:     t.Body,
		Serves:   t.Status,
		Reuse:    wire.Reuse(cmp.Or(t.Connections, NewConnections)),
		Workers:  t.Concurrency,
		Interval: t.Rate.interval(),
		Idle:     t.Idle,
	}
	if t.Method == "" && t.Body != "" && a.protocol != probes.ProtocolWebSocket {
		calls.Method = http.MethodPost
	}
	if a.protocol == probes.ProtocolGRPC {
		calls.Reuse = wire.HTTP2
	}
	return calls
}

// protoFiles returns the file of each client that names one, by the client's key.
func (s *Scenario) protoFiles() compiled.ProtoFiles {
	files := compiled.ProtoFiles{}
	s.Load.each(func(key string, t *Traffic) {
		switch {
		case filepath.IsAbs(t.Proto):
			files[key] = t.Proto
		case t.Proto != "":
			files[key] = filepath.Join(s.Target.Dir, t.Proto)
		}
	})
	return files
}

// clientEvents lists those that the clients can see, and whose names the scenario has not taken.
func (s *Scenario) clientEvents() (names []probes.Name) {
	if s.Load.has((*Traffic).speaksHTTP2) {
		names = append(names, probes.GoAway)
	}
	if s.Load.has((*Traffic).calls) {
		names = append(names, probes.FirstRefused)
	}
	return slices.DeleteFunc(names, func(name probes.Name) bool {
		_, taken := s.Events[name]
		return taken
	})
}

func (s *Scenario) drain() wire.Drain {
	if !s.Load.has((*Traffic).calls) {
		return wire.Drain{}
	}
	drain := wire.Drain{Listed: listedOperations, Events: s.clientEvents()}
	drain.Closely = slices.ContainsFunc(drain.Events, s.Expect.names)
	if span := cmp.Or(s.Expect.KeepsServing, s.Stop.Lag); span != nil {
		drain.Span = time.Duration(*span)
	}
	drain.Lag = (*time.Duration)(s.Stop.Lag)
	if s.Ready != nil && s.Ready.HTTP != "" && (drain.Span > 0 || s.Expect.names(probes.FirstRefused)) {
		drain.ReadyURL = s.Ready.HTTP
		drain.ReadyStatus = s.Ready.spec().Status
	}
	return drain
}

// names reports whether order or within names an event.
func (e Expect) names(name probes.Name) bool {
	inInterval := func(i Interval) bool { return i.From == name || i.To == name }
	return slices.Contains(slices.Concat(e.Order...), name) || slices.ContainsFunc(e.Within, inInterval)
}
