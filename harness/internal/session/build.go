package session

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

// build makes the side's image or, with none, runs target.build on the host.
func (s *Session) build(ctx context.Context) error {
	if err := s.buildTarget(ctx); err != nil {
		return err
	}
	if err := s.buildProgramsOnHost(ctx); err != nil {
		return err
	}
	return s.findOtherImages(ctx)
}

func (s *Session) buildProgramsOnHost(ctx context.Context) error {
	for _, p := range s.topology.Programs {
		if p.Make == "" || !p.OnHost() {
			continue
		}
		s.group.Log("building " + p.Name + s.onSide())
		inner, _ := filepath.Rel(s.dir, p.Dir) // it lies within
		if err := s.buildOnHost(ctx, p.Make, inner, p.Env); err != nil {
			return s.errorAt("programs."+p.Name+".build", err.Error())
		}
	}
	return nil
}

// buildProgramsInImages needs the side's probe.
func (s *Session) buildProgramsInImages(ctx context.Context) error {
	for _, p := range s.topology.Programs {
		if p.Make == "" || p.OnHost() {
			continue
		}
		s.group.Log("building " + p.Name + s.onSide())
		shell := wire.Shell{Cwd: p.Dir, Env: p.Env}
		build := wire.Build{Key: "programs." + p.Name + ".build", Script: p.Make, RootFS: p.Name, Shell: shell, Secrets: s.secrets()}
		if err := s.probe.Build(ctx, build); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) buildTarget(ctx context.Context) error {
	g := s.group
	switch {
	case s.dockerfile != "":
		if err := s.buildImage(ctx); err != nil {
			return g.Scenario.ErrorAt("target.dockerfile", err.Error())
		}
	case s.imageName != "":
		return s.findImage(ctx, s.imageName)
	case g.Scenario.Target.Build != "":
		g.Log("building " + s.title())
		if err := s.buildOnHost(ctx, g.Scenario.Target.Build, ".", nil); err != nil {
			return g.Scenario.ErrorAt("target.build", err.Error())
		}
	}
	return nil
}

func (s *Session) title() string {
	if s.Name == "" {
		return "the target"
	}
	return "the " + s.Name + " side"
}

func (s *Session) findImage(ctx context.Context, name string) (err error) {
	if s.image, err = s.pull(ctx, name); err != nil {
		return s.group.Scenario.ErrorAt("target.image", err.Error())
	}
	return nil
}

func (s *Session) buildImage(ctx context.Context) (err error) {
	if _, err := os.Stat(s.dockerfile); err != nil {
		return err
	}
	recipe := engine.Recipe{Folder: filepath.Dir(s.dockerfile), Dockerfile: filepath.Base(s.dockerfile)}
	if paths.Within(s.dockerfile, s.tree.Root) {
		if recipe, err = s.copyContext(ctx, "context", s.tree, s.dockerfile, ""); err != nil {
			return err
		}
	}
	s.image, err = s.buildImageOf(ctx, s.title(), recipe, s.group.Scenario.Target.Dockerfile+s.Name)
	if err != nil && s.group.Scenario.Target.Dir == "" {
		return fmt.Errorf("%w\nThe build's context was the Dockerfile's folder; for one above that, set target.dir", err)
	}
	return err
}

// lifeline runs $1, and kills its own process group when descriptor 3 closes:
// so a build ends with the harness, even if that is killed.
const lifeline = `(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-`

// buildOnHost runs a script at a path within a copy of the side's files, which is then the side's.
func (s *Session) buildOnHost(ctx context.Context, script, inner string, env []string) error {
	const shownOutput = 4000
	folder, err := s.scratchPath("build")
	if err == nil && folder != s.tree.Root {
		err = s.tree.Copy(ctx, folder)
	}
	if err != nil {
		return err
	}
	s.tree = files.Tree{Root: folder, Skipped: s.noteSkipped}
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer held.Close()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", lifeline, "sh", script)
	cmd.Dir = filepath.Join(folder, inner)
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = held.Close
	cmd.WaitDelay = time.Second
	cmd.Env = slices.Concat(cmd.Environ(), s.group.inputs.Env, env)
	if !s.group.sameKernel() {
		cmd.Env = append(cmd.Env, "GOOS=linux", "GOARCH="+s.group.Arch())
	}
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		lastWords := secrets.New(s.secrets()).LastWords(output.String(), shownOutput)
		return fmt.Errorf("the build failed with %w:\n%s", err, lastWords)
	}
	return nil
}
