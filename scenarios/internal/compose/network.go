package compose

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/scenarios/topology"
)

func (s service) setNetwork(p *topology.Program) error {
	p.Hostname = s.Hostname
	p.Aliases = s.aliases()
	if err := s.setNetworkMode(p); err != nil {
		return err
	}
	if err := s.checkNetworks(); err != nil {
		return err
	}
	if err := s.setHosts(p); err != nil {
		return err
	}
	return s.setPorts(p)
}

// aliases returns its further names. Another's link gives one too, which in a trial all can use.
func (s service) aliases() []string {
	names := []string{s.Hostname, s.ContainerName}
	for _, network := range slices.Sorted(maps.Keys(s.Networks)) {
		names = append(names, valueOf(s.Networks[network]).Aliases...)
	}
	for _, other := range s.reader.services {
		for _, link := range other.Links {
			if linked, alias, _ := strings.Cut(link, ":"); linked == s.Name {
				names = append(names, alias)
			}
		}
	}
	var aliases []string
	for _, name := range names {
		if name != "" && name != s.Name && !slices.Contains(aliases, name) {
			aliases = append(aliases, name)
		}
	}
	return aliases
}

// networkOwner returns the service whose network namespace it has, at the end of any chain.
func (s service) networkOwner() service {
	if s.asksForHost() { // those that do can still reach each other on localhost
		return s.reader.services[slices.IndexFunc(s.reader.services, service.asksForHost)]
	}
	name, shares := strings.CutPrefix(s.NetworkMode, types.ServicePrefix)
	if !shares || !s.reader.runs(name) {
		return s
	}
	return service{s.reader.project.Services[name], s.reader}.networkOwner()
}

func (s service) asksForHost() bool { return s.NetworkMode == "host" }

func (s service) setNetworkMode(p *topology.Program) error {
	const key = "network_mode"
	switch name, shares := strings.CutPrefix(s.NetworkMode, types.ServicePrefix); {
	case s.NetworkMode == "", s.NetworkMode == "none" && len(s.Networks) == 0:
	case len(s.Networks) > 0:
		return s.errorAt(key, "%s has both network_mode and networks; keep one", s.Name)
	case shares && !s.reader.runs(name):
		return s.errorAt(key, "%s shares the network of %s, which does not run; have it run, or remove network_mode",
			s.Name, s.reader.show(name))
	case shares:
		p.NetworkOf = s.networkOwner().Name
	case s.asksForHost():
		p.NetworkOf = s.networkOwner().Name
		s.gap(key, "network_mode: host", "is not granted: all that ask for it share one address on the trial's network")
	default:
		s.gap(key, key, "is not applied: every program is on the trial's one network")
	}
	return nil
}

func (s service) checkNetworks() error {
	r := s.reader
	for _, name := range slices.Sorted(maps.Keys(s.Networks)) {
		network, declared := r.project.Networks[name]
		if !declared {
			return s.errorAt("networks."+name,
				"%s joins the network %q, which is not declared; add it under the top-level `networks`",
				s.Name, r.show(name))
		}
		if network.External {
			r.gaps.add(r.sources.top("networks."+name+".external"), "external", "the network "+name,
				"is not applied: nothing outside this file can be reached")
		}
		if !slices.Contains([]string{"", "bridge", "overlay"}, network.Driver) {
			r.gaps.add(r.sources.top("networks."+name+".driver"), "driver", "the network "+name, "is not applied")
		}
		r.noteResource("network", name)
	}
	return nil
}

func (s service) sharesNetworkWith(other service) bool {
	for name := range s.Networks {
		if _, shared := other.Networks[name]; shared {
			return true
		}
	}
	return false
}

func (s service) setHosts(p *topology.Program) error {
	for _, name := range slices.Sorted(maps.Keys(s.ExtraHosts)) {
		for _, address := range s.ExtraHosts[name] {
			key := "extra_hosts." + name
			if address == "host-gateway" {
				s.gap(key, "host-gateway in extra_hosts", "is left out: a trial cannot reach the host")
				continue
			}
			if _, err := netip.ParseAddr(address); err != nil {
				return s.errorAt(key,
					"extra_hosts of %s has no IP address for %q; write NAME=ADDRESS", s.Name, s.reader.show(name))
			}
			p.Hosts = append(p.Hosts, topology.Host{Name: name, Address: address})
		}
	}
	return nil
}
