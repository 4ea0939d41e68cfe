package topology

import (
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
)

// Capabilities is those that a file adds to a container's and drops from them, as it names them.
type Capabilities struct{ Add, Drop []string }

const allCapabilities = "ALL"

func normalised(names []string) (plain []string) {
	for _, name := range names {
		plain = append(plain, strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
	}
	return plain
}

// Dropped returns those of the default ones that the container is left without.
func (c Capabilities) Dropped() (dropped []wire.Capability) {
	add, drop := normalised(c.Add), normalised(c.Drop)
	dropsAll := slices.Contains(drop, allCapabilities) && !slices.Contains(add, allCapabilities)
	for name, capability := range wire.DefaultCapabilities {
		if (dropsAll || slices.Contains(drop, name)) && !slices.Contains(add, name) {
			dropped = append(dropped, capability)
		}
	}
	slices.Sort(dropped)
	return dropped
}

// AsksForMore reports whether any is added that a container does not have by default.
func (c Capabilities) AsksForMore() bool {
	return slices.ContainsFunc(normalised(c.Add), func(name string) bool {
		_, isDefault := wire.DefaultCapabilities[name]
		return !isDefault
	})
}
