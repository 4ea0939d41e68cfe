package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file says how each program is stopped.

// Outline fills in each program's stop: from the scenario, its file or its stopper, in that order.
// The scenario must have its defaults. A topology with no programs stands for a lone target.
func (s *Scenario) Outline(whole *topology.Topology) *topology.Outline {
	o := &topology.Outline{Origin: whole.Origin, Focus: s.focus(), Gaps: slices.Clone(whole.Gaps)}
	programs := whole.Programs
	o.Stopper, o.Deploy = s.stopperOf(whole), s.deployOf(whole)
	if len(programs) == 0 {
		programs = []topology.Program{{}}
	}
	for _, p := range programs {
		stop := s.stopOf(p, o.Stopper)
		m := topology.Member{
			Name:      p.Name,
			Place:     p.Place,
			ImageID:   p.ImageID,
			Replica:   p.Replica,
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
		if p.Replica != nil {
			m.HasProbe = len(p.Probes) > 0 || p.Place.File == "" && s.Programs.named(p.Declared()).Ready != nil
			m.Port = append(slices.Clone(p.Ports), wire.PortMapping{})[0].Number
		}
		if p.Grace != nil && *p.Grace == m.Grace {
			m.WrittenGrace = p.WrittenGrace
		}
		if order := stop.Stopper().Order; order != nil && s.DiskFault() == "" { // which comes to all at once
			m.After = order(whole, p)
		}
		o.Members = append(o.Members, m)
	}
	for _, p := range programs {
		if unheeded := unheeded(o, p); unheeded != "" && !whole.Rolled && s.DiskFault() == "" {
			o.Gaps = append(o.Gaps, topology.Gap{Code: topology.OrderUnheeded, Message: unheeded})
		}
	}
	switch stopped := o.Stopped(); {
	case whole.Rolled:
		o.Workloads, o.Focus = whole.Workloads, firstReplaced(o)
	case len(stopped) == 1:
		o.Focus = stopped[0]
	case !slices.Contains(stopped, o.Focus):
		o.Focus = ""
	}
	o.Gaps = append(o.Gaps, unplayed(whole, o.Deploy)...)
	return o
}

func (s *Scenario) stopperOf(whole *topology.Topology) string {
	switch {
	case len(s.Stop.As) > 0 && (s.DiskFault() == "" || len(whole.Programs) == 0):
		return string(s.Stop.As[0])
	case whole.Origin == topology.Kubernetes:
		return string(topology.Kubernetes)
	case len(whole.Programs) > 0:
		return string(topology.Compose)
	}
	return ""
}

// firstReplaced returns the first replica of the program in focus or, if that stays up, of an ordinary one.
func firstReplaced(o *topology.Outline) string {
	replicas := slices.DeleteFunc(slices.Clone(o.Members), func(m topology.Member) bool { return m.Replica == nil || m.Finishes || m.IsNew() })
	inFocus := slices.IndexFunc(replicas, func(m topology.Member) bool { return m.Declared() == o.Focus })
	if inFocus < 0 {
		inFocus = max(0, slices.IndexFunc(replicas, func(m topology.Member) bool { return !m.Sidecar }))
	}
	return replicas[inFocus].Name
}

// unplayed says what a plain stop of one pod leaves out of its workload.
func unplayed(whole *topology.Topology, deploy probes.Deploy) []topology.Gap {
	if deploy != "" || whole.Origin != topology.Kubernetes {
		return nil
	}
	switch w := whole.Workloads[0]; {
	case w.Kind.IsJob():
		return []topology.Gap{{Code: topology.NoRollout, Message: fmt.Sprintf(
			"the pod of %s was stopped, as by an eviction; whether the Job completes shows with --set stop.evict=false", w.Name)}}
	case w.Kind == topology.Deployment, w.Kind == topology.StatefulSet:
		return []topology.Gap{{Code: topology.NoRollout, Message: fmt.Sprintf(
			"one pod was stopped, and the replicas and the strategy of %s were not played; --rollout %[1]s does that", w.Name)}}
	}
	return nil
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
	own := s.Programs.named(p.Declared()).Stop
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
	isInFocus := s.focus() == "" || s.focus() == p.Declared()
	switch {
	case isInFocus && s.Reload.StopSignal() != "":
		stop.Signal, stop.File, stop.Command = s.Reload.StopSignal(), "", ""
	case own.Signal != "" || own.File != "" || own.Command != "":
	case isInFocus && s.Stop.File+s.Stop.Command != "":
		stop.File, stop.Command = s.Stop.File, s.Stop.Command
	default:
		stop.Signal = cmp.Or(s.Stop.Signal, p.Signal)
	}
	return stop.withDefaults(Defaults{})
}
