//go:build linux

package trial

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/netservices"
	"github.com/racewindow/racewindow/probes/wire"
)

// openDoors gives each network of a stack its name server, and the helpers the published ports.
func (t *trial) openDoors() error {
	names := map[string]netip.Addr{}
	networks := []*isolate.Network{nil}
	for _, p := range t.programs {
		for _, name := range p.Member().Names {
			names[strings.ToLower(name)] = addressOf(p, 0).Addr()
		}
		if !slices.Contains(networks, p.Network()) {
			networks = append(networks, p.Network())
		}
	}
	for _, network := range networks {
		if err := t.Sandbox.InNetwork(network, func() error { return t.keepOpen(netservices.ServeNames(names)) }); err != nil {
			return fmt.Errorf("serve the programs' names: %w", err)
		}
	}
	if !t.Plan.RunsHelpers() {
		return nil
	}
	return t.publishPorts()
}

func (t *trial) publishPorts() error {
	var published []int
	for _, p := range t.programs {
		for _, port := range p.Member().Ports {
			isThereAlready := p.Network() == nil && port.Published == port.Number
			if port.Published == 0 || isThereAlready || slices.Contains(published, port.Published) {
				continue
			}
			published = append(published, port.Published)
			publish := func(on netip.Addr) error {
				return t.keepOpen(netservices.Publish(netip.AddrPortFrom(on, uint16(port.Published)), t.Sandbox, addressOf(p, port.Number)))
			}
			_ = publish(netip.IPv6Loopback()) // the kernel may have no IPv6
			if err := publish(loopback); err != nil {
				return &wire.Refusal{Key: p.Member().Key, Message: "cannot publish its port in the trial: " + err.Error()}
			}
		}
	}
	return nil
}

func (t *trial) keepOpen(door io.Closer, err error) error {
	if err == nil {
		t.doors = append(t.doors, door)
	}
	return err
}

func (t *trial) closeDoors() {
	for _, door := range t.doors {
		_ = door.Close() // nothing more is wanted of it
	}
}
