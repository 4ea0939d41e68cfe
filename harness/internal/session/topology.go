package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/hostfs"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file reads a side's topology from that side's own files, and says which of this machine's
// files its programs get.

func (s *source) readTopology(ctx context.Context) (err error) {
	next, err := s.findNext(ctx)
	if err != nil {
		return err
	}
	if s.topology, err = s.run.Scenario.Roll(ctx, s.locate, next.locate); err != nil {
		return err
	}
	if err := s.bringNext(ctx, next); err != nil {
		return err
	}
	s.run.Secrets.AddPrograms(s.topology)
	for i := range s.topology.Programs {
		p := &s.topology.Programs[i]
		if err := errors.Join(s.placeDir(p), s.placeMounts(p)); err != nil {
			return s.errorAt("programs."+p.Name, err.Error())
		}
	}
	return s.checkVariables()
}

// locate returns where the side has a path of the working tree.
func (s *source) locate(path string) string {
	if s.from != "" && path == s.run.Scenario.From {
		return s.from
	}
	inner, _ := filepath.Rel(s.home, path) // both are absolute
	if onSide := filepath.Join(s.tree.Root, inner); filepath.IsLocal(inner) || paths.Within(onSide, s.export) {
		return onSide
	}
	return path
}

func (s *source) placeDir(p *topology.Program) error {
	if p.Dir == "" {
		return nil
	}
	inner, _ := filepath.Rel(s.home, p.Dir)
	switch {
	case !filepath.IsLocal(inner):
		return fmt.Errorf("its folder %s lies outside target.dir", p.Dir)
	case strings.HasPrefix(inner, nextFolder):
	case !paths.IsFolder(s.locate(p.Dir)) && p.Make+s.run.Scenario.Target.Build == "":
		return fmt.Errorf("%s is not a folder that can be copied", s.locate(p.Dir))
	}
	p.Dir = filepath.Join(s.dir, inner)
	return nil
}

// placeMounts leaves a program the mounts that come from the trial's own copy of the side's files.
// All others are the workspace's, and read-only.
func (s *source) placeMounts(p *topology.Program) error {
	root, err := filepath.EvalSymlinks(s.tree.Root)
	if err != nil {
		return err
	}
	mounts := p.Mounts
	p.Mounts = nil
	for _, m := range mounts {
		if m.Host == "" {
			p.Mounts = append(p.Mounts, m)
			continue
		}
		source, err := filepath.EvalSymlinks(m.Host)
		if err != nil {
			return err
		}
		if inner, _ := filepath.Rel(root, source); filepath.IsLocal(inner) && p.HasOwnRoot() {
			m.Host = inner
			p.Mounts = append(p.Mounts, m)
			continue
		}
		if err := s.lend(p, m); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) lend(p *topology.Program, m wire.VolumeMount) error {
	lent, err := hostfs.At(m.Host, m.Path)
	if err != nil {
		return err
	}
	if p.HasOwnRoot() {
		lent.RootFS = p.Name
	}
	if !slices.Contains(s.lent, lent) {
		s.lent = append(s.lent, lent)
	}
	if !m.ReadOnly {
		s.topology.Gaps = append(s.topology.Gaps, topology.Gap{Code: topology.NotHonoured, Message: fmt.Sprintf(
			"%s of %s is read-only, as it comes from outside the file's folder", m.Path, p.Name)})
	}
	return nil
}

// errorAt places a message about a program in the file that it came from, if it came from one.
func (s *source) errorAt(key, message string) error {
	if name, isOfProgram := strings.CutPrefix(key, "programs."); isOfProgram {
		if p := s.topology.Program(name); p != nil && p.Place.File != "" {
			if len(s.topology.Gaps) > 0 {
				message += "\nA trial does not honour all that the file asks for; racewindow check lists what it does otherwise."
			}
			return fmt.Errorf("%v: %s: %s", p.Place, p.Declared(), strings.TrimPrefix(message, name+" "))
		} else if p != nil {
			key = "programs." + p.Declared()
		}
	}
	return s.run.Scenario.ErrorAt(key, message)
}

// needsDocker returns the key of something in the side that the local runtime cannot do.
func (s *source) needsDocker() (key string) {
	if s.imageName != "" {
		return "target.image"
	}
	for _, p := range s.topology.Programs {
		if !p.OnHost() || p.User != "" {
			return "programs." + p.Name
		}
	}
	return ""
}

// ReadOutline reads the topology of a scenario from the working tree, and starts nothing. It returns
// nil for a lone target. It adds to the secrets.
func ReadOutline(ctx context.Context, scenario *scenarios.Scenario, secrets *mask.Secrets) (*topology.Outline, error) {
	if !scenario.HasPrograms() {
		return nil, nil
	}
	s := &source{Side: &store.Side{}, run: newRun(Config{Scenario: scenario, Secrets: secrets, Log: func(string) {}})}
	if err := cmp.Or(s.find(ctx), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return compile.With(scenario, s.topology).Model.Outline, nil
}

// Variables returns the names of the secrets that the side's Compose file was given.
func (s *Session) Variables() (names []string) {
	if s.source.topology.Origin == topology.Compose {
		for _, secret := range s.source.topology.Secrets.All {
			names = append(names, secret.Name)
		}
	}
	return names
}

// checkVariables refuses a file that now goes without a secret which it is known to need.
func (s *source) checkVariables() error {
	missing := slices.DeleteFunc(slices.Clone(s.run.Variables), func(name string) bool { return !slices.Contains(s.topology.Unset, name) })
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the case was saved with %s set, and no secret is stored; supply that in your environment, or in a .env beside %s",
		words.All(missing), filepath.Base(s.run.Scenario.From))
}
