package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/harness/internal/probebin"
	"github.com/racewindow/racewindow/harness/internal/sources"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/judge"
	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// Session is one side, ready for trials. Once it is, it is safe for concurrent use until it
// is stopped.
type Session struct {
	store.Side
	// Resolved is the source, in a form that means the same later and from any folder.
	Resolved string
	Scenario *scenarios.Scenario // with its defaults
	Template plan.Template       // for this side's files and image
	Sampling plan.Sampling
	Model    judge.Model
	// Undisturbed is the trials in which it was left alone, before any other.
	Undisturbed []*probes.Trial
	// Watched is the launch that showed when its programs are up, if one had to.
	Watched *probes.Trial
	// HostUnseen is set if the engine does not see this machine's files, so that they are copied in.
	HostUnseen bool

	runner
	run        *run
	source     *source
	images     *images
	workspace  *workspace
	connection *connection
	schemas    map[string][]byte // of its gRPC clients
	seeded     bool              // some ids are kept before the launch
	documents  []wire.Document   // in its folder

	// What leaving it alone has shown.
	wasLeftAlone bool
	ups          plan.Ups
	changes      *wire.Changes
}

func newSession(r *run, side store.Side) *Session {
	s := &Session{Side: side, run: r, schemas: r.inputs.Schemas}
	s.source = &source{Side: &s.Side, run: r, topology: &topology.Topology{}}
	s.images = &images{run: r, source: s.source, others: map[string]*engine.Image{}}
	s.workspace = &workspace{run: r, source: s.source, images: s.images}
	s.connection = &connection{run: r, source: s.source, images: s.images, workspace: s.workspace}
	s.runner = runner{source: s.source, model: &s.Model, interception: &r.interception}
	return s
}

// start starts the side's probe, gives it the files and rehearses a trial.
func (s *Session) start(ctx context.Context) error {
	r := s.run
	probe, err := probebin.Get(ctx, r.Arch(), func() { r.Log("compiling the probe for " + r.Arch() + "; this happens once") })
	if err != nil {
		return err
	}
	s.workspace.layout = layout.Of(s.source.topology, compile.With(r.Scenario, s.source.topology).Model.Outline.Stopper)
	open := func(bound, copied []wire.Mount) error { return s.connection.open(ctx, probe, bound, copied) }
	if err := s.workspace.mount(ctx, open); err != nil {
		return s.connection.explain(err, true)
	}
	s.probe, s.HostUnseen = s.connection.probe, s.workspace.hostUnseen
	if err := s.compile(); err != nil {
		return err
	}
	if err := s.buildInProbe(ctx); err != nil {
		return s.connection.explain(err, true)
	}
	if err := s.rehearse(ctx); err != nil {
		return s.connection.explain(err, true)
	}
	if err := s.meetMethods(ctx); err != nil || !r.Undisturbed {
		return err
	}
	return s.Explain(s.leaveAlone(ctx))
}

// buildInProbe runs the scripts that build in images, and those of the services.
func (s *Session) buildInProbe(ctx context.Context) error {
	for _, script := range s.source.buildScripts(s.run.environment(s.images.target)) {
		if !script.inImage {
			continue
		}
		s.run.Log("building " + script.whom)
		if err := s.connection.probe.Build(ctx, script.Build); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(s.Template.Base.Services, func(service wire.Service) bool { return service.Build != "" }) {
		return nil
	}
	s.run.Log("building the services of " + s.source.title())
	return s.connection.probe.Prepare(ctx, s.Template.Base)
}

func (s *Session) rehearse(ctx context.Context) error {
	rehearsal, err := s.connection.probe.Rehearse(ctx, s.Template.Seeded(true).Timed(probes.Params{}).Plan)
	if err != nil {
		return err
	}
	s.seeded = rehearsal.Seeded // else no trial need look
	s.documents = rehearsal.Documents
	s.applyRehearsal()
	if rehearsal.NewFolders {
		s.interception.folders.Store(true)
	}
	if rehearsal.FixedFolders {
		s.run.Warn("target.dir is too large to be copied for each trial, so in the local runtime its folders cannot " +
			"be renamed (EXDEV), and mv copies them. If the target renames one, use --runtime docker.")
	}
	return nil
}

// compile fills in what the scenario leaves to this side's image and files.
func (s *Session) compile() error {
	image := cmp.Or(s.images.target, &engine.Image{})
	s.ImageID = image.ID
	s.StopSignal = image.StopSignal
	defaults := scenarios.Defaults{Sweep: s.run.Sweep, ImageSignal: image.StopSignal, RunTime: s.RunTime}
	s.Scenario = s.run.Scenario.WithDefaults(defaults)

	scenario := compile.With(s.Scenario, s.source.topology)
	s.Sampling = scenario.Sampling
	s.Model = scenario.Model
	machine := plan.Machine{
		Shell:       wire.Shell{Cwd: s.source.dir, Env: s.run.environment(s.images.target)},
		Programs:    s.workspace.layout.Programs,
		Clients:     s.run.inputs.Clients,
		ServiceEnvs: s.run.inputs.ServiceEnvs,
	}
	if s.Model.Outline.IsLone() {
		target := layout.Lone(s.Scenario.Target, machine.Shell, image.Command, image.Workdir)
		if len(target.Command) == 0 {
			return s.Scenario.ErrorAt("target", "needs a command, as its image has no ENTRYPOINT or CMD")
		}
		machine.Programs, machine.Shell = []wire.Program{target}, target.Shell
	}
	s.Template = scenario.Template.On(machine).WithSchemas(s.schemas).Finishing(s.RunTime)
	if s.run.GiveUpAfter > 0 {
		s.Template = s.Template.GivingUpAfter(s.run.GiveUpAfter)
	}
	s.applyRehearsal()
	return nil
}

func (s *Session) applyRehearsal() {
	s.Template = s.Template.Seeded(s.seeded)
	if s.Model.ChecksDocuments {
		s.Template.Base.Documents = s.documents
	}
}

// Made returns the trials that were made to get it ready.
func (s *Session) Made() []*probes.Trial {
	if s.Watched == nil {
		return s.Undisturbed
	}
	return append([]*probes.Trial{s.Watched}, s.Undisturbed...)
}

// Explain gives an error of Run its place in the scenario, or the probe's last
// words. No trial may be running.
func (s *Session) Explain(err error) error { return s.connection.explain(err, false) }

// Finder finds the source files that the side's programs name.
func (s *Session) Finder(roots []string) sources.Finder { return s.source.finder(roots) }
