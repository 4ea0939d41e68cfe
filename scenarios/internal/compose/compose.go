// Package compose reads a Compose file into a [stack.Stack].
package compose

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/racewindow/racewindow/internal/stack"
)

// Read reads the Compose file at path. profiles are those to enable besides COMPOSE_PROFILES.
func Read(ctx context.Context, path string, profiles []string) (*stack.Stack, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	project, err := loader.LoadWithContext(ctx, types.ConfigDetails{
		WorkingDir:  filepath.Dir(path),
		ConfigFiles: []types.ConfigFile{{Filename: path, Content: []byte(text)}},
		Environment: types.NewMapping(os.Environ()),
	}, loader.WithProfiles(profiles), func(o *loader.Options) { o.SetProjectName("default", false) })
	if err != nil {
		return nil, err
	}
	read := &stack.Stack{Origin: stack.Compose}
	for _, name := range project.ServiceNames() {
		s := project.Services[name]
		read.Programs = append(read.Programs, stack.Program{
			Name: name, Image: s.Image, Entrypoint: s.Entrypoint, Command: s.Command,
			Env: s.Environment.ToMapping().Values(), Needs: slices.Sorted(maps.Keys(s.DependsOn)),
		})
	}
	return read, nil
}
