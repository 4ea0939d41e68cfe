package probes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// This file is the migration of a trial from format 1. That had the fields of a lone target's first
// life at its top, those of the second under restart, and several programs beside both.

// current is a [Trial] without its methods.
type current Trial

// UnmarshalJSON reads a trial of this format or an earlier one. The result is of this format.
func (t *Trial) UnmarshalJSON(data []byte) error {
	var header struct{ Format int }
	if !bytes.HasPrefix(data, currentHeader) {
		if err := json.Unmarshal(data, &header); err != nil {
			return err
		}
	}
	if header.Format != 1 {
		return json.Unmarshal(data, (*current)(t))
	}
	var old format1
	err := json.Unmarshal(data, &old)
	*t = old.migrate()
	return err
}

// currentHeader begins every trial that this version writes, and spares it a second parse.
var currentHeader = fmt.Appendf(nil, `{"format":%d,`, Format)

// format1 has a field of its own for each that has changed. Those of the parts that are embedded
// were at the top, under the same names.
type format1 struct {
	current
	Observation
	Aftermath
	End
	Trace

	Tracing  Tracing `json:"tracing"`
	Activity *struct {
		Activity
		Lives []ProcessEnd `json:"lives"`
	} `json:"activity"`
	Unheld  bool         `json:"unheld"`
	Held    []Span       `json:"held"`
	Output  []OutputLine `json:"output"`
	Omitted int          `json:"omitted_lines"`
	Target  *Process     `json:"target"`

	Programs []struct {
		Name   string    `json:"name"`
		Course EndReason `json:"course"`
		Life
		End
	} `json:"programs"`
	Restart *struct {
		At      time.Duration   `json:"at_ns"`
		Outcome RecoveryOutcome `json:"recovery"`
		Recovery
		Exit    *Status      `json:"exit"`
		Killed  bool         `json:"killed"`
		Output  []OutputLine `json:"output"`
		Omitted int          `json:"omitted_lines"`
	} `json:"restart"`
	Uses []struct {
		Use
		Rebuffed *Contact `json:"rebuffed"`
	} `json:"uses"`

	// These sum up the clients. The earliest trials have nothing else of them.
	Earlier  map[int]int `json:"earlier_answers"`
	Requests []struct {
		InFlight bool `json:"in_flight"`
		Tally
	} `json:"requests"`
}

func (old *format1) migrate() Trial {
	t := Trial(old.current)
	t.Format = Format
	t.Observation = old.Observation
	t.WatchedLate = old.Unheld
	t.Aftermath = old.Aftermath
	for _, use := range old.Uses {
		use.Refused = use.Rebuffed
		t.Uses = append(t.Uses, use.Use)
	}
	if len(t.Clients) == 0 && (old.Earlier != nil || len(old.Requests) > 0) {
		t.Clients = []Client{old.summedClient()}
	}
	if len(old.Programs) == 0 {
		t.Programs = []Program{old.loneTarget()}
	} else {
		old.addPrograms(&t)
	}

	// What was traced or paused was not kept apart. The program in focus came first.
	first := &t.Programs[0].Lives[0]
	first.Paused = old.Held
	first.Trace = old.Trace
	first.Trace.Level = old.Tracing
	if old.Activity != nil {
		old.Activity.Ends = old.Activity.Lives
		first.Trace.Activity = &old.Activity.Activity
	}
	return t
}

func (old *format1) loneTarget() Program {
	first := Life{AtSignal: old.Target, Output: old.Output, Omitted: old.Omitted, End: old.End}
	first.Reason = map[Ending]EndReason{ExitedEarly: QuitUnasked, Finished: RanToEnd}[old.Ending]
	r := old.Restart
	if r == nil {
		return Program{Lives: []Life{first}}
	}
	r.Recovery.Outcome = r.Outcome
	second := Life{Launched: r.At, Recovery: &r.Recovery, Output: r.Output, Omitted: r.Omitted, End: End{Exit: r.Exit}}
	if r.Outcome == Quit {
		second.Reason = QuitUnasked
	}
	if r.Killed {
		second.AtKill = &Process{}
	}
	if first.AtKill == nil { // there was one place for the hang of either
		first.Hang, second.Hang = nil, first.Hang
	}
	return Program{Lives: []Life{first, second}}
}

// addPrograms leaves out what repeated one of the programs as if it were a lone target: the fields
// at the top, and the events with plain names. Whose those were tells the focus.
func (old *format1) addPrograms(t *Trial) {
	for _, p := range old.Programs {
		life := p.Life
		life.End = p.End
		life.Reason = p.Course
		for _, line := range old.Output {
			if strings.HasPrefix(line.Stream, p.Name+" ") {
				life.Output = append(life.Output, line)
			}
		}
		t.Programs = append(t.Programs, Program{Name: p.Name, Lives: []Life{life}})
	}
	// The lines that were left out were counted together.
	wordiest := slices.MaxFunc(t.Programs, func(a, b Program) int { return len(a.Lives[0].Output) - len(b.Lives[0].Output) })
	wordiest.Lives[0].Omitted = old.Omitted

	lead := t.Programs[0].Name
	repeated := map[string]bool{}
	t.Events = nil
	for _, e := range old.Events {
		own := Name(strings.TrimPrefix(string(e.Name), e.Program+"."))
		switch {
		case e.Program == "" || !own.isOfLife():
		case own == e.Name:
			repeated[e.Program] = true
			continue
		default:
			e.Name = own
		}
		t.Events = append(t.Events, e)
	}
	if isSwept := t.Aim != nil || t.Phase != ""; isSwept || repeated[lead] && len(repeated) == 1 {
		t.Focus = lead
	}
}

func (old *format1) summedClient() Client {
	client := Client{Key: "load", Protocol: ProtocolHTTP, Partial: old.Earlier == nil}
	for _, status := range slices.Sorted(maps.Keys(old.Earlier)) {
		fate := Fate{Timing: Earlier, Answer: Errored, Status: status}
		if status >= 200 && status < 400 {
			fate.Answer = Served
		}
		client.Tallies = append(client.Tallies, Tally{Fate: fate, Count: old.Earlier[status]})
	}
	for _, r := range old.Requests {
		r.Timing = Later
		if r.InFlight {
			r.Timing = InFlight
		}
		client.Tallies = append(client.Tallies, r.Tally)
	}
	return client
}
