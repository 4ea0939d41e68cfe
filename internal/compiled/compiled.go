// Package compiled is how the rest of racewindow gets at what a scenario means.
//
// Package scenarios is public, and all that it exports is promised for good. What a
// scenario means to the probe and to the judge must stay free to change. So it leaves
// that package through one method, whose argument shows a user nothing.
package compiled

import (
	"context"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Scenario is a scenario with its defaults, in the terms of those who act on it.
type Scenario struct {
	Template   plan.Template
	Sampling   plan.Sampling
	Model      judge.Model
	ProtoFiles ProtoFiles
	Roots      []HelperRootFS
	Shared     []string // the paths, from target.dir, that both sides take from the working tree
	// ReadStack is nil for a lone target. Until the stack that it reads is given to [With], the
	// template has no programs and no steps.
	ReadStack func(context.Context, Locator) (*topology.Topology, error)
}

// Locator returns where one side has a file of the working tree.
type Locator func(path string) string

// HelperRootFS is files, other than the target's, that some helper runs on.
type HelperRootFS struct {
	Name  string
	Image string // empty for the host's
	Key   string // in the scenario, of the first that asks for that image
}

// HostRootFS is the name of the one with the host's files.
const HostRootFS = "@host"

// Given is what one side knows of a scenario's stack: all of it in a run, and its outline after.
type Given struct {
	Stack   *topology.Topology
	Outline *topology.Outline
}

// ProtoFiles is the path of each .proto file on this machine, by the key of its client.
type ProtoFiles map[string]string

// Source is a *scenarios.Scenario.
type Source interface{ Compile(into *Slot) }

// Slot is where a [Source] puts itself. It must never export a field or a method.
type Slot struct {
	given    Given
	scenario Scenario
}

// GivenIn returns what the scenario is to be compiled with.
func GivenIn(slot *Slot) Given { return slot.given }

// Fill puts a compiled scenario in the slot.
func Fill(slot *Slot, scenario Scenario) { slot.scenario = scenario }

// Of compiles a valid scenario that has at most one stopper.
func Of(source Source) Scenario { return With(source, Given{}) }

// With is [Of] for one side.
func With(source Source, given Given) Scenario {
	slot := Slot{given: given}
	source.Compile(&slot)
	return slot.scenario
}
