package session

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Turn gets a group of one side ready for another scenario of the same programs, which may stop, load and judge
// them otherwise. It keeps its probe and its images, and all that it has learnt by leaving the programs alone.
// No trial may be running.
func (g *Group) Turn(ctx context.Context, scenario *scenarios.Scenario, sweep bool) error {
	inputs, err := ReadInputs(ctx, scenario)
	if err != nil {
		return err
	}
	namesOtherFiles := len(scenario.Expect.Intact) != len(g.Scenario.Expect.Intact) ||
		(scenario.DiskFault() == probes.FullDisk) != (g.Scenario.DiskFault() == probes.FullDisk) // which has the new ones checked too
	g.Scenario, g.Sweep, g.inputs, g.written = scenario, sweep, inputs, compile.Of(scenario)
	s := g.Sessions[0]
	s.schemas, s.awaited.hopeful = inputs.Schemas, nil
	if err := s.rereadOrder(ctx); err != nil {
		return err
	}
	if err := s.compile(); err != nil {
		return err
	}
	if s.RunTime == 0 {
		s.Template = s.Template.WithUps(s.ups)
	}
	if err := s.rehearse(ctx); err != nil {
		return s.Explain(err)
	}
	if err := s.meetMethods(ctx); err != nil {
		return err
	}
	return s.Explain(s.learnWhatIsNew(ctx, namesOtherFiles))
}

// rereadOrder takes over the little of a topology that such a scenario can change.
func (s *Session) rereadOrder(ctx context.Context) error {
	fresh, err := s.run.Scenario.ReadTopology(ctx, s.source.locate)
	if err != nil {
		return err
	}
	for _, is := range fresh.Programs {
		if p := s.source.topology.Program(is.Name); p != nil {
			p.Needs, p.StartsAfter, p.Sidecar, p.TTY = is.Needs, is.StartsAfter, is.Sidecar, is.TTY
		}
	}
	s.workspace.layout = layout.Of(s.source.topology, s.Model.Outline.Stopper)
	return nil
}

func (s *Session) learnWhatIsNew(ctx context.Context, namesOtherFiles bool) error {
	switch {
	case !s.wasLeftAlone:
		return s.leaveAlone(ctx)
	case s.RunTime == 0:
		s.Undisturbed = slices.DeleteFunc(s.Undisturbed, func(t *probes.Trial) bool { return t.Ending == probes.Complete })
		return s.learnFiles(ctx)
	case namesOtherFiles:
		s.changes, s.Undisturbed = nil, slices.DeleteFunc(s.Undisturbed, func(t *probes.Trial) bool { return t.Files != nil || len(t.Programs[0].Lives) > 1 })
		return s.learnAftermath(ctx)
	}
	if s.changes != nil {
		s.Template = s.Template.WithFound(*s.changes)
	}
	s.Undisturbed = slices.DeleteFunc(s.Undisturbed, func(t *probes.Trial) bool { return len(t.Programs[0].Lives) > 1 })
	return s.learnRerun(ctx)
}

// Up returns how a program is once it is up, if it had to be watched for that.
func (s *Session) Up(program string) wire.Up { return s.ups[program] }

// Own lists the programs that are stopped, and that are the user's own: those that are built, or run from the
// user's files. If none is, it lists them all.
func (s *Session) Own() []string {
	own := slices.DeleteFunc(s.Model.Outline.Stopped(), func(name string) bool {
		p := s.source.topology.Program(name)
		return p != nil && p.Build == nil && p.Dir == "" && !slices.ContainsFunc(p.Mounts, runsFromHost(p))
	})
	if len(own) == 0 {
		return s.Model.Outline.Stopped()
	}
	return own
}

// runsFromHost tells a mount of the user's files that a program's command, or its working folder, lies in.
func runsFromHost(p *topology.Program) func(wire.VolumeMount) bool {
	return func(m wire.VolumeMount) bool {
		liesIn := func(path string) bool { return paths.Within(path, m.Path) }
		return m.Host != "" && (liesIn(p.Cwd) || slices.ContainsFunc(slices.Concat(p.Entrypoint, p.Command), liesIn))
	}
}

// IsAwaited reports whether another program starts only after this one.
func (s *Session) IsAwaited(program string) bool {
	for _, p := range s.source.topology.Programs {
		if slices.Contains(p.AwaitedAtStart(), program) {
			return true
		}
	}
	return false
}

var anyURL = regexp.MustCompile(`(https?://|\b(localhost|127\.0\.0\.1)[:/])[^\s'"|;)]*`)

// Ports launches the programs, and finds out where they listen and what each port speaks.
func (s *Session) Ports(ctx context.Context) ([]wire.Port, error) {
	checks := slices.Clone(cmp.Or(s.images.target, &engine.Image{}).HealthCheck)
	for _, p := range s.source.topology.Programs {
		for _, probe := range p.Probes {
			checks = append(append(checks, probe.URL), probe.Command...)
		}
	}
	inquiry := wire.Inquiry{Ports: true, AreUp: s.ups != nil || !s.Model.Outline.IsLone()}
	for _, found := range anyURL.FindAllString(strings.Join(checks, " "), -1) {
		_, rest, _ := strings.Cut(strings.Replace(found, "://", "", 1), "/")
		if address, err := url.Parse("/" + rest); err == nil && rest != "" {
			inquiry.HealthPaths = append(inquiry.HealthPaths, address.RequestURI())
		}
	}
	answers, err := s.Inquire(ctx, inquiry)
	return answers.Ports, s.Explain(err)
}

// Workload returns that of the side's manifest, or else the zero Workload.
func (s *Session) Workload() topology.Workload {
	if whole := s.source.topology; whole.Origin == topology.Kubernetes {
		return whole.Workloads[0]
	}
	return topology.Workload{}
}
