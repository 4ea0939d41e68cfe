package plan

import (
	"slices"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Machine is what a plan owes to the place where it runs, and not to the scenario.
type Machine struct {
	Shell    wire.Shell // of the helpers
	Programs []wire.Program
	Clients  []wire.Client // the scenario's, with their variables filled in
	// ServiceEnvs is the variables of each service.
	ServiceEnvs [][]string
}

// On returns the template as it runs on a machine.
func (t Template) On(m Machine) Template {
	t.Base.Shell = m.Shell
	t.Base.Programs = nil
	t.Base.Watches = slices.Clone(t.Base.Watches)
	for _, name := range t.Outline.FocusFirst() {
		p := m.Programs[slices.IndexFunc(m.Programs, func(p wire.Program) bool { return p.Name == name })]
		p.PID1 = t.Outline.Member(name).PID1
		p.IsStep = topology.Stoppers[t.Outline.Stopper].RunsSteps
		t.Base.Programs = append(t.Base.Programs, p)
		for i, w := range t.Base.Watches {
			if w.Program == name {
				t.Base.Watches[i].Base = p.Base
			}
		}
	}
	t.Base.Services = slices.Clone(t.Base.Services)
	for i, env := range m.ServiceEnvs {
		t.Base.Services[i].Env = env
	}
	return t.withCalls(m.Clients)
}

// NamingBy returns the template with that [wire.Plan.Naming].
func (t Template) NamingBy(naming map[string]string) Template {
	t.Base.Naming = naming
	return t
}
