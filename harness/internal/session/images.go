package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// images are those of one side.
type images struct {
	run    *run
	source *source
	target *engine.Image            // nil if a trial's own root has the host's programs
	others map[string]*engine.Image // of its programs and helpers, by their roots
}

// build does all that needs no probe: it finds or builds the images, and runs the scripts that
// build on the host.
func (im *images) build(ctx context.Context) error {
	switch {
	case im.source.dockerfile != "":
		if err := im.buildTarget(ctx); err != nil {
			return im.source.errorAt("target.dockerfile", err.Error())
		}
	case im.source.imageName != "":
		if err := im.findTarget(ctx, im.source.imageName); err != nil {
			return err
		}
	}
	if err := im.source.addNext(ctx); err != nil {
		return err
	}
	for _, script := range im.source.buildScripts(nil) {
		if script.inImage {
			continue
		}
		im.run.Log("building " + script.whom)
		if err := im.source.buildOnHost(ctx, script.Build); err != nil {
			return im.source.errorAt(script.Key, err.Error())
		}
	}
	return im.findOthers(ctx)
}

func (im *images) findTarget(ctx context.Context, name string) (err error) {
	if im.target, err = im.pull(ctx, name); err != nil {
		return im.run.Scenario.ErrorAt("target.image", err.Error())
	}
	return nil
}

func (im *images) buildTarget(ctx context.Context) (err error) {
	if _, err := os.Stat(im.source.dockerfile); err != nil {
		return err
	}
	recipe := engine.Recipe{Folder: filepath.Dir(im.source.dockerfile), Dockerfile: filepath.Base(im.source.dockerfile)}
	if paths.Within(im.source.dockerfile, im.source.tree.Root) {
		if recipe, err = im.source.copyContext(ctx, "context", im.source.tree, im.source.dockerfile, ""); err != nil {
			return err
		}
	}
	im.target, err = im.buildImage(ctx, im.source.title(), recipe, im.run.Scenario.Target.Dockerfile+im.source.Name)
	if err != nil && im.run.Scenario.Target.Dir == "" {
		return fmt.Errorf("%w\nThe build's context was the Dockerfile's folder; for one above that, set target.dir", err)
	}
	return err
}

func (im *images) findOthers(ctx context.Context) (err error) {
	for _, rootfs := range im.run.written.Roots {
		if rootfs.Image == "" {
			continue
		}
		if im.others[rootfs.Name], err = im.pull(ctx, rootfs.Image); err != nil {
			return im.source.errorAt(rootfs.Key, err.Error())
		}
	}
	built := map[string]*engine.Image{}
	for i := range im.source.topology.Programs {
		p := &im.source.topology.Programs[i]
		var image *engine.Image
		switch recipe := fmt.Sprint(p.Build); {
		case p.OnHost():
			if p.StandIn {
				p.Env = environ.Merge([]string{hostnameOf(p)}, p.Env)
			}
			p.Env = environ.Merge(im.run.environment(nil), p.Env)
			continue
		case p.Build != nil && built[recipe] != nil:
			image = built[recipe]
		case p.Build != nil:
			image, err = im.buildProgram(ctx, *p)
			built[recipe] = image
		default:
			image, err = im.pull(ctx, p.Image)
		}
		if err == nil {
			im.others[p.Name] = image
			err = fillFromImage(p, image, im.source.topology.Origin)
		}
		if err != nil {
			return im.source.errorAt("programs."+p.Name, err.Error())
		}
	}
	return nil
}

func (im *images) pull(ctx context.Context, name string) (*engine.Image, error) {
	image, err := im.run.engine.Image(ctx, name, func() { im.tellOfPull(name) })
	if err == nil {
		im.meet(image, "The image "+name)
	}
	return image, err
}

func (im *images) tellOfPull(name string) { im.run.Log("pulling " + name) }

// buildImage builds that of the target, or of a program.
func (im *images) buildImage(ctx context.Context, whom string, recipe engine.Recipe, key string) (*engine.Image, error) {
	im.run.Log("building the image of " + whom)
	recipe.Pulling = im.tellOfPull
	image, err := im.run.engine.Build(ctx, recipe, key)
	if err == nil {
		im.meet(image, "The image of "+whom)
	}
	return image, err
}

// meet takes note of what an image brings.
func (im *images) meet(image *engine.Image, title string) {
	im.run.Secrets.AddImage(image.Env, image.Command)
	if e := im.run.engine; e.Emulates(image) {
		im.run.Warn(fmt.Sprintf("%s is for %s, and the engine is %s, so its programs run only under an emulator. "+
			"Times, and the points of a sweep, are then the emulator's. Use an image for %[3]s.", title, image.Arch, e.Arch))
	}
}

func (im *images) buildProgram(ctx context.Context, p topology.Program) (*engine.Image, error) {
	tree := files.Tree{Root: p.Build.Context, Skipped: im.source.noteSkipped}
	if p.Build.Context == im.source.tree.Root {
		tree = im.source.tree
	}
	recipe, err := im.source.copyContext(ctx, "context-"+p.Name, tree, p.Build.Dockerfile, p.Build.Inline)
	if err != nil {
		return nil, err
	}
	recipe.Target = p.Build.Target
	recipe.Args = p.Build.Args
	return im.buildImage(ctx, p.Declared()+im.source.onSide(), recipe, im.source.home+p.Name+im.source.Name)
}

// hostnameOf returns the variable that every container gets.
func hostnameOf(p *topology.Program) string { return "HOSTNAME=" + cmp.Or(p.Hostname, p.Name) }

// fillFromImage gives a program what it leaves to its image, as Docker does.
func fillFromImage(p *topology.Program, image *engine.Image, origin topology.Origin) error {
	p.ImageID, p.ImageVolumes = image.ID, image.Volumes
	if len(p.Entrypoint)+len(p.Command) == 0 {
		p.Command = image.Command[image.Entrypoint:]
	}
	if p.Entrypoint == nil {
		p.Entrypoint = image.Command[:image.Entrypoint]
	}
	if len(p.Entrypoint)+len(p.Command) == 0 {
		return errors.New("needs a command, as its image has no ENTRYPOINT or CMD")
	}
	p.Env = environ.Merge([]string{"PATH=" + defaultPath, hostnameOf(p)}, image.Env, p.Env)
	if p.Dir == "" {
		p.Cwd = paths.From(cmp.Or(image.Workdir, "/"), p.Cwd)
	}
	if p.User == "" || strings.HasPrefix(p.User, ":") {
		user, group, _ := strings.Cut(cmp.Or(image.User, "0"), ":")
		p.User = strings.TrimSuffix(user+cmp.Or(p.User, ":"+group), ":")
	}
	user, _, _ := strings.Cut(p.User, ":")
	if id, _ := strconv.Atoi(user); p.NonRoot && id == 0 {
		return fmt.Errorf("has runAsNonRoot, and its user is %q, so the kubelet would not start it; give it a runAsUser above 0", user)
	}
	p.Signal = cmp.Or(p.Signal, image.StopSignal)
	if p.Probes == nil && len(image.HealthCheck) > 0 && origin == topology.Compose {
		p.Probes = []wire.Handler{{Command: image.HealthCheck}}
	}
	return nil
}
