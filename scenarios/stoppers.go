package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/internal/document"
)

// Stopper names a real program that stops others, such as "docker".
type Stopper string

// Stoppers is the value of stop.as: one stopper, or several to run under each.
type Stoppers []Stopper

const (
	defaultGrace  = 10 * time.Second
	defaultSettle = 100 * time.Millisecond
)

// habits is what a stopper does. An empty signal is the image's STOPSIGNAL, or TERM.
type habits struct {
	signal    probes.Signal
	to        probes.Scope
	grace     time.Duration
	pid1      bool
	killsRest bool          // the target's exit kills what is left at once
	least     time.Duration // the grace that a slow pre_stop cannot use up
	then      []probes.FollowUp
}

var stoppers = map[Stopper]habits{
	"docker":         {pid1: true},
	"docker-init":    {killsRest: true},
	"kubernetes":     {pid1: true, grace: 30 * time.Second, least: 2 * time.Second},
	"systemd":        {signal: "TERM", to: probes.ToAll, grace: 90 * time.Second, then: []probes.FollowUp{{Signal: "CONT"}}},
	"systemd-mixed":  {signal: "TERM", grace: 90 * time.Second, killsRest: true},
	"ctrl-c":         {signal: "INT", to: probes.ToGroup},
	"github-actions": {signal: "INT", then: []probes.FollowUp{{After: 7500 * time.Millisecond, Signal: "TERM"}}},
	"supervisord":    {signal: "TERM"},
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

func (s Stop) withDefaults(imageSignal probes.Signal) Stop {
	h := s.habits()
	if s.File == "" && s.Command == "" {
		s.Signal = cmp.Or(s.Signal, h.signal, imageSignal, "TERM")
	}
	s.To = cmp.Or(s.To, h.to, probes.ToProcess)
	s.Grace = cmp.Or(s.Grace, new(Duration(cmp.Or(h.grace, defaultGrace))))
	s.PID1 = cmp.Or(s.PID1, &h.pid1)
	if h.killsRest {
		s.Settle = cmp.Or(s.Settle, new(Duration))
	}
	s.Settle = cmp.Or(s.Settle, new(Duration(defaultSettle)))
	return s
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
