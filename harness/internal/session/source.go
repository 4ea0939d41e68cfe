package session

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/gitref"
	"github.com/racewindow/racewindow/harness/internal/sources"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

var lockfiles = strings.Fields(`package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml
	bun.lock go.sum Cargo.lock poetry.lock uv.lock Pipfile.lock pdm.lock requirements.txt
	Gemfile.lock composer.lock mix.lock gradle.lockfile`)

// findSource finds the side's files: in the working tree, in another folder or in git.
func (s *Session) findSource(ctx context.Context) error {
	scenario := s.group.Scenario
	target := scenario.Target
	s.imageName = target.Image
	s.dockerfile = target.Dockerfile
	// What a side stands in for is the target's folder or, with none, the Dockerfile's.
	home := target.Dir
	if home == "" && s.dockerfile != "" {
		home = filepath.Dir(s.dockerfile)
	}
	source := s.Source
	if image, ok := strings.CutPrefix(source, "image:"); ok {
		if s.group.Scenario.HasPrograms() {
			return fmt.Errorf("%s can stand in only for a lone target; for several programs, name a folder or a git ref", source)
		}
		s.imageName = image
		s.dockerfile = ""
		s.Resolved = source
		source = ""
		home = target.Dir
	}
	if home == "" && s.group.Scenario.HasPrograms() { // it was built in code
		home = filepath.Dir(scenario.From)
		target.Dir = home
	}
	if home == "" {
		if source != "" {
			return scenario.ErrorAt("target", fmt.Sprintf(
				"has no dir or dockerfile for %q to stand in for; name an image as image:NAME", source))
		}
		return nil
	}
	home, err := filepath.Abs(home) // a scenario built in code may have relative paths
	if err != nil {
		return err
	}
	real, err := filepath.EvalSymlinks(home)
	missing := err != nil && !paths.IsFolder(source) // a folder can stand in for one that is gone
	isFile := paths.Exists(home) && !paths.IsFolder(home)
	if missing || isFile || real == "/" {
		return scenario.ErrorAt("target.dir", home+" is not a folder that can be copied")
	}
	if target.Dir != "" {
		s.dir = cmp.Or(real, home)
	}
	s.home = home
	s.tree = files.Tree{Root: home, Skipped: s.noteSkipped}
	if source != "" {
		if err := s.substitute(ctx, source, home); err != nil {
			return err
		}
	} else {
		s.Commit, s.Dirty = gitref.Folder(home).State(ctx)
	}
	if s.group.Digest {
		if s.Digest, err = s.tree.Digest(ctx); err != nil {
			return err
		}
	}
	return s.readTopology(ctx)
}

// Finder finds the source files that the side's programs name. The folders in which those were
// built hold today's files, so they count only for the working tree.
func (s *Session) Finder(roots []string) sources.Finder {
	finder := sources.Finder{Tree: s.tree.Root, Home: s.home, Redact: secrets.New(s.secrets()).Text}
	if s.Source == "" {
		finder.Roots = roots
	}
	if strings.HasPrefix(s.Source, "image:") { // it may have been built from any version
		finder.Tree = ""
	}
	return finder
}

func (s *Session) substitute(ctx context.Context, source, home string) (err error) {
	repository := gitref.Folder(home)
	ref, explicit := strings.CutPrefix(source, "git:")
	commit, refErr := repository.Resolve(ctx, ref)
	switch folder := !explicit && paths.IsFolder(source); {
	case folder && refErr == nil:
		return fmt.Errorf("%q is both a folder and a git ref; write ./%[1]s or git:%[1]s", source)
	case folder:
		if s.tree.Root, err = filepath.Abs(source); err != nil {
			return err
		}
		s.Resolved = s.tree.Root
		s.Commit, s.Dirty = gitref.Folder(source).State(ctx)
	case refErr != nil:
		return refErr
	default:
		s.Commit = commit
		s.Resolved = "git:" + commit
		if err := s.takeFromGit(ctx, repository, commit); err != nil {
			return err
		}
	}
	if inner, err := filepath.Rel(home, s.dockerfile); err == nil && filepath.IsLocal(inner) {
		s.dockerfile = filepath.Join(s.tree.Root, inner)
	} else if s.dockerfile != "" {
		s.group.Warn("The Dockerfile lies outside target.dir, so every side is built from the same one.")
	}
	return s.share(source, home)
}

func (s *Session) share(source, home string) error {
	scenario := s.group.Scenario
	s.tree.SharedRoot = home
	for i, shared := range s.group.written.Shared {
		if _, err := os.Stat(filepath.Join(home, shared)); err != nil {
			return scenario.ErrorAt(fmt.Sprintf("target.shared.%d", i), err.Error())
		}
		s.tree.Shared = append(s.tree.Shared, filepath.Clean(shared))
		for _, name := range lockfiles {
			lockfile := filepath.Join(filepath.Dir(filepath.Clean(shared)), name)
			ours, _ := os.ReadFile(filepath.Join(home, lockfile)) // a missing one is an empty one
			theirs, _ := os.ReadFile(filepath.Join(s.tree.Root, lockfile))
			if !bytes.Equal(ours, theirs) {
				s.group.Warn(fmt.Sprintf("%s differs between %s and the working tree, from which "+
					"it takes target.shared: it may run with the wrong dependencies.", lockfile, source))
			}
		}
	}
	return nil
}

func (s *Session) scratchPath(what string) (string, error) {
	dir, err := s.group.scratch()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir.Path, what+"-"+s.Name), nil
}

func (s *Session) noteSkipped(why string) {
	const mostWarnings = 3
	if s.skipped++; s.skipped <= mostWarnings {
		s.group.Warn("Left out of the trial's files: " + why)
	} else if s.skipped == mostWarnings+1 {
		s.group.Warn("More files were left out of the trial's files.")
	}
}
