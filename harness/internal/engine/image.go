package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/containerd/errdefs"

	"github.com/racewindow/racewindow/probes"
)

// Image is a local image and the defaults that it gives a target.
type Image struct {
	ID         string
	Arch       string // as Go names it
	Command    []string
	Env        []string
	User       string
	Workdir    string
	StopSignal probes.Signal

	Entrypoint  int      // how many words of Command are that
	HealthCheck []string // its command
	Volumes     []string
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

func (e *Engine) inspect(ctx context.Context, name string) (*Image, error) {
	found, err := e.client.ImageInspect(ctx, name)
	if err != nil {
		return nil, err
	}
	image := &Image{ID: found.ID, Arch: found.Architecture}
	if c := found.Config; c != nil {
		if slices.Equal(c.Entrypoint, []string{""}) { // which Docker takes for none
			c.Entrypoint = nil
		}
		image.Command = slices.Concat(c.Entrypoint, c.Cmd)
		image.Entrypoint = len(c.Entrypoint)
		if check := c.Healthcheck; check != nil && len(check.Test) > 1 {
			shell := map[string][]string{"CMD-SHELL": {"/bin/sh", "-c"}}
			image.HealthCheck = slices.Concat(shell[check.Test[0]], check.Test[1:])
		}
		image.Env = c.Env
		image.Volumes = slices.Sorted(maps.Keys(c.Volumes))
		image.User = c.User
		image.Workdir = c.WorkingDir
		if c.StopSignal != "" {
			err = image.StopSignal.UnmarshalText([]byte(c.StopSignal))
		}
	}
	return image, err
}

// Emulates reports whether the image's programs are for another processor than the engine's.
func (e *Engine) Emulates(image *Image) bool {
	native := []string{e.Arch, "", "unknown"} // an imported image may name none
	if e.Arch == "amd64" {
		native = append(native, "386")
	}
	return !slices.Contains(native, image.Arch)
}
