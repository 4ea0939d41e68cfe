package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says how each program is stopped.

// Outline fills in each program's stop: from the scenario, its file or its stopper, in that order.
func (s *Scenario) Outline(whole *topology.Topology) *topology.Outline {
	stopper := Stopper(topology.Compose)
	if len(s.Stop.As) > 0 {
		stopper = s.Stop.As[0]
	} else if whole.Origin != topology.Scenario {
		stopper = Stopper(whole.Origin)
	}
	o := &topology.Outline{Origin: whole.Origin, Stopper: string(stopper), Focus: s.focus(), Gaps: slices.Clone(whole.Gaps)}
	for _, p := range whole.Programs {
		stop := s.stopOf(p, stopper)
		o.Members = append(o.Members, topology.Member{
			Name:     p.Name,
			Place:    p.Place,
			ImageID:  p.ImageID,
			After:    topology.Stoppers[string(stopper)].Order(whole, p),
			Sidecar:  p.Sidecar,
			Finishes: p.Finishes,
			Hooks:    len(p.PreStop),
			Signal:   stop.Signal,
			To:       stop.To,
			Grace:    time.Duration(*stop.Grace),
			Settle:   time.Duration(*stop.Settle),
			PID1:     *stop.PID1,
		})
	}
	for _, p := range whole.Programs {
		if unheeded := unheeded(o, p); unheeded != "" {
			o.Gaps = append(o.Gaps, topology.Gap{Code: "order-unheeded", Message: unheeded})
		}
	}
	if stopped := o.Stopped(); len(stopped) == 1 {
		o.Focus = stopped[0]
	} else if !slices.Contains(stopped, o.Focus) {
		o.Focus = ""
	}
	return o
}

// unheeded says which order a program declares that the stopper knows nothing of.
func unheeded(o *topology.Outline, p topology.Program) string {
	if p.Sidecar && o.Stopper != string(topology.Kubernetes) {
		return fmt.Sprintf("%s is a sidecar, which orders only its start under %s", p.Name, o.Stopper)
	}
	for _, needed := range p.Needs {
		if !p.Finishes && !o.Member(needed).Finishes && !o.Precedes(p.Name, needed) {
			return fmt.Sprintf("%s needs %s, which orders only their start under %s", p.Name, needed, o.Stopper)
		}
	}
	return ""
}

func (s *Scenario) stopOf(p topology.Program, stopper Stopper) Stop {
	own := s.Programs.named(p.Name).Stop
	if p.Init && topology.Stoppers[string(stopper)].PID1 {
		own.PID1 = cmp.Or(own.PID1, s.Stop.PID1, new(false))
		own.Settle = cmp.Or(own.Settle, s.Stop.Settle, new(Duration(0))) // the init's exit kills what is left
	}
	return Stop{
		As:     Stoppers{stopper},
		Signal: cmp.Or(own.Signal, s.Stop.Signal, p.Signal),
		To:     cmp.Or(own.To, s.Stop.To),
		Grace:  cmp.Or(own.Grace, s.Stop.Grace, (*Duration)(p.Grace)),
		Settle: cmp.Or(own.Settle, s.Stop.Settle),
		PID1:   cmp.Or(own.PID1, s.Stop.PID1),
	}.withDefaults(Defaults{})
}

// StopOfMember is the way back from an outline.
func StopOfMember(o *topology.Outline, m topology.Member) Stop {
	return Stop{
		As:     Stoppers{Stopper(o.Stopper)},
		Signal: m.Signal,
		To:     m.To,
		Grace:  new(Duration(m.Grace)),
		Settle: new(Duration(m.Settle)),
		PID1:   &m.PID1,
	}
}
