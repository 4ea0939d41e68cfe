package topology

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// Program returns nil if there is none of that name.
func (s *Topology) Program(name string) *Program {
	if i := slices.IndexFunc(s.Programs, func(p Program) bool { return p.Name == name }); i >= 0 {
		return &s.Programs[i]
	}
	return nil
}

// Names lists the programs.
func (s *Topology) Names() (names []string) {
	for _, p := range s.Programs {
		names = append(names, p.Name)
	}
	return names
}

// AwaitedAtStart lists the programs that must be ready before this one is launched.
func (p Program) AwaitedAtStart() []string { return slices.Concat(p.Needs, p.StartsAfter) }

// Cycle returns programs that wait for each other, ending with the first again, or nil.
// Every name that is waited for must be a program's.
func (s *Topology) Cycle() []string {
	cleared := map[string]bool{}
	var visit func(trail []string, name string) []string
	visit = func(trail []string, name string) []string {
		if i := slices.Index(trail, name); i >= 0 {
			return append(slices.Clone(trail[i:]), name)
		}
		if cleared[name] {
			return nil
		}
		for _, awaited := range s.Program(name).AwaitedAtStart() {
			if cycle := visit(append(trail, name), awaited); cycle != nil {
				return cycle
			}
		}
		cleared[name] = true
		return nil
	}
	for _, p := range s.Programs {
		if cycle := visit(nil, p.Name); cycle != nil {
			return cycle
		}
	}
	return nil
}

// OnHost reports whether it runs on the host's files.
func (p Program) OnHost() bool { return p.Image == "" && p.Build == nil }

// HasOwnRoot reports whether it does not share its root with the helpers.
func (p Program) HasOwnRoot() bool { return !p.OnHost() || p.StandIn }

// Declared returns the name that its file, or the scenario, knows it by.
func (p Program) Declared() string { return declared(p.Name, p.Replica) }

func declared(name string, replica *probes.Replica) string {
	if replica != nil {
		return replica.Of
	}
	return name
}

// Requires reports whether one program starts after another, directly or not.
func (s *Topology) Requires(name, other string) bool {
	awaited := s.Program(name).AwaitedAtStart()
	for i := 0; i < len(awaited); i++ {
		for _, further := range s.Program(awaited[i]).AwaitedAtStart() {
			if !slices.Contains(awaited, further) {
				awaited = append(awaited, further)
			}
		}
	}
	return slices.Contains(awaited, other)
}
