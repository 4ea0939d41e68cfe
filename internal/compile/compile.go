// Package compile says a scenario in the terms of those who act on it: a template for the probe's
// plans, and a model for the judge.
package compile

import (
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/judge/rules"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Scenario is a compiled scenario.
type Scenario struct {
	Template   plan.Template
	Sampling   plan.Sampling
	Model      judge.Model
	ProtoFiles ProtoFiles
	Roots      []HelperRootFS
	Shared     []string // the paths, from target.dir, that both sides take from the working tree
}

// HelperRootFS is files, other than the target's, that some helper runs on.
type HelperRootFS struct {
	Name  string
	Image string // empty for the host's
	Key   string // in the scenario, of the first that asks for that image
}

// HostRootFS is the name of the one with the host's files.
const HostRootFS = "@host"

// ProtoFiles is the path of each .proto file on this machine, by the key of its client.
type ProtoFiles map[string]string

// source is a scenario with its defaults.
type source struct{ *scenarios.Scenario }

// Of compiles a valid scenario that has at most one stopper, as far as that can be done with no
// side's files: several programs are then not known, and have no actions.
func Of(s *scenarios.Scenario) Scenario { return With(s, &topology.Topology{}) }

// With is [Of] with the programs that one side has.
func With(s *scenarios.Scenario, whole *topology.Topology) Scenario {
	filled := source{s.WithDefaults(scenarios.Defaults{})}
	outline := filled.Outline(whole)
	return Scenario{
		Template:   filled.template(whole, outline),
		Sampling:   filled.sampling(outline),
		Model:      Model(s, outline),
		ProtoFiles: filled.protoFiles(),
		Roots:      filled.helperRoots(),
		Shared:     filled.sharedPaths(),
	}
}

// Model returns what the judge needs, given the outline that a run has stored. That of a lone target is nil.
func Model(written *scenarios.Scenario, outline *topology.Outline) judge.Model {
	s := source{written.WithDefaults(scenarios.Defaults{})}
	if outline == nil {
		outline = s.Outline(&topology.Topology{})
	}
	isKilled := func(m topology.Member) bool { return m.Signal == probes.Kill }
	return judge.Model{
		Format1:        s.IsFormat1(),
		Rules:          rules.Bind(written, outline),
		RunsOn:         s.RunsOn(),
		ChangesVersion: s.Rollout != nil && s.Rollout.To != "",
		Downtime:       (*time.Duration)(s.Expect.Downtime),
		Evidence:       s.watched(),
		Outline:        outline,
		LongestDelay:   time.Duration(s.Stop.Delay.Max),
		DatedByFork:    s.Workers.DatedBy == scenarios.ByFork,
		OnTerminal:     s.Target.TTY,
		Clients:        s.clients(),
		ServesFor:      s.drain().Span,
		TrafficStops:   s.Stop.Lag != nil,
		MayBeKilled:    s.Expect.AllowsKill(),
		Disk:           s.DiskFault(),
		StopsHarshly:   s.DiskFault() != "" || s.Stop.Again != nil && s.Reload == nil || slices.ContainsFunc(outline.Members, isKilled),
		Finishes:       s.Finishes(),
		OwnEndings:     s.ownEndings(),
		Until:          s.until(),
		Work:           s.work(),
		Files:          s.files(),
		ReadsBack:      s.work() != nil || s.Expect.Check != "",
		LongWatch:      s.longWatch(),

		ChecksReplaced:  s.ChecksReplaced(),
		ChecksDocuments: s.ChecksDocuments(),
		AsksReplaced:    s.Expect.ChecksReplaced(),
	}
}

func (s source) template(whole *topology.Topology, outline *topology.Outline) plan.Template {
	p := programs{s, whole, outline}
	base := wire.Plan{
		Network:     s.Target.Network,
		Pod:         whole.Origin == topology.Kubernetes,
		Memory:      probes.Bytes(s.Target.Memory),
		Setup:       s.Target.Setup,
		Clients:     s.clients(),
		Drain:       s.drain(),
		Chaos:       plannedChaos(s.Chaos),
		Watches:     p.ownWatches(),
		Files:       s.files(),
		Focus:       outline.Focus,
		Start:       p.launches(0, p.launchOf),
		Aftermath:   p.restart(),
		Work:        s.work(),
		Leftovers:   s.Expect.Leftovers,
		Check:       s.Expect.Check,
		CheckRootFS: rootfsOf(s.Expect.CheckOn),
		CheckIn:     s.Expect.CheckOn.In,
	}
	base.MovableFolders = s.Finishes() || base.Files != nil || s.Restart != nil || base.Work != nil || s.DiskFault() != ""
	for i, service := range s.Services {
		planned := wire.Service{Key: wire.ServiceKey(i), Command: service.Command, Build: service.Build, User: service.User}
		planned.RootFS = rootfsOf(service.Files())
		if service.Ready != nil {
			planned.Ready = new(service.Ready.Spec())
		}
		base.Services = append(base.Services, planned)
	}
	return p.withDeploy(plan.Template{
		Base:      base,
		Outline:   outline,
		Stop:      p.stop(),
		PlainStop: p.plainStop(0),
		Delay:     plannedRange(*s.Stop.Delay),
		Finishes:  s.Finishes(),
		Disk:      s.DiskFault(),
	})
}

func (s source) sampling(outline *topology.Outline) plan.Sampling {
	sampling := plan.Sampling{Trials: s.Trials, Delay: plannedRange(*s.Stop.Delay), Disk: s.DiskFault()}
	if s.Stop.Again != nil {
		sampling.Again = new(plannedRange(*s.Stop.Again))
	}
	sampling.AgainSoon = s.Reload != nil
	if s.Stop.Skew != nil {
		sampling.Order = &plan.Ordering{Leaders: slices.DeleteFunc(outline.Leaders(), s.isHarmed), Skew: time.Duration(*s.Stop.Skew)}
	}
	return sampling
}

func plannedChaos(c scenarios.Chaos) wire.Chaos {
	chaos := wire.Chaos{Neighbours: c.CPU, CPUs: c.CPUs, Freeze: c.Freeze.List(), Kill: c.Kill.List()}
	if c.Pause != nil {
		chaos.PauseMin = time.Duration(c.Pause.Min)
		chaos.PauseMax = time.Duration(c.Pause.Max)
	}
	return chaos
}

func plannedRange(r scenarios.Range) plan.Range {
	return plan.Range{Min: time.Duration(r.Min), Max: time.Duration(r.Max)}
}

func (s source) watched() (all []judge.Evidence) {
	for _, e := range s.Declared() {
		all = append(all, judge.Evidence{Spec: e.Spec(), Name: e.Name, Key: e.Key})
	}
	return all
}

// isHarmed reports whether chaos freezes or kills a program.
func (s source) isHarmed(program string) bool {
	return slices.Contains(s.Chaos.Freeze.List(), program) || slices.Contains(s.Chaos.Kill.List(), program)
}
