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
	"github.com/racewindow/racewindow/probes/internal/run/startup"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// This file finds the program of a stack that each client of the load calls: by its name, by a
// port that it publishes, or as the only one that listens on the client's port.

const (
	listenerWait = 10 * time.Second
	listenerLook = 5 * time.Millisecond
)

var loopback = netip.MustParseAddr("127.0.0.1")

func (t *trial) leadClients(ctx context.Context, result *wire.Result) error {
	for i, client := range t.Plan.Clients {
		if client.Calls == nil {
			continue
		}
		front, called, err := t.frontOf(ctx, client)
		switch {
		case err != nil:
		case t.Plan.Inquiry != nil:
			alone := t.Plan
			alone.Clients = []wire.Client{client}
			err = t.ask(ctx, result, alone, front, called.Life())
		default:
			err = t.clients.Lead(i, front)
		}
		if err != nil {
			return err
		}
	}
	if t.Plan.Inquiry != nil {
		return errAnswered
	}
	return nil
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
	for _, p := range t.programs {
		if slices.ContainsFunc(p.Member().Names, func(name string) bool { return strings.EqualFold(name, host) }) {
			return destination{t.sharingWith(p), port, true}, true
		}
		for _, declared := range p.Member().Ports {
			if isLocal && declared.Published == port {
				return destination{t.sharingWith(p), declared.Number, true}, true
			}
		}
	}
	return destination{t.programs, port, false}, isLocal
}

func (t *trial) sharingWith(p *program.Program) []*program.Program {
	return slices.DeleteFunc(slices.Clone(t.programs), func(other *program.Program) bool { return other.Network() != p.Network() })
}

// frontOf waits for the listener, which a program that is only known to be idle may yet lack.
func (t *trial) frontOf(ctx context.Context, client wire.Client) (clients.Backend, *program.Program, error) {
	refuse := func(message string) (clients.Backend, *program.Program, error) {
		return clients.Backend{}, nil, &wire.Refusal{Key: client.Key + "." + string(client.Calls.Protocol), Message: message}
	}
	address, err := url.Parse(strings.ReplaceAll(client.Calls.URL, wire.IDMark, "1"))
	if err != nil {
		return clients.Backend{}, nil, err
	}
	d, known := t.destinationOf(address)
	if !known {
		return refuse(address.Hostname() + " is neither localhost nor the name of a program")
	}
	for deadline := time.Now().Add(listenerWait); time.Now().Before(deadline); time.Sleep(listenerLook) {
		if err := cmp.Or(context.Cause(ctx), startup.StillUp(t.programs)); err != nil {
			return clients.Backend{}, nil, err
		}
		switch found := d.listeners(); {
		case len(found) > 1 && found[0].Network() != found[1].Network():
			return refuse(fmt.Sprintf("%s and %s both listen on that port; write the name of one in place of localhost",
				found[0].Name(), found[1].Name()))
		case len(found) > 0:
			return d.frontAt(found[0]), found[0], nil
		case !d.direct && slices.Contains(t.Sandbox.Proc.ListeningPorts(t.Helpers.PIDs()), d.port): // a service
			return clients.Backend{Gone: func() bool { return false }}, t.programs[0], nil
		}
	}
	if d.direct {
		return refuse(fmt.Sprintf("%s does not listen on port %d", d.programs[0].Name(), d.port))
	}
	return refuse(fmt.Sprintf("no program listens on port %d, or publishes it", d.port))
}

func (d destination) listeners() []*program.Program {
	return slices.DeleteFunc(slices.Clone(d.programs), func(p *program.Program) bool {
		return p.Life().Course() != "" || !slices.Contains(p.Life().ListeningPorts(), d.port)
	})
}

func (d destination) frontAt(p *program.Program) clients.Backend {
	front := clients.Backend{Program: p.Name(), Network: p.Network(), Gone: p.Life().Gone}
	if d.direct {
		front.Address = addressOf(p, d.port).String()
	}
	return front
}

func addressOf(p *program.Program, port int) netip.AddrPort {
	return netip.AddrPortFrom(cmp.Or(p.Member().Address, loopback), uint16(port))
}
