//go:build linux

package trial

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/netservices"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// openListeners gives each network of several programs its name server, and the helpers the published ports.
func (t *trial) openListeners() error {
	if t.lone() != nil {
		return nil
	}
	apart := map[*isolate.Network][]string{nil: nil}
	for _, p := range t.programs {
		if network := t.Sandbox.Network(p.Address); network != nil {
			apart[network] = p.Restrictions.Apart // which is the same for all that share it
		}
	}
	for network, unseen := range apart {
		names := map[string]netip.Addr{}
		for _, p := range t.programs {
			for _, name := range p.Names {
				if !slices.Contains(unseen, p.Name) {
					names[strings.ToLower(name)] = cmp.Or(p.Front, t.addressOf(p, 0).Addr())
				}
			}
		}
		if err := t.Sandbox.InNetwork(network, func() error { return t.keepOpen(netservices.ServeNames(names)) }); err != nil {
			return fmt.Errorf("serve the programs' names: %w", err)
		}
	}
	if !t.Plan.RunsHelpers() {
		return nil
	}
	return t.publishPorts()
}

// renewNetworks gives the programs with addresses of their own new networks, as Docker does a
// container that it starts again. In the old ones, connections in TIME_WAIT still have their ports.
func (t *trial) renewNetworks() error {
	own := addresses(t.Plan)
	if len(own) == 0 {
		return nil
	}
	t.closeListeners()
	if err := t.Sandbox.Connect(own); err != nil {
		return err
	}
	return t.openListeners()
}

func (t *trial) publishPorts() error {
	var published []int
	for _, p := range t.callable() {
		dialer := httpget.Dialer(t.Sandbox)
		if p.Replica != nil {
			dialer = t.pools[p.Declared()]
		}
		for _, port := range p.Ports {
			isThereAlready := (p.Network() == nil || p.Replica != nil && !p.Front.IsValid()) && port.Published == port.Number
			if port.Published == 0 || isThereAlready || slices.Contains(published, port.Published) {
				continue
			}
			published = append(published, port.Published)
			publish := func(on netip.Addr) error {
				return t.keepOpen(netservices.Publish(netip.AddrPortFrom(on, uint16(port.Published)), dialer, t.addressOf(p, port.Number)))
			}
			_ = publish(netip.IPv6Loopback()) // the kernel may have no IPv6
			if err := publish(loopback); err != nil {
				return &wire.Refusal{Key: p.Key(), Message: "cannot publish its port in the trial: " + err.Error()}
			}
		}
	}
	return nil
}

func (t *trial) keepOpen(listener io.Closer, err error) error {
	if err == nil {
		t.listeners = append(t.listeners, listener)
	}
	return err
}

func (t *trial) closeListeners() {
	for _, listener := range t.listeners {
		_ = listener.Close() // nothing more is wanted of it
	}
	t.listeners = nil
}

func addresses(plan wire.Plan) (all []netip.Addr) {
	for _, p := range plan.Programs {
		for _, address := range []netip.Addr{p.Address, p.Front} {
			if address.IsValid() && !slices.Contains(all, address) {
				all = append(all, address)
			}
		}
	}
	return all
}
