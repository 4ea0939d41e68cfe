package plan

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// listedAtPoints is the most operations that a client lists in a trial of a sweep, which has
// many more trials than a run.
const listedAtPoints = 100

// WithSchemas returns the template with these schemas for its gRPC clients, by their keys.
func (t Template) WithSchemas(schemas map[string][]byte) Template {
	t.Base.Clients = slices.Clone(t.Base.Clients)
	for i, client := range t.Base.Clients {
		if schema := schemas[client.Key]; schema != nil && client.Calls != nil {
			calls := *client.Calls
			calls.Schema = schema
			t.Base.Clients[i].Calls = &calls
		}
	}
	return t
}

// withCalls returns the template with the clients that racewindow plays taken from another list
// of the same scenario's.
func (t Template) withCalls(filled []wire.Client) Template {
	t.Base.Clients = slices.Clone(t.Base.Clients)
	for i, client := range filled {
		t.Base.Clients[i].Calls = client.Calls
	}
	return t
}

// Inquiry returns a trial in which the target is only asked questions. It is not stored.
func (t Template) Inquiry(inquiry wire.Inquiry) Trial {
	t = t.clone()
	if !inquiry.AreUp { // it then waits for a port by itself
		t, _ = t.inPhase(probes.Running)
	}
	if inquiry.Ports && !inquiry.Methods {
		t.Base.Clients = nil
	}
	t.leadLaunch().Trace.Forks = false
	t.Base.Chaos = wire.Chaos{}
	t.Base.Inquiry = &inquiry
	t.skipAftermath()
	return Trial{Plan: t.Base}
}

// NotAwaiting returns the trial with a stop that does not wait for some clients to be served.
func (t Trial) NotAwaiting(isHopeless func(key string) bool) Trial {
	t.Plan.Clients = slices.Clone(t.Plan.Clients)
	for i, client := range t.Plan.Clients {
		if client.Calls != nil && isHopeless(client.Key) {
			calls := *client.Calls
			calls.Hopeless = true
			t.Plan.Clients[i].Calls = &calls
		}
	}
	return t
}
