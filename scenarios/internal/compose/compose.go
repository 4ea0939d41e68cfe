// Package compose reads a Compose file into a [topology.Topology].
//
// compose-go says what the file means, as it does for docker compose. This package adds the line
// at which each thing is declared, and an account of what a trial does otherwise: whatever a
// service sets is honoured, or harmless, or a [topology.Gap]. Nothing in a file gains a privilege,
// and nothing is fetched or written.
package compose

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// reader is the state of one call of [Read].
type reader struct {
	path        string // absolute
	environment types.Mapping
	sources     sources
	secrets     secrets.Set
	unset       []string // the variables that are passed on, and have no value
	gaps        gaps
	budget      budget

	model    map[string]any // the files once merged, with only the keys that they set
	project  *types.Project
	services []service // those that run, each after those that it needs
	volumes  volumes
}

// Read reads the Compose file at path. profiles are those to enable besides COMPOSE_PROFILES.
// It is safe for concurrent use.
func Read(ctx context.Context, path string, profiles []string) (*topology.Topology, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestRead, errorAt(topology.Place{File: filepath.Base(path)},
		"it could not be read within %v; %s", longestRead, yamlfile.Compose.Shorten))
	defer cancel()
	var whole *topology.Topology
	done := make(chan error, 1)
	go func() { // most of compose-go cannot be interrupted, so it is left to end by itself
		var err error
		whole, err = read(ctx, path, profiles)
		done <- err
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return whole, err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func read(ctx context.Context, path string, profiles []string) (*topology.Topology, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("finding the Compose file: %w", err)
	}
	r := &reader{
		path:    path,
		sources: sources{dir: filepath.Dir(path), declared: map[string][]declaration{}, extended: map[string][]declaration{}},
		budget:  budget{documents: map[string]bool{}},
		volumes: volumes{shared: map[string]wire.Volume{}, lent: map[string][]wire.VolumeMount{}},
	}

	var programs []topology.Program
	unset, err := quietly(func() (err error) {
		if err = r.load(ctx, profiles); err == nil {
			programs, err = r.programs()
		}
		return err
	})
	if err != nil {
		return nil, r.redactor().Error(err)
	}
	r.noteUnset(unset)
	return &topology.Topology{
		Origin:    topology.Compose,
		Programs:  programs,
		Workloads: r.workloads(),
		Volumes:   r.volumes.all,
		Secrets:   r.secrets,
		Unset:     append(unset, r.unset...),
		Gaps:      secrets.Mask(r.redactor(), r.gaps.list()),
	}, nil
}

// whole is the place of what is true of the whole file.
func (r *reader) whole() topology.Place { return topology.Place{File: r.sources.name(r.path)} }
