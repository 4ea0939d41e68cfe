package store

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/scenarios"
)

// This file says whether two scenarios run the same trials.

// Difference is a key to which a scenario gives another value than a run had. The values are in
// JSON, and empty where the key is unset.
type Difference struct{ Key, InRun, InScenario string }

// Differences lists where a scenario would run other trials than these. A key that it leaves out
// counts as its default if the run's own file had that key. Otherwise it is passed over, as the
// run had it from a flag or as a default.
func (r *Run) Differences(other *scenarios.Scenario) (differences []Difference) {
	side := r.Manifest.Sides[0]
	defaults := scenarios.Defaults{Sweep: r.Manifest.Kind != Timed, ImageSignal: side.StopSignal, RunTime: side.RunTime}
	variants := other.Variants()
	hasItsStopper := func(s *scenarios.Scenario) bool { return slices.Equal(s.Stop.As, r.Scenario.Stop.As) }
	other = variants[max(0, slices.IndexFunc(variants, hasItsStopper))]

	keys := settingsOf(other).leaves(func([]string) bool { return true })
	if len(keys) > 0 { // else it has only rules
		keys = append(keys, r.Manifest.FileKeys...)
	}
	slices.Sort(keys)
	known := mask.Of(other)
	ran, wanted := settingsOf(known.Scenario(r.Scenario.WithDefaults(defaults))), settingsOf(known.Scenario(other.WithDefaults(defaults)))
	for _, key := range slices.Compact(keys) {
		if ran[key].value != wanted[key].value {
			differences = append(differences, Difference{key, ran[key].value, wanted[key].value})
		}
	}
	return differences
}

// FileKeys returns the value of [Manifest.FileKeys] for a scenario as the user gave it.
func FileKeys(s *scenarios.Scenario) []string {
	return settingsOf(s).leaves(func(path []string) bool { return s.IsFromFile(path...) })
}

// settings has, by their dotted keys, all sections and values of a scenario that say what is run.
type settings map[string]setting

type setting struct {
	path   []string
	value  string // in JSON
	isLeaf bool
}

func settingsOf(s *scenarios.Scenario) settings {
	run := portable(*s)
	run.Format, run.Version, run.Trials, run.Expect = 0, 0, 0, scenarios.Expect{}
	run.Secrets = nil
	if len(run.Load.Clients) == 1 {
		run.Load = run.Load.Clients[0]
	}
	text, _ := json.Marshal(run) // all its types encode
	all := settings{}
	all.addPartsOf(nil, text)
	return all
}

// addPartsOf reports whether the value has any. A list of words, such as a command, has none.
func (all settings) addPartsOf(path []string, value json.RawMessage) bool {
	var parts map[string]json.RawMessage
	var items []json.RawMessage
	if strings.HasPrefix(string(value), "[{") && json.Unmarshal(value, &items) == nil {
		parts = map[string]json.RawMessage{}
		for i, item := range items {
			parts[strconv.Itoa(i)] = item
		}
	} else if json.Unmarshal(value, &parts) != nil {
		return false
	}
	for name, part := range parts {
		below := append(slices.Clone(path), name)
		isLeaf := !all.addPartsOf(below, part)
		all[strings.Join(below, ".")] = setting{below, string(part), isLeaf}
	}
	return len(parts) > 0
}

func (all settings) leaves(wanted func(path []string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool {
		return !all[key].isLeaf || !wanted(all[key].path)
	})
}

// portable is the scenario less the paths that depend on the machine.
func portable(s scenarios.Scenario) *scenarios.Scenario {
	s.Target.Dir = ""
	s.Target.Dockerfile = ""
	s.Target.Mounts = nil
	_, s.From = filepath.Split(s.From)
	s.Programs = slices.Clone(s.Programs)
	for i := range s.Programs {
		s.Programs[i].Dir = ""
		s.Programs[i].Dockerfile = ""
		s.Programs[i].Mounts = nil
	}
	s.Load.Clients = slices.Clone(s.Load.Clients)
	s.Load.Each(func(_ string, client *scenarios.Traffic) { _, client.Proto = filepath.Split(client.Proto) })
	return &s
}
