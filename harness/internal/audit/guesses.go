package audit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/racewindow/racewindow/harness/internal/draft"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios"
)

// This file builds scenarios from what the user gave, and from what the draft has guessed where the user gave nothing.

// guessed is the part of a draft that is sure enough to be judged by.
type guessed struct {
	draft.Draft
	problem string // why there is no draft
}

// plain returns the programs and their stop alone: no load, no markers, and only the rules on how they end.
func (p *planner) plain() *scenarios.Scenario {
	s, given := p.given, p.given.Expect
	s.Load, s.Sentinel, s.Workers, s.Events = scenarios.Traffic{}, nil, scenarios.Workers{}, nil
	s.Restart, s.Work, s.Chaos = nil, scenarios.Work{}, scenarios.Chaos{}
	s.Stop.Lag, s.Stop.Again, s.Stop.AgainSignal = nil, nil, ""
	s.Expect = scenarios.Expect{
		Orphans: given.Orphans, ExitWithin: given.ExitWithin, Exit: given.Exit, Crashes: given.Crashes,
		StoppedInUse: given.StoppedInUse, Leftovers: given.Leftovers,
	}
	if s.Finishes() || len(given.Intact) == 0 { // a service may need its load to write any
		s.Expect.Intact = given.Intact
	}
	if guess := p.guessed.Scenario; guess != nil && given.Leftovers == nil {
		s.Expect.Leftovers = guess.Expect.Leftovers
	}
	return &s
}

// load returns the clients that the user gave or, with none, one for each port that serves.
func (p *planner) load() (clients []scenarios.Traffic) {
	if clients = clientsOf(p.given.Load); len(clients) > 0 || p.guessed.Scenario == nil {
		return clients
	}
	clients = clientsOf(p.guessed.Scenario.Load)
	for i, client := range clients { // kept connections have a check of their own
		clients[i].Idle = 0
		if client.Connections == scenarios.KeepAlive {
			clients[i].Connections = ""
		}
	}
	return clients
}

func clientsOf(load scenarios.Traffic) (clients []scenarios.Traffic) {
	load.Each(func(_ string, client *scenarios.Traffic) {
		if _, url := client.Endpoint(); url != "" || len(client.Command) > 0 {
			clients = append(clients, *client)
		}
	})
	return clients
}

func traffic(clients []scenarios.Traffic) scenarios.Traffic {
	if len(clients) == 1 {
		return clients[0]
	}
	return scenarios.Traffic{Clients: clients}
}

// loaded returns the plain scenario under that load.
func (p *planner) loaded() *scenarios.Scenario {
	s := p.plain()
	s.Load = traffic(p.load())
	s.Expect.DroppedRequests, s.Expect.CutStreams, s.Expect.LoadExit = p.given.Expect.DroppedRequests, p.given.Expect.CutStreams, p.given.Expect.LoadExit
	return s
}

// whole returns all that the user gave, under that load.
func (p *planner) whole() *scenarios.Scenario {
	s := p.given
	s.Load, s.Expect.Leftovers = traffic(p.load()), p.plain().Expect.Leftovers
	return &s
}

// asksMore reports whether the user's own scenario has rules that the plain one lacks.
func (p *planner) asksMore() bool {
	whole, _ := p.given.YAML() // it has been stored as YAML before
	plain := p.plain()
	plain.Expect.Leftovers = p.given.Expect.Leftovers
	rest, _ := plain.YAML()
	return string(whole) != string(rest)
}

// orGivenBack has the pattern for a job's end also match a line that puts the job back. The id is then the number that
// is named as a job's or, with none, the one nearest to those words.
func orGivenBack(done string) string {
	const (
		id      = `(?P<id>\b\d[0-9a-f-]*)`
		namedID = `(?i:(` + draft.JobNouns + `)([_.]?id)?|\bid)[\s"':=#]+(?P<id>[\w-]*\d[\w-]*)`
		back    = draft.GivenBack
	)
	return `^(?:.*?` + strings.Join([]string{done, back + `.*?` + namedID, namedID + `.*` + back, back + `\D*` + id, id + `\D*` + back}, `|.*?`) + `)`
}

