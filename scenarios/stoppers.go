package scenarios

import (
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Stopper names a real program that stops others, such as "docker".
type Stopper string

// Stoppers is the value of stop.as: one stopper, or several to run under each.
type Stoppers []Stopper

func (s Stopper) validate() error {
	if _, ok := topology.Stoppers[string(s)]; !ok {
		return document.Unknown("stopper", string(s), slices.Sorted(maps.Keys(topology.Stoppers)))
	}
	return nil
}

// Stopper returns the zero Stopper unless exactly one is named.
func (s Stop) Stopper() topology.Stopper {
	if len(s.As) == 1 {
		return topology.Stoppers[string(s.As[0])]
	}
	return topology.Stopper{}
}

// DiskFault returns that of the one stopper, if it is one.
func (s *Scenario) DiskFault() probes.DiskFault { return s.Stop.Stopper().Disk }

// hasDiskFault reports whether any of its stoppers is one.
func (s *Scenario) hasDiskFault() bool {
	return slices.ContainsFunc(s.Stop.As, func(name Stopper) bool { return topology.Stoppers[string(name)].Disk != "" })
}

// Variants returns the scenario once for each stopper under stop.as.
func (s *Scenario) Variants() []*Scenario {
	if len(s.Stop.As) < 2 {
		return []*Scenario{s}
	}
	var variants []*Scenario
	for _, stopper := range s.Stop.As {
		variant := *s
		variant.Stop.As = Stoppers{stopper}
		variants = append(variants, &variant)
	}
	return variants
}
