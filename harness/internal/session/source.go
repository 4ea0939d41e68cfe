package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/harness/internal/gitref"
	"github.com/racewindow/racewindow/harness/internal/sources"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/scenarios/topology"
)

var lockfiles = strings.Fields(`package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml
	bun.lock go.sum Cargo.lock poetry.lock uv.lock Pipfile.lock pdm.lock requirements.txt
	Gemfile.lock composer.lock mix.lock gradle.lockfile`)

// source is one side's files on this machine, and what they say of its programs.
type source struct {
	*store.Side
	run *run

	resolved   string // see [Session]
	home       string // the folder of the working tree that the side stands in for
	dir        string // where a trial has the files, if it has them
	tree       files.Tree
	export     string // the top of its repository, if all of that was taken from git
	skipped    int
	imageName  string
	dockerfile string
	from       string             // the file that stands in for the scenario's Compose file or manifest, if one does
	topology   *topology.Topology // with no programs for a lone target
	next       *files.Tree        // of the version that a rollout brings in, if a program runs from that
	lent       []wire.Mount       // what its programs have of this machine, beside its files
}

// find finds the side's files: in the working tree, in another folder or in git.
func (s *source) find(ctx context.Context) error {
	scenario := s.run.Scenario
	target := scenario.Target
	s.imageName = target.Image
	s.dockerfile = target.Dockerfile
	// What a side stands in for is the target's folder or, with none, the Dockerfile's.
	home := target.Dir
	if home == "" && s.dockerfile != "" {
		home = filepath.Dir(s.dockerfile)
	}
	given := s.Source
	if image, ok := strings.CutPrefix(given, "image:"); ok {
		if s.run.Scenario.HasPrograms() {
			return fmt.Errorf("%s can stand in only for a lone target; for several programs, name a folder or a git ref", given)
		}
		s.imageName = image
		s.dockerfile = ""
		s.resolved = given
		given = ""
		home = target.Dir
	}
	if home == "" && s.run.Scenario.HasPrograms() { // it was built in code
		home = filepath.Dir(scenario.From)
		target.Dir = home
	}
	if home == "" {
		if given != "" {
			return scenario.ErrorAt("target", fmt.Sprintf(
				"has no dir or dockerfile for %q to stand in for; name an image as image:NAME", given))
		}
		return nil
	}
	home, err := filepath.Abs(home) // a scenario built in code may have relative paths
	if err != nil {
		return err
	}
	real, err := filepath.EvalSymlinks(home)
	missing := err != nil && !paths.IsFolder(given) // a folder can stand in for one that is gone
	isFile := paths.Exists(home) && !paths.IsFolder(home)
	if missing || isFile || real == "/" {
		return scenario.ErrorAt("target.dir", home+" is not a folder that can be copied")
	}
	if target.Dir != "" {
		s.dir = cmp.Or(real, home)
	}
	s.home = home
	s.tree = files.Tree{Root: home, Skipped: s.noteSkipped}
	if given != "" {
		if err := s.substitute(ctx, given, home); err != nil {
			return err
		}
	} else {
		s.Commit, s.Dirty = gitref.Folder(home).State(ctx)
	}
	if s.Digest, err = s.tree.Digest(ctx); err != nil {
		return err
	}
	return s.readTopology(ctx)
}

func (s *source) substitute(ctx context.Context, given, home string) (err error) {
	repository := gitref.Folder(home)
	ref, explicit := strings.CutPrefix(given, "git:")
	commit, refErr := repository.Resolve(ctx, ref)
	switch folder := !explicit && paths.IsFolder(given); {
	case folder && refErr == nil:
		return fmt.Errorf("%q is both a folder and a git ref; write ./%[1]s or git:%[1]s", given)
	case folder:
		if s.tree.Root, err = filepath.Abs(given); err != nil {
			return err
		}
		s.resolved = s.tree.Root
		s.Commit, s.Dirty = gitref.Folder(given).State(ctx)
	case !explicit && refErr != nil && paths.Exists(given):
		return s.substituteFile(ctx, given, home)
	case refErr != nil:
		return refErr
	default:
		s.Commit = commit
		s.resolved = "git:" + commit
		if err := s.takeFromGit(ctx, repository, commit); err != nil {
			return err
		}
	}
	if inner, err := filepath.Rel(home, s.dockerfile); err == nil && filepath.IsLocal(inner) {
		s.dockerfile = filepath.Join(s.tree.Root, inner)
	} else if s.dockerfile != "" {
		s.run.Warn("The Dockerfile lies outside target.dir, so every side is built from the same one.")
	}
	return s.share(given, home)
}