// withMarkers adds the guessed markers to a scenario that has none, with their rules. It returns those.
func (p *planner) withMarkers(s *scenarios.Scenario) (guessedRules []scenarios.Rule) {
	g := p.guessed
	if g.Scenario == nil || g.Scenario.Workers.Start == nil || s.Workers.Start != nil || s.Sentinel != nil {
		return nil
	}
	if g.PairsWork {
		done := *g.Scenario.Workers.Done
		if done.Line != "" {
			done.Line = orGivenBack(done.Line)
		}
		s.Workers.Done, s.Expect.Unfinished = &done, new(0)
		guessedRules = append(guessedRules, "unfinished")
	}
	if g.IsSentinelFinal {
		s.Sentinel, s.Expect.StartsAfterSentinel = g.Scenario.Sentinel, new(0)
		guessedRules = append(guessedRules, "starts_after_sentinel")
	}
	if g.IsSentinelFinal && s.Sentinel.File != "" { // one may have been past the check when the signal came
		s.Expect.LateStarts = new(1)
		guessedRules = append(guessedRules, "late_starts")
	}
	if guessedRules == nil {
		return nil
	}
	s.Workers.Start = g.Scenario.Workers.Start
	switch program := s.Workers.Start.Of; {
	case g.NeedsTerminal && program == "":
		s.Target.TTY = true
	case g.NeedsTerminal:
		editProgram(s, program, func(p *scenarios.Program) { p.TTY = true })
	}
	return guessedRules
}

// guess drafts a scenario, as init does. It comes after the check stop, so that it watches a stop that works.
func (p *planner) guess(ctx context.Context) error {
	watched := p.plain()
	watched.Load = p.given.Load
	err := p.Turn(ctx, watched)
	if err == nil {
		p.guessed.Draft, err = p.Draft(ctx, p.written)
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	} else if err != nil {
		p.guessed = guessed{problem: "it could not be watched: " + strings.TrimPrefix(strings.Join(strings.Fields(err.Error()), " "), draft.ErrUnfit.Error()+", as ")}
	}
	for _, client := range p.load() {
		p.record.Load = append(p.record.Load, describe(client))
	}
	if last := len(p.record.Load) - 1; len(clientsOf(p.given.Load)) == 0 && p.hasRequests() {
		p.record.Load[last] += " (a guess; to test your real work, name a request with --load URL)"
	}
	if len(p.guessed.Faults) == 0 || p.stopped.Violated > 0 {
		return nil
	}
	// A stop went wrong there that came later than those of the check.
	late := p.plain()
	late.Stop.Delay = between(p.guessed.RanFor, p.guessed.RanFor+200*time.Millisecond)
	return p.run(ctx, Step{Step: store.Step{Check: store.CheckStop, IsExtra: true}, Scenario: late, Trials: fewTrials})
}

func describe(client scenarios.Traffic) string {
	protocol, url := client.Endpoint()
	switch {
	case url == "":
		return client.Command.String()
	case protocol == probes.ProtocolGRPC && len(client.Status) == 1 && client.Status[0] != 0:
		return fmt.Sprintf("%s, which gets only code %d", client.GRPC, client.Status[0])
	case protocol != probes.ProtocolHTTP:
		return cmp.Or(client.GRPC, client.WebSocket, url)
	case client.Body != "":
		return cmp.Or(client.Method, "POST") + " " + url
	case len(client.Status) == 1 && client.Status[0] >= 400:
		return fmt.Sprintf("%s %s, which gets only %d", cmp.Or(client.Method, "GET"), url, client.Status[0])
	default:
		return cmp.Or(client.Method, "GET") + " " + url
	}
}

func between(least, most time.Duration) *scenarios.Range {
	return &scenarios.Range{Min: scenarios.Duration(least), Max: scenarios.Duration(most)}
}
