package session

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/racewindow/racewindow/harness/internal/formats"
	"github.com/racewindow/racewindow/harness/internal/protofile"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/scenarios"
)

// Inputs is what a scenario takes from this machine, but for the target's files.
type Inputs struct {
	Env         []string          // target.env, with its variables filled in
	Clients     []wire.Client     // likewise
	ServiceEnvs [][]string        // likewise
	Schemas     map[string][]byte // from their .proto files, by their keys
}

// ReadInputs refuses an unset variable, and a .proto file that does not compile.
func ReadInputs(ctx context.Context, s *scenarios.Scenario) (in Inputs, err error) {
	if in.Env, err = environ.FillAll("target.env", s.Target.Env, os.LookupEnv, s.ErrorAt); err != nil {
		return in, err
	}
	for i, intact := range s.Expect.Intact {
		if intact.As != probes.SQLite {
			continue
		}
		if _, err := formats.FindSQLite(); err != nil {
			return in, s.ErrorAt(fmt.Sprintf("expect.intact.%d.as", i), err.Error())
		}
	}
	for i, service := range s.Services {
		env, err := environ.FillAll(fmt.Sprintf("services.%d.env", i), service.Env, os.LookupEnv, s.ErrorAt)
		if err != nil {
			return in, err
		}
		in.ServiceEnvs = append(in.ServiceEnvs, env)
	}
	scenario := compile.Of(s.Variants()[0]) // its stopper makes no difference here
	for _, client := range scenario.Template.Base.Clients {
		if client.Calls != nil {
			if client.Calls, err = fill(client, s); err != nil {
				return in, err
			}
		}
		in.Clients = append(in.Clients, client)
	}
	in.Schemas = map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(scenario.ProtoFiles)) {
		if in.Schemas[key], err = protofile.Compile(ctx, scenario.ProtoFiles[key]); err != nil {
			return in, s.ErrorAt(key+".proto", err.Error())
		}
	}
	return in, nil
}

func fill(client wire.Client, s *scenarios.Scenario) (_ *wire.Calls, err error) {
	calls := *client.Calls
	calls.Headers = maps.Clone(calls.Headers)
	for _, name := range slices.Sorted(maps.Keys(calls.Headers)) {
		if calls.Headers[name], err = environ.Fill(calls.Headers[name], os.LookupEnv); err != nil {
			return nil, s.ErrorAt(client.Key+".headers."+name, err.Error())
		}
	}
	if calls.Body, err = environ.Fill(calls.Body, os.LookupEnv); err != nil {
		return nil, s.ErrorAt(client.Key+".body", err.Error())
	}
	return &calls, nil
}

// meetMethods launches the target once if it is to be called by gRPC, to learn the schemas
// that no file gave, and so that a method which it lacks shows now, and once.
func (s *Session) meetMethods(ctx context.Context) error {
	byGRPC := func(c wire.Client) bool { return c.Calls != nil && c.Calls.Protocol == probes.ProtocolGRPC }
	if !slices.ContainsFunc(s.Template.Base.Clients, byGRPC) {
		return nil
	}
	answers, err := s.Inquire(ctx, wire.Inquiry{Methods: true})
	if err != nil {
		return s.Explain(err)
	}
	s.schemas = maps.Clone(s.schemas)
	maps.Copy(s.schemas, answers.Schemas)
	s.Template = s.Template.WithSchemas(s.schemas)
	for _, client := range s.Template.Base.Clients {
		if byGRPC(client) && client.Calls.Schema == nil && client.Calls.Body != "" {
			return s.run.Scenario.ErrorAt(client.Key+".grpc", "the target did not get ready, so its "+
				"reflection could not be asked; run it with no load to see why, or name a file under proto")
		}
	}
	return nil
}

// Inquire launches the target, and asks it questions. If it does not get ready, there is no answer.
func (s *Session) Inquire(ctx context.Context, inquiry wire.Inquiry) (wire.Answers, error) {
	result, err := s.probe.Run(ctx, s.Template.Inquiry(inquiry).With(s.interception.now()).Plan)
	if err != nil || result.Answers == nil {
		return wire.Answers{}, err
	}
	return *result.Answers, nil
}

// awaited is what the trials so far have shown of waiting for each client's first served answer. It is
// safe for concurrent use.
type awaited struct {
	mu      sync.Mutex
	hopeful map[string]bool // by the client's key; it has no entry until a wait has ended
}

func (a *awaited) add(clients []probes.Client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hopeful == nil {
		a.hopeful = map[string]bool{}
	}
	for _, client := range clients {
		if _, known := a.hopeful[client.Key]; !known && (client.WaitedInVain || client.FirstServed != 0) {
			a.hopeful[client.Key] = !client.WaitedInVain
		}
	}
}

// isHopeless reports whether the first wait for a client was in vain.
func (a *awaited) isHopeless(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	hopeful, known := a.hopeful[key]
	return known && !hopeful
}
