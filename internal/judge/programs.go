package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file reads one program of a stack as if it had been a lone target.

// Stack returns nil for a lone target.
func (h *History) Stack() *topology.Outline { return h.Model.Stack }

// Program returns what became of one of several.
func (h *History) Program(name string) probes.Program { return topology.RecordOf(h.Trial, name) }

// Of returns the history of one program alone.
func (h *History) Of(p probes.Program) *History {
	alone := &History{Trial: Alone(h.Trial, p), HookFault: p.HookFault, Model: h.Model.alone(p.Name), known: h.known}
	alone.Signal, alone.signalled = alone.First(probes.Stopped)
	return alone
}

func (m Model) alone(program string) Model {
	m.Signal = m.Stack.Member(program).Signal
	return m
}

// Alone returns a trial with only one program's own events, output and ending.
func Alone(t *probes.Trial, p probes.Program) *probes.Trial {
	alone := &probes.Trial{
		Params: t.Params, Ending: t.Ending, Held: t.Held,
		Target: p.AtSignal, AtKill: p.AtKill, Exit: p.Exit, Orphans: p.Orphans, OrphanCount: p.OrphanCount,
		Panic: p.Panic, PanicTrace: p.PanicTrace, StderrUnseen: p.StderrUnseen, Hang: p.Hang,
	}
	if signal, _ := t.First(probes.Stopped); signal.Program == p.Name {
		alone.Slowed = t.Slowed
	}
	for _, e := range t.Events {
		if name, isOwn := strings.CutPrefix(string(e.Name), p.Name+"."); isOwn && e.Program == p.Name {
			e.Name = probes.Name(name)
			alone.Events = append(alone.Events, e)
		}
	}
	return alone
}

// Blaming returns a ruling on a lone target as one on a program of that name.
func (r Ruling) Blaming(program string) Ruling {
	r.Reason = strings.Replace(r.Reason, "the target", program, 1)
	r.Subject = strings.TrimSuffix(program+": "+r.Subject, ": ")
	r.Aliases = slices.Clone(r.Aliases)
	for i, alias := range r.Aliases {
		r.Aliases[i] = program + ": " + alias
	}
	return r
}

// SignalOf returns the signal that a client's operations are placed against.
func (h *History) SignalOf(client probes.Client) probes.Event {
	if signal, sent := h.First(probes.Stopped.Of(client.Program)); sent {
		return signal
	}
	return h.Signal
}

// StopBegan returns the time of the first hook or signal, of any program.
func StopBegan(t *probes.Trial) (at time.Duration, began bool) {
	for _, e := range t.Events {
		own := probes.Name(strings.TrimPrefix(string(e.Name), e.Program+"."))
		if e.Life == 0 && (own == probes.PreStop || own == probes.Stopped) && (!began || e.At < at) {
			at = e.At
			began = true
		}
	}
	return at, began
}
