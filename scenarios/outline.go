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
// The scenario must have its defaults. A topology with no programs stands for a lone target.
func (s *Scenario) Outline(whole *topology.Topology) *topology.Outline {
	o := &topology.Outline{Origin: whole.Origin, Focus: s.focus(), Gaps: slices.Clone(whole.Gaps)}
	programs := whole.Programs
	switch {
	case len(s.Stop.As) > 0:
		o.Stopper = string(s.Stop.As[0])
	case whole.Origin == topology.Kubernetes:
		o.Stopper = string(topology.Kubernetes)
	case len(programs) > 0:
		o.Stopper = string(topology.Compose)
	}
	if len(programs) == 0 {
		programs = []topology.Program{{}}
	}
	for _, p := range programs {
		stop := s.stopOf(p, o.Stopper)
		m := topology.Member{
			Name:      p.Name,
			Place:     p.Place,
			ImageID:   p.ImageID,
			Sidecar:   p.Sidecar,
			Finishes:  p.Finishes,
			MayFinish: p.MayFinish,
			Hooks:     len(p.PreStop),
			Signal:    stop.Signal,
			File:      stop.File,
			Command:   stop.Command,
			To:        stop.To,
			Grace:     time.Duration(*stop.Grace),
			Settle:    time.Duration(*stop.Settle),
			PID1:      *stop.PID1,
		}
		if p.Grace != nil && *p.Grace == m.Grace {
			m.WrittenGrace = p.WrittenGrace
		}
		if order := stop.Stopper().Order; order != nil {
			m.After = order(whole, p)
		}
		o.Members = append(o.Members, m)
	}
	for _, p := range programs {
		if unheeded := unheeded(o, p); unheeded != "" {
			o.Gaps = append(o.Gaps, topology.Gap{Code: topology.OrderUnheeded, Message: unheeded})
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

func (s *Scenario) stopOf(p topology.Program, stopper string) Stop {
	own := s.Programs.named(p.Name).Stop
	if p.Init && topology.Stoppers[stopper].PID1 {
		own.PID1 = cmp.Or(own.PID1, s.Stop.PID1, new(false))
		own.Settle = cmp.Or(own.Settle, s.Stop.Settle, new(Duration(0))) // the init's exit kills what is left
	}
	stop := Stop{
		As:      Stoppers{Stopper(stopper)},
		Signal:  own.Signal,
		File:    own.File,
		Command: own.Command,
		To:      cmp.Or(own.To, s.Stop.To),
		Grace:   cmp.Or(own.Grace, s.Stop.Grace, (*Duration)(p.Grace)),
		Settle:  cmp.Or(own.Settle, s.Stop.Settle),
		PID1:    cmp.Or(own.PID1, s.Stop.PID1),
	}
	// A file or a command is in the terms of one program, so it is for the one in focus, if there is one.
	isInFocus := s.focus() == "" || s.focus() == p.Name
	switch {
	case own.Signal != "" || own.File != "" || own.Command != "":
	case isInFocus && s.Stop.File+s.Stop.Command != "":
		stop.File, stop.Command = s.Stop.File, s.Stop.Command
	default:
		stop.Signal = cmp.Or(s.Stop.Signal, p.Signal)
	}
	return stop.withDefaults(Defaults{})
}
