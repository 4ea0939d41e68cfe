package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/racewindow/racewindow/probes"
)

// Image is a local image and the defaults that it gives a target.
type Image struct {
	ID         string
	Command    []string
	Env        []string
	User       string
	Workdir    string
	StopSignal probes.Signal

	Entrypoint  int      // how many words of Command are that
	HealthCheck []string // its command
}

// Image finds an image, and pulls it if the engine lacks it.
func (e *Engine) Image(ctx context.Context, name string, pulling func()) (*Image, error) {
	image, err := e.inspect(ctx, name)
	if !errdefs.IsNotFound(err) {
		return image, err
	}
	pulling()
	if err := e.pull(ctx, name); err != nil {
		return nil, fmt.Errorf("the engine has no image %s, and could not pull it: %w", name, err)
	}
	return e.inspect(ctx, name)
}

// pull tries once; testcontainers would retry an unreachable registry for a quarter of an hour.
func (e *Engine) pull(ctx context.Context, name string) error {
	var options client.ImagePullOptions
	if _, auth, err := testcontainers.DockerImageAuth(ctx, name); err == nil { // a public image needs none
		options.RegistryAuth, _ = authconfig.Encode(auth)
	}
	progress, err := e.client.ImagePull(ctx, name, options)
	if err != nil {
		return err
	}
	return progress.Wait(ctx)
}

func (e *Engine) inspect(ctx context.Context, name string) (*Image, error) {
	found, err := e.client.ImageInspect(ctx, name)
	if err != nil {
		return nil, err
	}
	image := &Image{ID: found.ID}
	if c := found.Config; c != nil {
		image.Command = slices.Concat(c.Entrypoint, c.Cmd)
		image.Entrypoint = len(c.Entrypoint)
		if check := c.Healthcheck; check != nil && len(check.Test) > 1 {
			shell := map[string][]string{"CMD-SHELL": {"/bin/sh", "-c"}}
			image.HealthCheck = slices.Concat(shell[check.Test[0]], check.Test[1:])
		}
		image.Env = c.Env
		image.User = c.User
		image.Workdir = c.WorkingDir
		if c.StopSignal != "" {
			err = image.StopSignal.UnmarshalText([]byte(c.StopSignal))
		}
	}
	return image, err
}

// Recipe is a Dockerfile, at a path inside the folder that is its context.
type Recipe struct {
	Folder     string
	Dockerfile string
	Target     string // a stage; empty for the last
	Args       map[string]string
}

// Build builds an image. That is kept, as the build cache for next time, under one tag for each key.
func (e *Engine) Build(ctx context.Context, recipe Recipe, key string) (*Image, error) {
	from := testcontainers.FromDockerfile{Context: recipe.Folder, Dockerfile: recipe.Dockerfile, BuildArgs: map[string]*string{}}
	for name, value := range recipe.Args {
		from.BuildArgs[name] = &value
	}
	return e.build(ctx, from, recipe.Target, fmt.Sprintf("racewindow-build:%.6x", sha256.Sum256([]byte(key))))
}

// Empty returns an image with no files, in which to run the host's programs.
func (e *Engine) Empty(ctx context.Context) (*Image, error) {
	const name, recipe = "racewindow-empty:1", "FROM scratch\nCOPY Dockerfile /\n"
	if image, err := e.inspect(ctx, name); err == nil {
		return image, nil
	}
	var context bytes.Buffer
	archive := tar.NewWriter(&context)
	err := archive.WriteHeader(&tar.Header{Name: "Dockerfile", Mode: 0o644, Size: int64(len(recipe))})
	_, writeErr := archive.Write([]byte(recipe))
	if err := errors.Join(err, writeErr, archive.Close()); err != nil {
		return nil, err
	}
	return e.build(ctx, testcontainers.FromDockerfile{ContextArchive: bytes.NewReader(context.Bytes())}, "", name)
}

// build goes by a tag of its own, since another run may move the lasting one.
func (e *Engine) build(ctx context.Context, from testcontainers.FromDockerfile, stage, lasting string) (*Image, error) {
	const shownLog = 2000
	var log bytes.Buffer
	from.Repo = "racewindow-build"
	from.Tag = strings.ToLower(rand.Text())
	from.KeepImage = true
	from.BuildLogWriter = &log
	from.BuildOptionsModifier = func(o *client.ImageBuildOptions) {
		o.Tags = []string{lasting}
		o.Target = stage
	}
	tag, err := e.provider.BuildImage(ctx, &testcontainers.ContainerRequest{FromDockerfile: from})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(log.Bytes()[max(0, log.Len()-shownLog):]))
	}
	image, err := e.inspect(ctx, tag)
	if kept, keptErr := e.inspect(ctx, lasting); err == nil && keptErr == nil && kept.ID == image.ID {
		_, _ = e.client.ImageRemove(ctx, tag, client.ImageRemoveOptions{}) // only the name goes
	}
	return image, err
}
