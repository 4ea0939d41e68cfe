package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/files"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/limited"
)

// buildScript is target.build, or the build of a program.
type buildScript struct {
	wire.Build
	whom    string
	inImage bool // it is run by the probe, and not on the host
}

// buildScripts returns the side's, in their order. The target's has the variables in env.
func (s *source) buildScripts(env []string) (scripts []buildScript) {
	add := func(whom string, inImage bool, build wire.Build) {
		if build.Script != "" {
			scripts = append(scripts, buildScript{build, whom, inImage})
		}
	}
	add(s.title(), s.hasImage(), wire.Build{
		Key: "target.build", Script: s.run.Scenario.Target.Build, Shell: wire.Shell{Cwd: s.dir, Env: env},
	})
	if s.next != nil {
		add("the next version", false, wire.Build{
			Key: "target.build", Script: s.run.Scenario.Target.Build, Shell: wire.Shell{Cwd: filepath.Join(s.dir, nextFolder), Env: env},
		})
	}
	for _, p := range s.topology.Programs {
		add(p.Name+s.onSide(), !p.OnHost(), wire.Build{
			Key: "programs." + p.Name + ".build", Script: p.Make, RootFS: p.Name, Shell: wire.Shell{Cwd: p.Dir, Env: p.Env},
		})
	}
	return scripts
}

// lifeline runs $1, and kills its own process group when descriptor 3 closes:
// so a build ends with the harness, even if that is killed.
const lifeline = `(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec sh -c "$1" 3<&-`

// buildOnHost runs a script in a copy of the side's files, which is then the side's.
func (s *source) buildOnHost(ctx context.Context, build wire.Build) error {
	const shownOutput = 4000
	folder, err := s.scratchPath("build")
	if err == nil && folder != s.tree.Root {
		err = s.tree.Copy(ctx, folder)
	}
	if err != nil {
		return err
	}
	s.tree = files.Tree{Root: folder, Skipped: s.noteSkipped}
	watched, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer ours.Close()
	var output limited.Tail
	cmd := exec.CommandContext(ctx, "sh", "-c", lifeline, "sh", build.Script)
	inner, _ := filepath.Rel(s.dir, build.Shell.Cwd) // it lies within
	cmd.Dir = filepath.Join(folder, inner)
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = ours.Close
	cmd.WaitDelay = time.Second
	cmd.Env = slices.Concat(cmd.Environ(), s.run.inputs.Env, build.Shell.Env)
	if !s.run.sameKernel() {
		cmd.Env = append(cmd.Env, "GOOS=linux", "GOARCH="+s.run.Arch())
	}
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		redactor, text := s.run.Secrets.OfCaller(), output.String()
		if output.IsCut() {
			text = redactor.Tail(text)
		}
		return fmt.Errorf("the build failed with %w:\n%s", err, redactor.LastWords(text, shownOutput))
	}
	return nil
}

// copyContext prepares a build of the Dockerfile at a path, or else of one given inline. It builds
// from a copy, which has the shared paths, and no results of ours to spoil the cache.
func (s *source) copyContext(ctx context.Context, name string, tree files.Tree, dockerfile, inline string) (recipe engine.Recipe, err error) {
	const (
		ownName    = ".racewindow.Dockerfile"
		ignoreFile = ".dockerignore"
	)
	if recipe.Folder, err = s.scratchPath(name); err != nil {
		return recipe, err
	}
	if err := tree.Copy(ctx, recipe.Folder); err != nil {
		return recipe, err
	}
	// The engine reads the Dockerfile from the context, so one that is not plainly there is put there.
	own := filepath.Join(recipe.Folder, ownName)
	recipe.Dockerfile = ownName
	if inline != "" {
		return recipe, os.WriteFile(own, []byte(inline), 0o644)
	}
	if inner, isThere := reachedWithoutLinks(tree.Root, dockerfile); isThere {
		recipe.Dockerfile = inner
		return recipe, nil
	}
	if err := copyFile(dockerfile+ignoreFile, own+ignoreFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return recipe, err
	}
	return recipe, copyFile(dockerfile, own)
}

// reachedWithoutLinks returns a file's path from a folder, if it lies there.
func reachedWithoutLinks(folder, file string) (inner string, isThere bool) {
	inner, _ = filepath.Rel(folder, file) // each of these is empty if it fails
	realFolder, _ := filepath.EvalSymlinks(folder)
	realFile, _ := filepath.EvalSymlinks(file)
	return inner, filepath.IsLocal(inner) && realFile == filepath.Join(realFolder, inner)
}

func copyFile(from, to string) error {
	content, err := limited.Read(from, limited.Dockerfile)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}
