// Package session gets the sides of a run ready for trials: their files, their
// builds and images, and a probe for each.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// The runtimes.
const (
	Auto   = "auto"
	Docker = "docker"
	Local  = "local"
)

// Config is what to get ready.
type Config struct {
	Scenario *scenarios.Scenario
	Runtime  string
	Sides    []store.Side // their names and sources; no source is the working tree
	Sweep    bool
	// Undisturbed has each side left alone first, if its scenario calls for that. With FindOut,
	// that includes one that does not say whether it finishes.
	Undisturbed bool
	FindOut     bool
	// Static is set if the target needs no file but its own, and so never an image to stand in for the host.
	Static bool
	Digest bool         // fingerprint each side's files
	Log    func(string) // told of steps that take a while, and of warnings
}

// Group is the sessions of one run, all on one runtime.
type Group struct {
	Config
	Sessions []*Session
	Kernel   string
	Unlike   map[string][]string // see [store.Manifest]

	engine      *engine.Engine
	inputs      Inputs
	written     compile.Scenario // for no side
	scratch     func() (*scratch.Dir, error)
	usedScratch atomic.Bool
	holding     holding
	// prefersLocal is set while the local runtime is still to be tried before a bare image.
	prefersLocal bool

	mu       sync.Mutex
	warnings []string
}

// unusable means that a runtime cannot host trials here, whatever the scenario.
type unusable struct{ error }

func (r unusable) Unwrap() error { return r.error }

// Open prepares every side and rehearses a trial on each, so that bad input
// shows now, and once.
func Open(ctx context.Context, config Config) (_ *Group, err error) {
	g := &Group{Config: config, written: compile.Of(config.Scenario)}
	g.scratch = sync.OnceValues(func() (*scratch.Dir, error) {
		g.usedScratch.Store(true)
		return scratch.New()
	})
	defer func() {
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
			_ = g.Close() // the first error is the one that matters
		}
	}()
	scratch.Tidy()
	g.inputs, err = ReadInputs(ctx, g.Scenario)
	if err != nil {
		return nil, err
	}
	for _, side := range config.Sides {
		s := &Session{Side: side, group: g, schemas: g.inputs.Schemas, topology: &topology.Topology{}}
		g.Sessions = append(g.Sessions, s)
		if err := s.findSource(ctx); err != nil && s.Name != "" && g.Scenario.From != "" { // each side has its own
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		} else if err != nil {
			return nil, err
		}
	}
	g.Unlike = g.findUnlike()
	g.warnIfOneCommit()
	mayFallBack, err := g.chooseRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if err := g.each(ctx, (*Session).build); err != nil {
		return nil, err
	}
	if err := g.start(ctx, mayFallBack); err != nil {
		return g, err
	}
	return g, g.each(ctx, g.finishAlike())
}

// start starts every side. With a choice of runtimes, it takes the first that works of: the
// host's programs on the engine, the local runtime, and a bare image on the engine.
func (g *Group) start(ctx context.Context, mayFallBack bool) error {
	startOn := func(runtime string) error {
		g.Runtime = runtime
		return errors.Join(g.stop(), g.each(ctx, (*Session).start))
	}
	isUnusable := func(err error) bool { return errors.As(err, new(unusable)) && ctx.Err() == nil }
	// What was built for the engine must run here too.
	g.prefersLocal = mayFallBack && g.Arch() == runtime.GOARCH
	first := startOn(g.Runtime)
	if !mayFallBack || !isUnusable(first) {
		return first
	}
	err := startOn(Local)
	switch {
	case !isUnusable(err):
		g.Warn(fmt.Sprintf("The local runtime is used, as %v.", first))
		return err
	case errors.Is(first, errHostUnseen):
		g.prefersLocal = false
		return startOn(Docker)
	default:
		return errors.Join(first, err)
	}
}

func (g *Group) each(ctx context.Context, step func(*Session, context.Context) error) error {
	steps, ctx := errgroup.WithContext(ctx)
	for _, s := range g.Sessions {
		steps.Go(func() error {
			err := step(s, ctx)
			if err != nil && s.Name != "" && !errors.As(err, new(unusable)) {
				err = fmt.Errorf("%s: %w", s.Name, err)
			}
			return err
		})
	}
	return steps.Wait()
}

func (g *Group) chooseRuntime(ctx context.Context) (mayFallBack bool, err error) {
	key, target := "", g.Scenario.Target
	withUser := slices.IndexFunc(g.Scenario.Services, func(s scenarios.Service) bool { return s.User != "" })
	inImage := slices.IndexFunc(g.written.Roots, func(r compile.HelperRootFS) bool { return r.Image != "" })
	side := g.Sessions[max(0, slices.IndexFunc(g.Sessions, func(s *Session) bool { return s.needsDocker() != "" }))]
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
	switch g.engine, err = engine.Connect(ctx); {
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

// Arch returns the architecture that trials run on.
func (g *Group) Arch() string {
	if g.Runtime == Docker {
		return g.engine.Arch
	}
	return runtime.GOARCH
}

// sameKernel reports whether the host's programs stand a chance of being usable.
func (g *Group) sameKernel() bool { return g.Runtime == Local || g.engine.Kernel == local.Kernel() }

// Warn reports something now, and keeps it for the report.
func (g *Group) Warn(message string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.warnings, message) {
		g.warnings = append(g.warnings, message)
		g.Log(message)
	}
}

// Warnings returns all warnings so far.
func (g *Group) Warnings() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.warnings)
}

func (g *Group) stop() error {
	errs := make([]error, len(g.Sessions))
	var stopping sync.WaitGroup
	for i, s := range g.Sessions {
		stopping.Go(func() { errs[i] = s.stop() })
	}
	stopping.Wait()
	return errors.Join(errs...)
}

// Close ends the probes, and removes all that was made for them.
func (g *Group) Close() error {
	err := g.stop()
	if g.usedScratch.Load() {
		if dir, _ := g.scratch(); dir != nil {
			err = errors.Join(err, dir.Remove())
		}
	}
	if g.engine != nil {
		err = errors.Join(err, g.engine.Close())
	}
	return err
}
