package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/hostfs"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// fallbackImage stands in for the host's programs where the engine cannot see them.
const fallbackImage = "debian:stable-slim"

// errHostUnseen is the case with an engine that is rootless, remote or in a virtual machine.
var errHostUnseen = errors.New("the engine cannot see this machine's programs")

// workspace decides what one side's probe has of this machine.
type workspace struct {
	run        *run
	source     *source
	images     *images
	layout     layout.Layout
	hostUnseen bool // see [Session]
}

// mount has open bind what the engine can see of this machine, and copy in the rest.
func (w *workspace) mount(ctx context.Context, open func(bound, copied []wire.Mount) error) error {
	own, err := w.ownMounts()
	if err != nil {
		return err
	}
	if w.run.sameKernel() {
		system, others := []wire.Mount(nil), own
		if w.images.target == nil || w.hostRootFSKey() != "" {
			installations, err := w.installations(own)
			if err != nil {
				return err
			}
			system = w.whereHostIs(hostfs.System())
			others = slices.Concat(own, w.whereHostIs(installations))
		}
		err = open(slices.Concat(system, others), nil)
		if errors.Is(err, engine.ErrNotShared) && len(others) > 0 && len(system) > 0 {
			err = open(system, others)
		}
		if !errors.Is(err, engine.ErrNotShared) {
			return err
		}
	}
	if w.images.target == nil && w.run.prefersLocal {
		return unusable{errHostUnseen}
	}
	if key := w.hostRootFSKey(); key != "" {
		return &wire.Refusal{Key: key, Message: errHostUnseen.Error() + "; name an image instead"}
	}
	w.hostUnseen = true
	if w.images.target == nil && w.usesHostPrograms() {
		w.run.Warn("The engine cannot see this machine's programs, so the target runs in " +
			fallbackImage + "; set target.image to choose.")
		if err := w.images.findTarget(ctx, fallbackImage); err != nil {
			return unusable{err}
		}
	}
	return open(nil, own)
}

// whereHostIs gives mounts of the host's programs to each root that has no image.
func (w *workspace) whereHostIs(mounts []wire.Mount) (placed []wire.Mount) {
	roots := []string{""}
	if w.images.target != nil {
		roots = []string{compile.HostRootFS}
	}
	for _, rootfs := range w.layout.Roots {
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

func (w *workspace) ownMounts() (mounts []wire.Mount, err error) {
	for i, spec := range w.run.Scenario.Target.Mounts {
		m, err := hostfs.Parse(spec)
		if err == nil && m.Path == w.source.dir {
			err = errors.New("is target.dir, which the trial has already")
		}
		if err != nil {
			return nil, &wire.Refusal{Key: fmt.Sprintf("target.mounts.%d", i), Message: err.Error()}
		}
		mounts = append(mounts, m)
	}
	return slices.Concat(mounts, w.source.lent), nil
}

// usesHostPrograms is for a side that has no image of a target. It is false for a topology that
// runs nothing outside its programs' images.
func (w *workspace) usesHostPrograms() bool {
	onHost := slices.ContainsFunc(w.source.topology.Programs, topology.Program.OnHost)
	return !w.run.Static && (onHost || len(w.commands()) > 0)
}

// commands returns those that may be the host's, and of each script its words.
func (w *workspace) commands() [][]string {
	scenario := w.run.Scenario
	commands := [][]string{scenario.Target.Command}
	for _, client := range w.run.inputs.Clients {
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
	commands = append(commands, commandsOnHost(w.source.topology)...)
	return slices.DeleteFunc(commands, func(command []string) bool { return len(command) == 0 })
}

func (w *workspace) installations(own []wire.Mount) (mounts []wire.Mount, err error) {
	for _, command := range w.commands() {
		for _, folder := range hostfs.Installations(command[0], environ.Get(w.run.environment(nil), "PATH"), w.source.dir) {
			holdsIt := func(m wire.Mount) bool { return paths.Within(folder, m.Path) && m.RootFS == "" }
			if folder == w.source.dir || slices.ContainsFunc(slices.Concat(own, mounts), holdsIt) {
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

func (w *workspace) describe(bound, copied []wire.Mount) wire.Workspace {
	workspace := wire.Workspace{Image: w.images.target != nil, Dir: w.source.dir, Mounts: slices.Clone(bound), Limits: callerLimits()}
	for _, m := range copied {
		workspace.Mounts = append(workspace.Mounts, wire.Mount{Path: m.Path, RootFS: m.RootFS})
	}
	workspace.Roots = slices.Concat(w.layout.Roots, w.helperRoots())
	workspace.NoIOUring = w.hasDockersSeccomp()
	workspace.Hosts = w.layout.Hosts
	workspace.Secrets = w.run.Secrets.Set()
	workspace.Volumes = w.source.topology.Volumes
	return workspace
}

// helperRoots leaves out that of the host's files where those are the target's anyway.
func (w *workspace) helperRoots() (roots []wire.RootFS) {
	for _, asked := range w.run.written.Roots {
		image := w.images.others[asked.Name]
		if image == nil && w.images.target == nil {
			continue
		}
		shell := wire.Shell{Env: w.run.environment(image)}
		image = cmp.Or(image, &engine.Image{})
		shell.Cwd = cmp.Or(w.source.dir, image.Workdir, "/")
		roots = append(roots, wire.RootFS{Name: asked.Name, Image: layout.Word(image.ID), Dir: true, ForHelpers: true, Shell: shell})
	}
	return roots
}

// hostRootFSKey returns the key of a helper that asks for the host's files beside a target's image.
func (w *workspace) hostRootFSKey() string {
	i := slices.IndexFunc(w.run.written.Roots, func(r compile.HelperRootFS) bool { return r.Name == compile.HostRootFS })
	if i < 0 || !w.source.hasImage() {
		return ""
	}
	return strings.TrimSuffix(w.run.written.Roots[i].Key, "image") + "host"
}

// filesToSend leaves out all but what is mounted, if nothing else could look at it. The folder of
// a Compose file can be very large.
func (w *workspace) filesToSend() (files.Tree, error) {
	if len(w.source.topology.Programs) == 0 || w.looksAtFiles() {
		return w.source.tree, nil
	}
	var mounted []string
	for _, p := range w.source.topology.Programs {
		for _, m := range p.Mounts {
			if m.Host == "." {
				return w.source.tree, nil
			}
			mounted = append(mounted, m.Host)
		}
	}
	slices.Sort(mounted)
	mounted = slices.Compact(mounted)
	outermost := slices.DeleteFunc(slices.Clone(mounted), func(name string) bool {
		return name == "" || slices.ContainsFunc(mounted, func(other string) bool { return other != name && paths.Within(name, other) })
	})
	empty, err := w.source.scratchPath("empty")
	if err == nil {
		err = os.MkdirAll(empty, 0o755)
	}
	return files.Tree{Root: empty, Shared: outermost, SharedRoot: w.source.tree.Root, Skipped: w.source.noteSkipped}, err
}

func (w *workspace) looksAtFiles() bool {
	base := w.run.written.Template.Base
	return base.Setup+base.Check != "" || len(base.Leftovers)+len(w.source.tree.Shared) > 0 ||
		base.Work != nil || base.Files != nil || w.run.written.Model.ChecksReplaced || base.RunsHelpers() ||
		slices.ContainsFunc(base.Watches, func(watch wire.Watch) bool { return watch.Evidence.Path != "" }) ||
		slices.ContainsFunc(w.source.topology.Programs, func(p topology.Program) bool { return p.Dir != "" })
}
