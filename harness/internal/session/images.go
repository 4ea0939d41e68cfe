package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/layout"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file finds the images besides the target's: those of a stack's programs, and of helpers.

func (s *Session) findOtherImages(ctx context.Context) (err error) {
	s.images = map[string]*engine.Image{}
	for _, rootfs := range s.group.written.Roots {
		if rootfs.Image == "" {
			continue
		}
		if s.images[rootfs.Name], err = s.pull(ctx, rootfs.Image); err != nil {
			return s.errorAt(rootfs.Key, err.Error())
		}
	}
	built := map[string]*engine.Image{}
	for i := range s.topology.Programs {
		p := &s.topology.Programs[i]
		image := &engine.Image{}
		switch recipe := fmt.Sprint(p.Build); {
		case p.Build != nil && built[recipe] != nil:
			image = built[recipe]
		case p.Build != nil:
			image, err = s.buildProgram(ctx, *p)
			built[recipe] = image
		case p.Image != "":
			image, err = s.pull(ctx, p.Image)
		}
		if err == nil {
			err = s.fillFromImage(p, image)
		}
		if err != nil {
			return s.errorAt("programs."+p.Name, secrets.New(s.secrets()).Text(err.Error()))
		}
	}
	return nil
}

func (s *Session) pull(ctx context.Context, name string) (*engine.Image, error) {
	image, err := s.group.engine.Image(ctx, name, func() { s.tellOfPull(name) })
	if err == nil {
		s.warnIfEmulated(image, "The image "+name)
	}
	return image, err
}

func (s *Session) tellOfPull(name string) { s.group.Log("pulling " + name) }

// buildImageOf builds that of the target, or of a program.
func (s *Session) buildImageOf(ctx context.Context, whom string, recipe engine.Recipe, key string) (*engine.Image, error) {
	s.group.Log("building the image of " + whom)
	recipe.Pulling = s.tellOfPull
	image, err := s.group.engine.Build(ctx, recipe, key)
	if err == nil {
		s.warnIfEmulated(image, "The image of "+whom)
	}
	return image, err
}

func (s *Session) warnIfEmulated(image *engine.Image, title string) {
	if e := s.group.engine; e.Emulates(image) {
		s.group.Warn(fmt.Sprintf("%s is for %s, and the engine is %s, so its programs run only under an emulator. "+
			"Times, and the points of a sweep, are then the emulator's. Use an image for %[3]s.", title, image.Arch, e.Arch))
	}
}

func (s *Session) buildProgram(ctx context.Context, p topology.Program) (*engine.Image, error) {
	tree := files.Tree{Root: p.Build.Context, Skipped: s.noteSkipped}
	if p.Build.Context == s.tree.Root {
		tree = s.tree
	}
	recipe, err := s.copyContext(ctx, "context-"+p.Name, tree, p.Build.Dockerfile, p.Build.Inline)
	if err != nil {
		return nil, err
	}
	recipe.Target = p.Build.Target
	recipe.Args = p.Build.Args
	return s.buildImageOf(ctx, p.Name+s.onSide(), recipe, s.home+p.Name+s.Name)
}

func (s *Session) onSide() string {
	if s.Name == "" {
		return ""
	}
	return " on the " + s.Name + " side"
}

// fillFromImage gives a program what it leaves to its image, as Docker does. That of a program on
// the host's files is the zero Image.
func (s *Session) fillFromImage(p *topology.Program, image *engine.Image) error {
	if p.OnHost() {
		p.Env = environ.Merge(s.environment(), p.Env)
		return nil
	}
	s.images[p.Name] = image
	p.ImageID = image.ID
	if p.Entrypoint == nil {
		p.Entrypoint = image.Command[:image.Entrypoint]
		if len(p.Command) == 0 {
			p.Command = image.Command[image.Entrypoint:]
		}
	}
	if len(p.Entrypoint)+len(p.Command) == 0 {
		return errors.New("needs a command, as its image has no ENTRYPOINT or CMD")
	}
	p.Env = environ.Merge([]string{"PATH=" + defaultPath, "HOSTNAME=" + cmp.Or(p.Hostname, p.Name)}, image.Env, p.Env)
	if p.Dir == "" {
		p.Cwd = paths.From(cmp.Or(image.Workdir, "/"), p.Cwd)
	}
	if p.User == "" || strings.HasPrefix(p.User, ":") {
		user, group, _ := strings.Cut(cmp.Or(image.User, "0"), ":")
		p.User = strings.TrimSuffix(user+cmp.Or(p.User, ":"+group), ":")
	}
	p.Signal = cmp.Or(p.Signal, image.StopSignal)
	if p.Probes == nil && len(image.HealthCheck) > 0 && s.topology.Origin == topology.Compose {
		p.Probes = []wire.Handler{{Command: image.HealthCheck}}
	}
	return nil
}

// helperRoots leaves out that of the host's files where those are the target's anyway.
func (s *Session) helperRoots() (roots []wire.RootFS) {
	for _, asked := range s.group.written.Roots {
		rootfs := wire.RootFS{Name: asked.Name, Dir: true, ForHelpers: true}
		switch image := s.images[asked.Name]; {
		case image != nil:
			rootfs.Image = layout.Word(image.ID)
			rootfs.Shell = wire.Shell{
				Cwd: cmp.Or(s.dir, image.Workdir, "/"),
				Env: environ.Merge([]string{"PATH=" + defaultPath}, image.Env, s.group.inputs.Env),
			}
		case s.image != nil:
			rootfs.Shell = wire.Shell{Cwd: cmp.Or(s.dir, "/"), Env: s.hostEnvironment()}
		default:
			continue
		}
		roots = append(roots, rootfs)
	}
	return roots
}

// hostRootFSKey returns the key of a helper that asks for the host's files beside a target's image.
func (s *Session) hostRootFSKey() string {
	i := slices.IndexFunc(s.group.written.Roots, func(r compile.HelperRootFS) bool { return r.Name == compile.HostRootFS })
	if i < 0 || s.imageName+s.dockerfile == "" {
		return ""
	}
	return strings.TrimSuffix(s.group.written.Roots[i].Key, "image") + "host"
}

// holdImages starts a container for each further image.
func (s *Session) holdImages(ctx context.Context, probe *engine.Probe, program []byte) error {
	const atOnce = 4
	var starting errgroup.Group
	starting.SetLimit(atOnce)
	held := map[string]bool{}
	for _, image := range s.images {
		if !held[image.ID] {
			held[image.ID] = true
			starting.Go(func() error { return probe.Hold(ctx, image.ID, layout.Word(image.ID), program) })
		}
	}
	return starting.Wait()
}
