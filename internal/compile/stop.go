package compile

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// steps returns the stop as the probe is to take it. It needs the defaults.
func steps(s scenarios.Stop, killIsFault bool) (steps []wire.Step) {
	stopper := s.Stopper()
	grace := time.Duration(*s.Grace)
	ask := &wire.Ask{Signal: s.Signal, To: s.To, File: s.File, Command: s.Command, Grace: grace}
	ask.AgainSignal = cmp.Or(s.AgainSignal, s.Signal)
	ask.AgainTo = s.To
	if s.AgainSignal == probes.Kill { // as when a grace runs out
		ask.AgainTo = probes.ToAll
	}
	if s.PreStop != "" {
		hook := hookOf(stopper, grace)
		hook.Script = s.PreStop
		steps = append(steps, wire.Step{Hook: hook})
		ask.Least = stopper.Least
	}
	steps = append(steps, wire.Step{Ask: ask})
	for _, signal := range stopper.Then {
		signal.To = s.To
		steps = append(steps, wire.Step{Signal: &signal})
	}
	kill := &wire.Kill{Settle: time.Duration(*s.Settle), Look: killIsFault}
	if s.Stopper().WaitsForSurvivors(s.To) {
		kill.Survivors = slices.Concat([]probes.Signal{cmp.Or(s.Signal, stopper.Signal)}, stopper.Survivors)
	}
	return append(steps, wire.Step{Kill: kill})
}

func hookOf(h topology.Stopper, grace time.Duration) *wire.Hook {
	if h.HookHasNoLimit {
		return &wire.Hook{Limit: max(grace, longestFreeHook), Free: true}
	}
	return &wire.Hook{Limit: grace, Free: h.HookHasOwnGrace}
}