// substituteFile has a file stand in for the Compose file, manifest or Dockerfile, and its folder for theirs.
func (s *source) substituteFile(ctx context.Context, given, home string) (err error) {
	scenario := s.run.Scenario
	replaced := cmp.Or(scenario.From, scenario.Target.Dockerfile)
	if replaced == "" {
		return fmt.Errorf("%s is a file, which can stand in only for a Compose file, a manifest or a Dockerfile; "+
			"for a program's own files, name a folder or a git ref", given)
	}
	if s.resolved, err = filepath.Abs(given); err != nil {
		return err
	}
	if filepath.Dir(replaced) == home {
		s.tree.Root = filepath.Dir(s.resolved)
	}
	if scenario.From != "" {
		s.from = s.resolved
	} else {
		s.dockerfile = s.resolved
	}
	s.Commit, s.Dirty = gitref.Folder(s.tree.Root).State(ctx)
	return s.share(given, home)
}

func (s *source) share(given, home string) error {
	scenario := s.run.Scenario
	s.tree.SharedRoot = home
	for i, shared := range s.run.written.Shared {
		if _, err := os.Stat(filepath.Join(home, shared)); err != nil {
			return scenario.ErrorAt(fmt.Sprintf("target.shared.%d", i), err.Error())
		}
		s.tree.Shared = append(s.tree.Shared, filepath.Clean(shared))
		for _, name := range lockfiles {
			lockfile := filepath.Join(filepath.Dir(filepath.Clean(shared)), name)
			if files.Sum(filepath.Join(home, lockfile)) != files.Sum(filepath.Join(s.tree.Root, lockfile)) {
				s.run.Warn(fmt.Sprintf("%s differs between %s and the working tree, from which "+
					"it takes target.shared: it may run with the wrong dependencies.", lockfile, given))
			}
		}
	}
	return nil
}

func (s *source) scratchPath(what string) (string, error) {
	dir, err := s.run.scratch()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir.Path, what+"-"+s.Name), nil
}

func (s *source) noteSkipped(why string) {
	const mostWarnings = 3
	if s.skipped++; s.skipped <= mostWarnings {
		s.run.Warn("Left out of the trial's files: " + why)
	} else if s.skipped == mostWarnings+1 {
		s.run.Warn("More files were left out of the trial's files.")
	}
}

func (s *source) title() string {
	if s.Name == "" {
		return "the target"
	}
	return "the " + s.Name + " side"
}

func (s *source) onSide() string {
	if s.Name == "" {
		return ""
	}
	return " on the " + s.Name + " side"
}

func (s *source) hasImage() bool { return s.imageName+s.dockerfile != "" }

// finder finds the source files that the side's programs name. The folders in which those were
// built hold today's files, so they count only for the working tree.
func (s *source) finder(roots []string) sources.Finder {
	finder := sources.Finder{Tree: s.tree.Root, Home: s.home}
	if s.Source == "" {
		finder.Roots = roots
	}
	if strings.HasPrefix(s.Source, "image:") { // it may have been built from any version
		finder.Tree = ""
	}
	return finder
}

// ChangedSince names those of its files that were written after a time.
func (s *Session) ChangedSince(ctx context.Context, since time.Time) []string {
	if s.source.tree.Root == "" {
		return nil
	}
	return s.source.tree.ChangedSince(ctx, since)
}

// ChangedOutsideSince does so for the files of this machine that the target's command names, which no digest covers.
func (s *Session) ChangedOutsideSince(since time.Time) (names []string) {
	if s.source.hasImage() {
		return nil
	}
	for i, word := range strings.Fields(strings.Join(s.Scenario.Target.Command, " ")) {
		if i == 0 && !strings.Contains(word, "/") {
			word, _ = exec.LookPath(word) // one that is not found is no file
		} else if strings.HasPrefix(word, "../") {
			word = filepath.Join(s.source.home, word)
		}
		inner, err := filepath.Rel(s.source.home, word)
		var file unix.Stat_t
		isOutside := filepath.IsAbs(word) && (err != nil || !filepath.IsLocal(inner))
		if isOutside && unix.Stat(word, &file) == nil && file.Mode&unix.S_IFMT == unix.S_IFREG && time.Unix(file.Ctim.Unix()).After(since) {
			names = append(names, word)
		}
	}
	return names
}
