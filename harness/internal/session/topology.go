package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/hostfs"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// This file reads a side's stack from that side's own files, and says which of this machine's
// files its programs get.

func (s *Session) readTopology(ctx context.Context) (err error) {
	if s.topology, err = s.group.Scenario.ReadTopology(ctx, s.locate); err != nil {
		return err
	}
	for i := range s.topology.Programs {
		p := &s.topology.Programs[i]
		if err := errors.Join(s.placeDir(p), s.placeMounts(p)); err != nil {
			return s.errorAt("programs."+p.Name, err.Error())
		}
	}
	return nil
}

// locate returns where the side has a path of the working tree.
func (s *Session) locate(path string) string {
	inner, _ := filepath.Rel(s.home, path) // both are absolute
	if onSide := filepath.Join(s.tree.Root, inner); filepath.IsLocal(inner) || paths.Within(onSide, s.export) {
		return onSide
	}
	return path
}

func (s *Session) placeDir(p *topology.Program) error {
	if p.Dir == "" {
		return nil
	}
	inner, _ := filepath.Rel(s.home, p.Dir)
	switch {
	case !filepath.IsLocal(inner):
		return fmt.Errorf("its folder %s lies outside target.dir", p.Dir)
	case !paths.IsFolder(s.locate(p.Dir)) && p.Make+s.group.Scenario.Target.Build == "":
		return fmt.Errorf("%s is not a folder that can be copied", s.locate(p.Dir))
	}
	p.Dir = filepath.Join(s.dir, inner)
	return nil
}

// placeMounts leaves a program the mounts that come from the trial's own copy of the side's files.
// All others are the workspace's, and read-only.
func (s *Session) placeMounts(p *topology.Program) error {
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

func (s *Session) lend(p *topology.Program, m wire.VolumeMount) error {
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

// filesToSend leaves out all but what is mounted, if nothing else could look at it. The folder of
// a Compose file can be very large.
func (s *Session) filesToSend() (files.Tree, error) {
	if len(s.topology.Programs) == 0 || s.looksAtFiles() {
		return s.tree, nil
	}
	var mounted []string
	for _, p := range s.topology.Programs {
		for _, m := range p.Mounts {
			if m.Host == "." {
				return s.tree, nil
			}
			mounted = append(mounted, m.Host)
		}
	}
	slices.Sort(mounted)
	mounted = slices.Compact(mounted)
	outermost := slices.DeleteFunc(slices.Clone(mounted), func(name string) bool {
		return name == "" || slices.ContainsFunc(mounted, func(other string) bool { return other != name && paths.Within(name, other) })
	})
	empty, err := s.scratchPath("empty")
	if err == nil {
		err = os.MkdirAll(empty, 0o755)
	}
	return files.Tree{Root: empty, Shared: outermost, SharedRoot: s.tree.Root, Skipped: s.noteSkipped}, err
}

func (s *Session) looksAtFiles() bool {
	base := s.group.written.Template.Base
	return base.Setup+base.Check != "" || len(base.Leftovers)+len(s.tree.Shared) > 0 ||
		base.Work != nil || base.Files != nil || s.group.written.Model.ChecksReplaced || base.RunsHelpers() ||
		slices.ContainsFunc(base.Watches, func(w wire.Watch) bool { return w.Evidence.Path != "" }) ||
		slices.ContainsFunc(s.topology.Programs, func(p topology.Program) bool { return p.Dir != "" })
}

// borrowSettings gives a version from git the files of variables that only the working tree has, as
// they are seldom committed.
func (s *Session) borrowSettings() error {
	folder := filepath.Dir(s.group.Scenario.From)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		ours := filepath.Join(folder, name)
		isSettings := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.")
		if !isSettings || entry.IsDir() || paths.Exists(s.locate(ours)) {
			continue
		}
		text, err := os.ReadFile(ours)
		if err == nil {
			err = os.WriteFile(s.locate(ours), text, 0o600)
		}
		if err != nil {
			return err
		}
		s.group.Warn(fmt.Sprintf("%s is not in %s, so that side has the working tree's.", name, s.Source))
	}
	return nil
}

// errorAt places a message about a program in the file that it came from, if it came from one.
func (s *Session) errorAt(key, message string) error {
	if name, isOfProgram := strings.CutPrefix(key, "programs."); isOfProgram {
		if p := s.topology.Program(name); p != nil && p.Place.File != "" {
			if len(s.topology.Gaps) > 0 {
				message += "\nA trial does not honour all that the file asks for; racewindow check lists what it does otherwise."
			}
			return fmt.Errorf("%v: %s: %s", p.Place, name, strings.TrimPrefix(message, name+" "))
		}
	}
	return s.group.Scenario.ErrorAt(key, message)
}

// needsDocker returns the key of something in the side that the local runtime cannot do.
func (s *Session) needsDocker() (key string) {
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

// ReadOutline reads the stack of a scenario from the working tree, and starts nothing. It returns
// nil for a lone target.
func ReadOutline(ctx context.Context, scenario *scenarios.Scenario) (*topology.Outline, error) {
	g := &Group{Config: Config{Scenario: scenario, Log: func(string) {}}, written: compile.Of(scenario)}
	if !scenario.HasPrograms() {
		return nil, nil
	}
	s := &Session{group: g}
	if err := cmp.Or(s.findSource(ctx), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return compile.With(scenario, s.topology).Model.Outline, nil
}
