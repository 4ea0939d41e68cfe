package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/hostfs"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/harness/internal/probebin"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// fallbackImage stands in for the host's programs where the engine cannot see them.
const fallbackImage = "debian:stable-slim"

// errHostUnseen is the case with an engine that is rootless, remote or in a virtual machine.
var errHostUnseen = errors.New("the engine cannot see this machine's programs")

// start starts the side's probe, gives it the files and rehearses a trial.
func (s *Session) start(ctx context.Context) error {
	g := s.group
	probe, err := probebin.Get(ctx, g.Arch(), func() { g.Log("compiling the probe for " + g.Arch() + "; this happens once") })
	if err != nil {
		return err
	}
	s.layout = layout.Of(s.topology, compile.With(g.Scenario, s.topology).Model.Outline.Stopper)
	if err := s.connectAnyhow(ctx, probe); err != nil {
		return s.explain(err, true)
	}
	if err := s.compile(); err != nil {
		return err
	}
	if build := g.Scenario.Target.Build; build != "" && s.imageName+s.dockerfile != "" {
		g.Log("building " + s.title())
		if err := s.probe.Build(ctx, s.Template.Build(build, s.dir)); err != nil {
			return s.explain(err, true)
		}
	}
	if err := s.buildProgramsInImages(ctx); err != nil {
		return s.explain(err, true)
	}
	if err := s.buildServices(ctx); err != nil {
		return s.explain(err, true)
	}
	if err := s.rehearse(ctx); err != nil {
		return s.explain(err, true)
	}
	if err := s.meetMethods(ctx); err != nil || !g.Undisturbed {
		return err
	}
	if err := s.leaveAlone(ctx); err != nil {
		return s.Explain(err)
	}
	return nil
}

func (s *Session) rehearse(ctx context.Context) error {
	rehearsal, err := s.probe.Rehearse(ctx, s.Template.Timed(probes.Params{}).Plan)
	if err != nil {
		return err
	}
	if rehearsal.NewFolders {
		s.group.holding.folders.Store(true)
	}
	if rehearsal.FixedFolders {
		s.group.Warn("target.dir is too large to be copied for each trial, so in the local runtime its folders cannot " +
			"be renamed (EXDEV), and mv copies them. If the target renames one, use --runtime docker.")
	}
	return nil
}

func (s *Session) buildServices(ctx context.Context) error {
	hasBuild := func(service wire.Service) bool { return service.Build != "" }
	if !slices.ContainsFunc(s.Template.Base.Services, hasBuild) {
		return nil
	}
	s.group.Log("building the services of " + s.title())
	return s.probe.Prepare(ctx, s.Template.Base)
}

// connectAnyhow mounts what the engine can see of this machine, and copies in the rest.
func (s *Session) connectAnyhow(ctx context.Context, probe []byte) error {
	g := s.group
	own, err := s.ownMounts()
	if err != nil {
		return err
	}
	if g.sameKernel() {
		system, others := []wire.Mount(nil), own
		if s.image == nil || s.hostRootFSKey() != "" {
			installations, err := s.installations(own)
			if err != nil {
				return err
			}
			system = s.whereHostIs(hostfs.System())
			others = slices.Concat(own, s.whereHostIs(installations))
		}
		err = s.connect(ctx, probe, slices.Concat(system, others), nil)
		if errors.Is(err, engine.ErrNotShared) && len(others) > 0 && len(system) > 0 {
			err = s.connect(ctx, probe, system, others)
		}
		if !errors.Is(err, engine.ErrNotShared) {
			return err
		}
	}
	if s.image == nil && g.prefersLocal {
		return unusable{errHostUnseen}
	}
	if key := s.hostRootFSKey(); key != "" {
		return &wire.Refusal{Key: key, Message: errHostUnseen.Error() + "; name an image instead"}
	}
	s.HostUnseen = true
	if s.image == nil && s.usesHostPrograms() {
		g.Warn("The engine cannot see this machine's programs, so the target runs in " +
			fallbackImage + "; set target.image to choose.")
		if err := s.findImage(ctx, fallbackImage); err != nil {
			return unusable{err}
		}
	}
	return s.connect(ctx, probe, nil, own)
}

// whereHostIs gives mounts of the host's programs to each root that has no image.
func (s *Session) whereHostIs(mounts []wire.Mount) (placed []wire.Mount) {
	roots := []string{""}
	if s.image != nil {
		roots = []string{compile.HostRootFS}
	}
	for _, rootfs := range s.layout.Roots {
		if rootfs.Image == "" {
			roots = append(roots, rootfs.Name)
		}
	}
	for _, rootfs := range roots {
		for _, m := range mounts {
			m.RootFS = rootfs
			placed = append(placed, m)
		}
	}
	return placed
}

func (s *Session) ownMounts() (mounts []wire.Mount, err error) {
	for i, spec := range s.group.Scenario.Target.Mounts {
		m, err := hostfs.Parse(spec)
		if err == nil && m.Path == s.dir {
			err = errors.New("is target.dir, which the trial has already")
		}
		if err != nil {
			return nil, &wire.Refusal{Key: fmt.Sprintf("target.mounts.%d", i), Message: err.Error()}
		}
		mounts = append(mounts, m)
	}
	return slices.Concat(mounts, s.lent), nil
}

// usesHostPrograms is for a side that has no image of a target. It is false for a stack that
// runs nothing outside its programs' images.
func (s *Session) usesHostPrograms() bool {
	onHost := slices.ContainsFunc(s.topology.Programs, topology.Program.OnHost)
	return !s.group.Static && (onHost || len(s.commands()) > 0)
}

