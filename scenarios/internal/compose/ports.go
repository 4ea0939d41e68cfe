package compose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

func (s service) setPorts(p *topology.Program) error {
	for _, declared := range s.Ports {
		if declared.Protocol != "" && !strings.EqualFold(declared.Protocol, "tcp") {
			s.gap("ports", "a port", "that is not TCP is not published")
			continue
		}
		published, isValid := publishedPort(declared.Published)
		if !isValid || declared.Target == 0 || declared.Target > math.MaxUint16 {
			return s.errorAt("ports", "ports of %s has one that is not a port; use numbers from 1 to 65535", s.Name)
		}
		// One port may be published on several of the host's addresses.
		if port := (wire.PortMapping{Number: int(declared.Target), Published: published}); !slices.Contains(p.Ports, port) {
			p.Ports = append(p.Ports, port)
		}
	}
	return nil
}

// publishedPort returns 0 where Docker would choose: for no port, or for a range.
func publishedPort(text string) (port int, isValid bool) {
	if text == "" {
		return 0, true
	}
	from, to, isRange := strings.Cut(text, "-")
	first, err := strconv.ParseUint(from, 10, 16)
	if !isRange || from == to {
		return int(first), err == nil
	}
	last, lastErr := strconv.ParseUint(to, 10, 16)
	return 0, err == nil && lastErr == nil && first < last
}

// notePortClashes leaves each published port to the first that asks for it. The host may have
// several addresses, but a trial has one localhost.
func (r *reader) notePortClashes(programs []topology.Program) {
	owners := map[int]string{}
	for _, p := range programs {
		for i, port := range p.Ports {
			if first, taken := owners[port.Published]; taken {
				r.gaps.add(r.sources.attribute(p.Name, "ports"), fmt.Sprintf("the published port %d", port.Published), p.Name,
					"is left out: "+first+" has it already")
				p.Ports[i].Published = 0
			} else if port.Published != 0 {
				owners[port.Published] = p.Name
			}
		}
	}
}
