package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/internal/document"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Stopper names a real program that stops others, such as "docker".
type Stopper string

// Stoppers is the value of stop.as: one stopper, or several to run under each.
type Stoppers []Stopper

// habits is what a stopper does, unless the scenario says otherwise. A new stopper is
// an entry in stoppers: the probe knows only the steps that come of it.
type habits struct {
	signal    probes.Signal // if empty, the image's STOPSIGNAL, or TERM
	to        probes.Scope
	grace     time.Duration
	pid1      bool
	killsRest bool          // the target's exit kills what is left at once
	least     time.Duration // the grace that a slow pre_stop cannot use up
	then      []wire.Signal // later signals, soonest first, which go where the first went

	// What a hook's time comes out of: the grace, unless one of these is set.
	hookHasOwnGrace bool
	hookHasNoLimit  bool
	abortsOnHook    bool // one that fails leaves the program running
	// survivors, if set, follow the stop signal once more to all that outlive the first process,
	// which then have a grace of their own.
	survivors []probes.Signal

	// order returns the programs whose exit that one's signal waits for. It is nil for a stopper
	// of one program.
	order func(*topology.Topology, topology.Program) []string
	// sharesGrace is set if all hooks start at once, and to wait for others uses up the grace.
	sharesGrace bool
}

func (h habits) hook(grace time.Duration) *wire.Hook {
	if h.hookHasNoLimit {
		return &wire.Hook{Limit: max(grace, longestFreeHook), Free: true}
	}
	return &wire.Hook{Limit: grace, Free: h.hookHasOwnGrace}
}

func (s Stop) waitsForSurvivors() bool { return len(s.habits().survivors) > 0 && s.To == probes.ToAll }

var stoppers = map[Stopper]habits{
	"docker":      {pid1: true},
	"docker-init": {killsRest: true},
	"compose":     {pid1: true, hookHasNoLimit: true, abortsOnHook: true, order: dependentsFirst},
	"kubernetes": {
		pid1:        true,
		grace:       30 * time.Second,
		least:       2 * time.Second,
		order:       sidecarsLast,
		sharesGrace: true,
	},
	"systemd": {
		signal: "TERM",
		to:     probes.ToAll,
		grace:  90 * time.Second,
		then:   []wire.Signal{{Signal: "CONT"}},

		hookHasOwnGrace: true,
		survivors:       []probes.Signal{"CONT"},
		order:           dependentsFirst,
	},
	"systemd-mixed": {
		signal:    "TERM",
		grace:     90 * time.Second,
		killsRest: true,

		hookHasOwnGrace: true,
		order:           dependentsFirst,
	},
	"ctrl-c": {signal: "INT", to: probes.ToGroup},
	"github-actions": {
		signal: "INT",
		then:   []wire.Signal{{Signal: "TERM", After: 7500 * time.Millisecond}},
	},
	"supervisord": {signal: "TERM"},
}

// steps returns the stop as the probe is to take it. It needs the defaults.
func (s Stop) steps(killIsFault bool) (steps []wire.Step) {
	stopper := s.habits()
	grace := time.Duration(*s.Grace)
	ask := &wire.Ask{Signal: s.Signal, To: s.To, File: s.File, Command: s.Command, Grace: grace}
	ask.AgainSignal = cmp.Or(s.AgainSignal, s.Signal)
	ask.AgainTo = s.To
	if s.AgainSignal == killSignal { // as when a grace runs out
		ask.AgainTo = probes.ToAll
	}
	if s.PreStop != "" {
		hook := stopper.hook(grace)
		hook.Script = s.PreStop
		steps = append(steps, wire.Step{Hook: hook})
		ask.Least = stopper.least
	}
	steps = append(steps, wire.Step{Ask: ask})
	for _, signal := range stopper.then {
		signal.To = s.To
		steps = append(steps, wire.Step{Signal: &signal})
	}
	kill := &wire.Kill{Settle: time.Duration(*s.Settle), Look: killIsFault}
	if s.waitsForSurvivors() {
		kill.Survivors = slices.Concat([]probes.Signal{cmp.Or(s.Signal, stopper.signal)}, stopper.survivors)
	}
	return append(steps, wire.Step{Kill: kill})
}

func stopperNames() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(stoppers)) {
		names = append(names, string(name))
	}
	return names
}

func (s Stopper) validate() error {
	if _, ok := stoppers[s]; !ok {
		return document.Unknown("stopper", string(s), stopperNames())
	}
	return nil
}

func (s Stop) habits() habits {
	if len(s.As) == 1 {
		return stoppers[s.As[0]]
	}
	return habits{}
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
