//go:build linux

package trial

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes/internal/clients"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// This file finds the program that each client of the load calls: by its name, by a
// port that it publishes, or as the only one that listens on the client's port.

const (
	listenerWait = 10 * time.Second
	listenerLook = 5 * time.Millisecond
)

var loopback = netip.MustParseAddr("127.0.0.1")

// leadClients makes the clients that racewindow plays against several programs. Until those were up,
// it was not known who listens.
func (t *trial) leadClients(ctx context.Context) error {
	if t.lone() != nil {
		return nil
	}
	return t.eachBackend(ctx, func(i int, backend clients.Backend, _ *program.Program) error { return t.clients.Lead(i, backend) })
}

// eachBackend visits each client that racewindow plays, by its place in the plan.
func (t *trial) eachBackend(ctx context.Context, visit func(int, clients.Backend, *program.Program) error) error {
	for i, client := range t.Plan.Clients {
		if client.Calls == nil {
			continue
		}
		backend, called, err := t.backendOf(ctx, client)
		if err == nil {
			err = visit(i, backend, called)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) loneBackend(p *program.Program) clients.Backend {
	return clients.Backend{
		Gone:     func() bool { return p.FirstLife().Gone() },
		Activity: func() proc.Activity { return p.FirstLife().Activity() },
		Ready:    t.readinessOf(p),
	}
}

// readinessOf returns nil unless a URL is to be watched. A pod is ready only while all its containers
// are, so another's does for one that has none.
func (t *trial) readinessOf(p *program.Program) httpget.Check {
	if !t.Plan.Drain.WatchesReadiness {
		return nil
	}
	check := p.ReadinessCheck()
	for _, other := range t.programs {
		if check == nil && t.Plan.Pod {
			check = other.ReadinessCheck()
		}
	}
	return check
}

// destination is what a URL can mean.
type destination struct {
	programs []*program.Program // any of which may be the one that listens
	port     int
	direct   bool // it names their address; else it is reached on its own loopback
}

func (t *trial) destinationOf(address *url.URL) (d destination, known bool) {
	host := address.Hostname()
	port := httpget.Port(address)
	number, _ := netip.ParseAddr(host) // a name is none
	isLocal := host == "localhost" || number.IsLoopback() || number.IsUnspecified()
	for _, p := range t.callable() {
		if slices.ContainsFunc(p.Names, func(name string) bool { return strings.EqualFold(name, host) }) {
			return destination{t.sharingWith(p), port, true}, true
		}
		for _, declared := range p.Ports {
			// A Service leads to the pod's address, on a port that is declared.
			if isLocal && (declared.Published == port || t.Plan.Pod && declared.Number == port) {
				return destination{t.sharingWith(p), declared.Number, true}, true
			}
		}
	}
	return destination{t.callable(), port, false}, isLocal
}

// callable has the first replica stand for all.
func (t *trial) callable() []*program.Program {
	return slices.DeleteFunc(slices.Clone(t.programs), func(p *program.Program) bool { return p.IsNew() || p.Replica != nil && p.Replica.Number > 0 })
}

func (t *trial) sharingWith(p *program.Program) []*program.Program {
	return slices.DeleteFunc(t.callable(), func(other *program.Program) bool { return other.Network() != p.Network() })
}

// backendOf waits for the listener, which a program that is only known to be idle may yet lack.
func (t *trial) backendOf(ctx context.Context, client wire.Client) (clients.Backend, *program.Program, error) {
	refuse := func(message string) (clients.Backend, *program.Program, error) {
		return clients.Backend{}, nil, &wire.Refusal{Key: client.Key + "." + string(client.Calls.Protocol), Message: message}
	}
	address, err := url.Parse(strings.ReplaceAll(client.Calls.URL, wire.IDMark, "1"))
	if err != nil {
		return clients.Backend{}, nil, err
	}
	d, known := t.destinationOf(address)
	if !known {
		if t.Plan.Pod {
			return refuse("a trial has no Service called " + address.Hostname() + "; send the load to localhost, at the container's own port")
		}
		return refuse(address.Hostname() + " is neither localhost nor the name of a program")
	}
	for deadline := time.Now().Add(listenerWait); time.Now().Before(deadline); time.Sleep(listenerLook) {
		if err := cmp.Or(context.Cause(ctx), t.runner.StillUp()); err != nil {
			return clients.Backend{}, nil, err
		}
		switch found := d.listeners(); {
		case len(found) > 1 && found[0].Network() != found[1].Network():
			return refuse(fmt.Sprintf("%s and %s both listen on that port; write the name of one in place of localhost",
				found[0].Name, found[1].Name))
		case len(found) > 0 && t.Plan.Pod && d.direct && found[0].Life().OnLoopbackOnly(d.port):
			return refuse(fmt.Sprintf("%s listens on port %d only on loopback, and a Service sends its traffic to the pod's address; "+
				"have it listen on 0.0.0.0, or aim the load at the container in front of it", found[0].Name, d.port))
		case len(found) > 0:
			return t.backendAt(d, found[0]), found[0], nil
		case !d.direct && slices.Contains(t.Sandbox.Proc.ListeningPorts(t.Helpers.PIDs()), d.port): // a service
			return clients.Backend{IsService: true, Gone: func() bool { return false }}, t.programs[0], nil
		}
	}
	if d.direct {
		return refuse(fmt.Sprintf("%s does not listen on port %d", d.programs[0].Name, d.port))
	}
	return refuse(fmt.Sprintf("no program listens on port %d, or publishes it", d.port))
}

func (d destination) listeners() []*program.Program {
	return slices.DeleteFunc(slices.Clone(d.programs), func(p *program.Program) bool {
		return p.Life().Record().Exit != nil || !slices.Contains(p.Life().ListeningPorts(), d.port)
	})
}

func (t *trial) backendAt(d destination, p *program.Program) clients.Backend {
	backend := clients.Backend{Program: p.Name, Network: p.Network(), Gone: p.Life().Gone, Activity: p.Life().Activity}
	backend.Ready = t.readinessOf(p)
	if p.Replica != nil && t.Plan.Drain.Deploy != "" {
		backend.Replicas, backend.Gone, backend.Activity = t.pools[p.Declared()], func() bool { return false }, t.runner.ReplicaActivity
	}
	if d.direct {
		backend.Address = t.addressOf(p, d.port).String()
	}
	return backend
}

func (t *trial) addressOf(p *program.Program, port int) netip.AddrPort {
	if t.Plan.Pod {
		return netip.AddrPortFrom(wire.PodAddress, uint16(port))
	}
	return netip.AddrPortFrom(cmp.Or(p.Address, loopback), uint16(port))
}
