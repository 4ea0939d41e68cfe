package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/environ"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/internal/compose"
	"github.com/racewindow/racewindow/scenarios/internal/pod"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file puts a topology together: the file under from, as one side has it, and what the
// scenario adds.

func describesPrograms(data []byte) bool { return pod.Is(data) || compose.Is(data) }

// ReadTopology reads the programs under programs and from, as one side has them. A lone
// target is not among them, nor the replicas of a rollout; see [Scenario.Roll].
func (s *Scenario) ReadTopology(ctx context.Context, onSide topology.Locator) (*topology.Topology, error) {
	return s.readCopy(ctx, onSide, pod.Copy{})
}

func (s *Scenario) readCopy(ctx context.Context, onSide topology.Locator, which pod.Copy) (*topology.Topology, error) {
	whole, err := s.readFrom(ctx, onSide, which)
	if err != nil || !s.HasPrograms() {
		return whole, err
	}
	for _, given := range s.Programs {
		if whole.Program(given.Name) == nil && len(given.Command) == 0 && !given.hasImage() {
			return nil, s.ErrorAt(given.key(), oneOf("program", given.Name, whole.Names()...).Error())
		}
		if whole.Program(given.Name) == nil {
			whole.Programs = append(whole.Programs, topology.Program{Name: given.Name})
		}
		if err := s.add(whole, given, onSide); err != nil {
			return nil, err
		}
	}
	s.startSidecarsFirst(whole)
	c := &checker{Scenario: s}
	c.refuse(len(whole.Programs) > maxPrograms, "from", fmt.Sprintf("may have at most %d programs", maxPrograms))
	c.names(whole)
	c.whose(whole)
	stopped := slices.DeleteFunc(whole.Names(), func(name string) bool { return whole.Program(name).Finishes })
	c.refuse(s.Reload != nil && s.focus() == "" && len(stopped) > 1, "reload",
		"name the program to reload with --program, or stop.aim: "+strings.Join(stopped, ", "))
	return whole, c.err
}

func (s *Scenario) readFrom(ctx context.Context, onSide topology.Locator, which pod.Copy) (*topology.Topology, error) {
	if s.From == "" {
		return &topology.Topology{Origin: topology.Scenario}, nil
	}
	file := onSide(s.From)
	data, err := yamlfile.Any.Read(file, filepath.Base(file))
	switch {
	case os.IsNotExist(err) && file != s.From:
		return nil, s.ErrorAt("from", "this version has no "+filepath.Base(file))
	case err != nil:
		return nil, s.ErrorAt("from", err.Error())
	}
	switch isPod := pod.Is(data); {
	case isPod && len(s.Profiles) > 0:
		return nil, s.ErrorAt("profiles", "are for a Compose file, and this is a manifest")
	case isPod:
		return pod.ReadCopy(file, s.ChosenWorkload(), which)
	case !compose.Is(data):
		return nil, s.ErrorAt("from", filepath.Base(file)+" is neither a Compose file, with services, "+
			"nor a Kubernetes manifest, with apiVersion and kind")
	case s.Workload != "":
		return nil, s.ErrorAt("workload", "is for a manifest, and this is a Compose file")
	}
	return compose.Read(ctx, file, s.Profiles)
}

// add lays what the scenario says of a program over what the topology has.
func (s *Scenario) add(whole *topology.Topology, given Program, onSide topology.Locator) error {
	p := whole.Program(given.Name)
	p.Dir = given.Dir
	if len(given.Command) > 0 {
		p.Entrypoint = given.Command
		p.Command = nil
	}
	if len(given.Command) > 0 && p.Place.File == "" {
		p.Dir = cmp.Or(given.Dir, s.Target.Dir)
	}
	if given.hasImage() {
		p.Image = given.Image
		p.Build = given.build(p.Dir, onSide)
	}
	if given.Host && !p.OnHost() {
		if len(p.Entrypoint)+len(p.Command) == 0 {
			return s.ErrorAt(given.key()+".host", "needs a command, since that of the image is not known")
		}
		standIn(whole, p)
	}
	env, err := environ.FillAll(given.key()+".env", given.Env, os.LookupEnv, s.ErrorAt)
	p.Env = environ.Merge(p.Env, env)
	p.Cwd = cmp.Or(given.Cwd, p.Cwd)
	p.User = cmp.Or(given.User, p.User)
	p.TTY = p.TTY || given.TTY
	p.Make = given.Build
	p.Setup = given.Setup
	p.Needs = slices.Concat(p.Needs, given.Needs)
	p.Sidecar = p.Sidecar || given.Sidecar
	if given.Finishes != nil {
		p.Finishes = *given.Finishes
	}
	if given.Ready != nil {
		p.MayFinish = false
	}
	if script := given.Stop.PreStop; script != "" {
		p.PreStop = []wire.Handler{{Command: []string{"sh", "-c", script}}}
	}
	for _, mount := range given.Mounts {
		host, inside, _ := strings.Cut(mount, ":")
		p.Mounts = append(p.Mounts, wire.VolumeMount{Path: cmp.Or(inside, host), Host: host, ReadOnly: true})
	}
	return err
}

func standIn(whole *topology.Topology, p *topology.Program) {
	p.StandIn = true
	p.Image = ""
	p.Build = nil
	p.User = ""
	p.Groups = nil
	whole.Gaps = append(whole.Gaps, topology.Gap{
		Code:    topology.StandIn,
		Message: p.Name + " ran on this machine's programs, and not on its image or as its user",
	})
}

// build takes its folder for the context if the Dockerfile lies in that, as a target's is.
func (p Program) build(dir string, onSide topology.Locator) *topology.Build {
	if p.Dockerfile == "" {
		return nil
	}
	if !paths.Within(p.Dockerfile, dir) {
		dir = filepath.Dir(p.Dockerfile)
	}
	return &topology.Build{Context: onSide(dir), Dockerfile: onSide(p.Dockerfile)}
}

// startSidecarsFirst has those that the scenario declares start in their order, before the ordinary
// programs, as Kubernetes has it. What the scenario says of their needs comes first.
func (s *Scenario) startSidecarsFirst(whole *topology.Topology) {
	if whole.Origin == topology.Kubernetes || !needsAreKnown(whole) {
		return
	}
	for i, sidecar := range whole.Programs {
		for j := range whole.Programs {
			later := &whole.Programs[j]
			if !sidecar.Sidecar || later.Sidecar && j <= i {
				continue
			}
			later.StartsAfter = append(later.StartsAfter, sidecar.Name)
			if whole.Cycle() != nil {
				later.StartsAfter = later.StartsAfter[:len(later.StartsAfter)-1]
			}
		}
	}
}

func needsAreKnown(whole *topology.Topology) bool {
	return !slices.ContainsFunc(whole.Programs, func(p topology.Program) bool {
		return slices.ContainsFunc(p.Needs, func(name string) bool { return whole.Program(name) == nil })
	})
}

// whose refuses evidence that is anyone's, where it could only be looked for in one place.
func (c *checker) whose(whole *topology.Topology) {
	hasImages := slices.ContainsFunc(whole.Programs, topology.Program.HasOwnRoot)
	for _, e := range c.owned() {
		spec := e.Spec()
		outside := path.IsAbs(spec.Path) && !paths.Within(spec.Path, c.Target.Dir)
		c.refuse(e.Of == "" && hasImages && outside, e.Key, "each image has its own "+spec.Path+"; say whose, as in of: "+whole.Programs[0].Name)
		c.refuse(e.Of == "" && spec.Traits().Polled, e.Key, "say whose port that is, as in of: "+whole.Programs[0].Name)
	}
}