// commands returns those that may be the host's, and of each script its words.
func (s *Session) commands() [][]string {
	scenario := s.group.Scenario
	commands := [][]string{scenario.Target.Command}
	for _, client := range s.group.inputs.Clients {
		commands = append(commands, client.Command)
	}
	for _, script := range []string{scenario.Target.Setup, scenario.Stop.Command, scenario.Stop.PreStop} {
		commands = append(commands, strings.Fields(script))
	}
	for _, script := range judgingScripts(scenario) {
		commands = append(commands, strings.Fields(script))
	}
	for _, service := range scenario.Services {
		commands = append(commands, service.Command, strings.Fields(service.Build))
	}
	commands = append(commands, commandsOnHost(s.topology)...)
	return slices.DeleteFunc(commands, func(command []string) bool { return len(command) == 0 })
}

func (s *Session) installations(own []wire.Mount) (mounts []wire.Mount, err error) {
	for _, command := range s.commands() {
		for _, folder := range hostfs.Installations(command[0], environ.Get(s.hostEnvironment(), "PATH"), s.dir) {
			holdsIt := func(m wire.Mount) bool { return paths.Within(folder, m.Path) && m.RootFS == "" }
			if folder == s.dir || slices.ContainsFunc(slices.Concat(own, mounts), holdsIt) {
				continue
			}
			m, err := hostfs.Parse(folder)
			if err != nil {
				return nil, &wire.Refusal{Key: "target.command", Message: fmt.Sprintf("the installation of %s cannot be mounted: %v", command[0], err)}
			}
			mounts = append(mounts, m)
		}
	}
	return mounts, nil
}

func commandsOnHost(whole *topology.Topology) (commands [][]string) {
	for _, p := range whole.Programs {
		if !p.OnHost() {
			continue
		}
		if command := slices.Concat(p.Entrypoint, p.Command); !strings.HasPrefix(command[0], ".") { // else it is in its own folder
			commands = append(commands, command)
		}
		commands = append(commands, strings.Fields(p.Setup))
	}
	return commands
}

// connect starts a probe that has the bound mounts from the host, and the copied ones from us.
func (s *Session) connect(ctx context.Context, probe []byte, bound, copied []wire.Mount) (err error) {
	if err := s.stop(); err != nil {
		return err
	}
	workspace := wire.Workspace{Image: s.image != nil, Dir: s.dir, Mounts: slices.Clone(bound), Limits: callerLimits()}
	for _, m := range copied {
		workspace.Mounts = append(workspace.Mounts, wire.Mount{Path: m.Path, RootFS: m.RootFS})
	}
	workspace.Roots = slices.Concat(s.layout.Roots, s.helperRoots())
	workspace.Hosts = s.layout.Hosts
	workspace.Volumes = s.topology.Volumes
	if s.group.Runtime == Docker {
		err = s.startContainer(ctx, probe, &workspace)
	} else if started, startErr := local.Start(probe); startErr != nil {
		err = startErr
	} else {
		s.link = started
	}
	if err != nil {
		return err
	}
	s.probe = wire.NewConn(s.link, s.link)
	host, err := s.probe.Open(ctx, workspace)
	if err != nil {
		return err
	}
	s.group.mu.Lock()
	s.group.Kernel = host.Kernel
	s.group.mu.Unlock()
	// An engine can have a path of the same name that is not ours, as from inside a container.
	for i, m := range bound {
		if info, err := os.Stat(m.Source); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino != host.Inodes[i] {
				return engine.ErrNotShared
			}
		}
	}
	for _, m := range copied {
		if err := s.upload(ctx, m.Key(), files.Tree{Root: m.Source, Whole: true, Skipped: s.noteSkipped}); err != nil {
			return err
		}
	}
	if s.dir == "" {
		return nil
	}
	tree, err := s.filesToSend()
	if err != nil {
		return err
	}
	return s.upload(ctx, s.dir, tree)
}

func (s *Session) upload(ctx context.Context, path string, tree files.Tree) error {
	err := s.probe.Upload(ctx, path, func(w io.Writer) error { return tree.Archive(ctx, w) })
	if err != nil && ctx.Err() == nil {
		return &wire.Refusal{Key: "target.dir", Message: s.explain(err, false).Error()}
	}
	return err
}

func (s *Session) startContainer(ctx context.Context, probe []byte, workspace *wire.Workspace) (err error) {
	g := s.group
	target := s.group.Scenario.Target
	image := s.image
	if image != nil {
		workspace.User = cmp.Or(target.User, image.User, "0")
	} else {
		if image, err = g.engine.Empty(ctx); err != nil {
			return err
		}
		if workspace.User = target.User; target.User == "" {
			workspace.User = strconv.Itoa(os.Getuid()) + ":" + strconv.Itoa(os.Getgid())
			workspace.Groups, _ = os.Getgroups() // they only let it read more
		}
	}
	spec := engine.Spec{Image: image.ID, Probe: probe, Binds: map[int]string{}, Network: target.Network || s.buildsInImage()}
	for i, m := range workspace.Mounts {
		if m.Source != "" {
			spec.Binds[i] = m.Source
			workspace.Mounts[i].Source = engine.BindPath(i)
		}
	}
	started, err := g.engine.Start(ctx, spec)
	if err != nil {
		return err
	}
	s.link = started
	return s.holdImages(ctx, started, probe)
}

func (s *Session) buildsInImage() bool {
	return s.group.Scenario.Target.Build != "" && s.image != nil ||
		slices.ContainsFunc(s.topology.Programs, func(p topology.Program) bool { return p.Make != "" && !p.OnHost() })
}
