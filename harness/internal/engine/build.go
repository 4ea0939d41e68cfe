package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/moby/go-archive"
	"github.com/moby/moby/api/types/build"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/jsonmessage"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/racewindow/racewindow/probes/wire/limited"
)

// Recipe is a Dockerfile, at a path inside the folder that is its context.
type Recipe struct {
	Folder     string
	Dockerfile string
	Target     string // a stage; empty for the last
	Args       map[string]string
	Pulling    func(image string) // is told of each base image that the engine lacks
}

// Build builds an image. That is kept, as the build cache for next time, under one tag for each key.
func (e *Engine) Build(ctx context.Context, recipe Recipe, key string) (*Image, error) {
	options := client.ImageBuildOptions{
		Tags:       []string{fmt.Sprintf("racewindow-build:%.6x", sha256.Sum256([]byte(key)))},
		Dockerfile: recipe.Dockerfile,
		Target:     recipe.Target,
		BuildArgs:  map[string]*string{},
	}
	for name, value := range recipe.Args {
		options.BuildArgs[name] = &value
	}
	files, err := recipe.context()
	if err != nil {
		return nil, err
	}
	defer files.Close()
	if !e.usesBuildKit() {
		return e.build(ctx, files, options, &buildProgress{})
	}
	session, err := e.openSession(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	options.SessionID = session.id
	var lacked []string
	progress := buildProgress{resolving: func(name string) {
		if _, err := e.inspect(ctx, name); errdefs.IsNotFound(err) && !slices.Contains(lacked, name) {
			lacked = append(lacked, name)
			recipe.Pulling(name)
		}
	}}
	image, err := e.build(ctx, files, options, &progress)
	switch {
	case err != nil && progress.unresolved != "":
		return nil, session.explain(fmt.Errorf("the build needs %s, and could not pull it: %w", progress.unresolved, err))
	case err != nil:
		return nil, err
	}
	// BuildKit keeps the layers of a base, but would ask its registry again at every build.
	for _, name := range lacked {
		_ = e.pull(ctx, name) // then it does just that
	}
	return image, nil
}

// context returns the folder as an archive, less what its ignore file lists.
func (r Recipe) context() (io.ReadCloser, error) {
	if _, err := limited.Read(filepath.Join(r.Folder, r.Dockerfile), limited.Dockerfile); err != nil {
		return nil, err
	}
	list, err := limited.Read(filepath.Join(r.Folder, r.Dockerfile+".dockerignore"), limited.Dockerfile)
	if errors.Is(err, fs.ErrNotExist) {
		list, err = limited.Read(filepath.Join(r.Folder, ".dockerignore"), limited.Dockerfile)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ignored, err := ignorefile.ReadAll(bytes.NewReader(list))
	if err != nil {
		return nil, fmt.Errorf("read .dockerignore: %w", err)
	}
	return archive.TarWithOptions(r.Folder, &archive.TarOptions{
		IncludeFiles:    []string{".", r.Dockerfile},
		ExcludePatterns: ignored,
		ChownOpts:       &archive.ChownOpts{}, // a rootless engine has no uid for the owner
	})
}

// Empty returns an image with no files, in which to run the host's programs.
func (e *Engine) Empty(ctx context.Context) (*Image, error) {
	const name = "racewindow-empty:1"
	if image, err := e.inspect(ctx, name); err == nil {
		return image, nil
	}
	files, err := archive.Generate("Dockerfile", "FROM scratch\nCOPY Dockerfile /\n")
	if err != nil {
		return nil, err
	}
	return e.build(ctx, files, client.ImageBuildOptions{Tags: []string{name}}, &buildProgress{})
}

// build goes by the id of what it built, since another run may move the tag.
func (e *Engine) build(ctx context.Context, files io.Reader, options client.ImageBuildOptions, progress *buildProgress) (*Image, error) {
	options.Remove = true
	options.ForceRemove = true
	if e.usesBuildKit() {
		options.Version = build.BuilderBuildKit
	} else {
		options.AuthConfigs = allLogins()
	}
	response, err := e.client.ImageBuild(ctx, files, options)
	if err != nil {
		return nil, fmt.Errorf("build image: %w", err)
	}
	defer response.Body.Close()
	if err := jsonmessage.DisplayStream(response.Body, &progress.log, jsonmessage.WithAuxCallback(progress.read)); err != nil {
		return nil, fmt.Errorf("build image: %w\n%s", err, progress.lastWords())
	}
	if progress.imageID == "" {
		return nil, fmt.Errorf("build image: the engine named no image\n%s", progress.lastWords())
	}
	return e.inspect(ctx, progress.imageID)
}

// usesBuildKit follows the docker command. Podman has a builder of its own.
func (e *Engine) usesBuildKit() bool {
	wanted, err := strconv.ParseBool(os.Getenv("DOCKER_BUILDKIT"))
	return !e.Podman && (wanted || err != nil)
}
