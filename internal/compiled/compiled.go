// Package compiled is how the rest of racewindow gets at what a scenario means.
//
// Package scenarios is public, and all that it exports is promised for good. What a
// scenario means to the probe and to the judge must stay free to change. So it leaves
// that package through one method, whose argument shows a user nothing.
package compiled

import (
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
)

// Scenario is a scenario with its defaults, in the terms of those who act on it.
type Scenario struct {
	Template   plan.Template
	Sampling   plan.Sampling
	Model      judge.Model
	ProtoFiles ProtoFiles
}

// ProtoFiles is the path of each .proto file on this machine, by the key of its client.
type ProtoFiles map[string]string

// Source is a *scenarios.Scenario.
type Source interface{ Compile(into *Slot) }

// Slot is where a [Source] puts itself. It must never export a field or a method.
type Slot struct{ scenario Scenario }

// Fill puts a compiled scenario in the slot.
func Fill(slot *Slot, scenario Scenario) { slot.scenario = scenario }

// Of compiles a valid scenario that has at most one stopper.
func Of(source Source) Scenario {
	var slot Slot
	source.Compile(&slot)
	return slot.scenario
}
