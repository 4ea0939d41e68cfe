package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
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
}

var stoppers = map[Stopper]habits{
	"docker":      {pid1: true},
	"docker-init": {killsRest: true},
	"kubernetes":  {pid1: true, grace: 30 * time.Second, least: 2 * time.Second},
	"systemd": {
		signal: "TERM",
		to:     probes.ToAll,
		grace:  90 * time.Second,
		then:   []wire.Signal{{Signal: "CONT"}},
	},
	"systemd-mixed": {signal: "TERM", grace: 90 * time.Second, killsRest: true},
	"ctrl-c":        {signal: "INT", to: probes.ToGroup},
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
		steps = append(steps, wire.Step{Hook: &wire.Hook{Script: s.PreStop, Limit: grace}})
		ask.Least = stopper.least
	}
	steps = append(steps, wire.Step{Ask: ask})
	for _, signal := range stopper.then {
		signal.To = s.To
		steps = append(steps, wire.Step{Signal: &signal})
	}
	return append(steps, wire.Step{Kill: &wire.Kill{Settle: time.Duration(*s.Settle), Look: killIsFault}})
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
