package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/scenarios"
)

// The runtimes.
const (
	Auto   = "auto"
	Docker = "docker"
	Local  = "local"
)

// unusable means that a runtime cannot host trials here, whatever the scenario.
type unusable struct{ error }

func (r unusable) Unwrap() error { return r.error }

// chooseRuntime sets the runtime to try first, and reports whether another may take its place.
func (g *Group) chooseRuntime(ctx context.Context, connect func(context.Context) (*engine.Engine, error)) (mayFallBack bool, err error) {
	key, target := "", g.Scenario.Target
	withUser := slices.IndexFunc(g.Scenario.Services, func(s scenarios.Service) bool { return s.User != "" })
	inImage := slices.IndexFunc(g.written.Roots, func(r compile.HelperRootFS) bool { return r.Image != "" })
	side := g.Sessions[max(0, slices.IndexFunc(g.Sessions, func(s *Session) bool { return s.source.needsDocker() != "" }))].source
	switch {
	case target.Dockerfile != "":
		key = "target.dockerfile"
	case side.needsDocker() != "":
		key = side.needsDocker()
	case inImage >= 0:
		key = g.written.Roots[inImage].Key
	case target.User != "":
		key = "target.user"
	case withUser >= 0:
		key = fmt.Sprintf("services.%d.user", withUser)
	}
	asked := cmp.Or(g.Runtime, Auto)
	switch asked {
	case Local:
		if key != "" {
			return false, side.errorAt(key, "needs the docker runtime, not local")
		}
		return false, nil
	case Auto, Docker:
	default:
		return false, fmt.Errorf("unknown runtime %q; the choices are auto, docker and local", asked)
	}
	mayFallBack = asked == Auto && key == "" && runtime.GOOS == "linux"
	g.Runtime = Docker
	switch g.engine, err = connect(ctx); {
	case err == nil:
		return mayFallBack, nil
	case mayFallBack:
		g.Runtime = Local
		return false, nil
	case key != "":
		return false, side.errorAt(key, fmt.Sprintf("needs the docker runtime, but %v", err))
	default:
		return false, fmt.Errorf("%w\nStart Docker, check `docker context show`, DOCKER_HOST and your access to its socket, "+
			"or on Linux use --runtime local", err)
	}
}

// tryRuntimes calls start. With a choice of runtimes, it takes the first that works of: the
// host's programs on the engine, the local runtime, and a bare image on the engine.
func (r *run) tryRuntimes(ctx context.Context, mayFallBack bool, start func() error) error {
	startOn := func(runtime string) error {
		r.Runtime = runtime
		return start()
	}
	isUnusable := func(err error) bool { return errors.As(err, new(unusable)) && ctx.Err() == nil }
	// What was built for the engine must run here too.
	r.prefersLocal = mayFallBack && r.Arch() == runtime.GOARCH
	first := startOn(r.Runtime)
	if !mayFallBack || !isUnusable(first) {
		return first
	}
	err := startOn(Local)
	switch {
	case !isUnusable(err):
		r.Warn(fmt.Sprintf("The local runtime is used, as %v.", first))
		return err
	case errors.Is(first, errHostUnseen):
		r.prefersLocal = false
		return startOn(Docker)
	default:
		return errors.Join(first, err)
	}
}
