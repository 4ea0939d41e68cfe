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
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/local"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/internal/compile"
	"github.com/racewindow/racewindow/internal/mask"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
)

// Config is what to get ready.
type Config struct {
	Scenario *scenarios.Scenario
	// Secrets, if set, gets those that the sides bring. It must have the scenario's.
	Secrets *mask.Secrets
	// Variables is those that a Compose file must not find unset.
	Variables []string
	Runtime   string
	Sides     []store.Side // their names and sources; no source is the working tree
	Sweep     bool
	// Undisturbed has each side left alone first, if its scenario calls for that. With FindOut,
	// that includes one that does not say whether it finishes.
	Undisturbed bool
	FindOut     bool
	// Static is set if the target needs no file but its own, and so never an image to stand in for the host.
	Static bool
	// GiveUpAfter, if not 0, is how long a program is waited for once the kernel has thrown its signal away.
	GiveUpAfter time.Duration
	Log         func(string) // told of what takes a while, and of warnings
}

// Group is the sessions of one run, all on one runtime.
type Group struct {
	*run
	Sessions []*Session
	Kernel   string
	Unlike   map[string][]string // see [store.Manifest]
}

// Open prepares every side and rehearses a trial on each, so that bad input
// shows now, and once.
func Open(ctx context.Context, config Config) (_ *Group, err error) {
	g := &Group{run: newRun(config)}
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
		s := newSession(g.run, side)
		g.Sessions = append(g.Sessions, s)
		if err := s.source.find(ctx); err != nil && s.Name != "" && g.Scenario.From != "" { // each side has its own
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		} else if err != nil {
			return nil, err
		}
		s.Resolved = s.source.resolved
		g.Secrets.AddVersion(s.source.tree.Root, s.Source, s.Resolved, s.Commit, s.source.dir)
	}
	g.Unlike = g.findUnlike()
	g.warnIfOneCommit()
	mayFallBack, err := g.chooseRuntime(ctx, engine.Connect)
	if err != nil {
		return nil, err
	}
	if err := g.each(ctx, func(s *Session, ctx context.Context) error { return s.images.build(ctx) }); err != nil {
		return nil, err
	}
	err = g.tryRuntimes(ctx, mayFallBack, func() error { return errors.Join(g.stop(), g.each(ctx, (*Session).start)) })
	if err != nil {
		return nil, err
	}
	g.Kernel = g.Sessions[0].connection.kernel
	return g, g.each(ctx, g.finishAlike())
}

func (g *Group) each(ctx context.Context, do func(*Session, context.Context) error) error {
	sides, ctx := errgroup.WithContext(ctx)
	for _, s := range g.Sessions {
		sides.Go(func() error {
			err := do(s, ctx)
			if err != nil && s.Name != "" && !errors.As(err, new(unusable)) {
				err = fmt.Errorf("%s: %w", s.Name, err)
			}
			return err
		})
	}
	return sides.Wait()
}

func (g *Group) stop() error {
	errs := make([]error, len(g.Sessions))
	var stopping sync.WaitGroup
	for i, s := range g.Sessions {
		stopping.Go(func() { errs[i] = s.connection.stop() })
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

// run is what the sides of one run share. It is safe for concurrent use once its runtime is chosen.
type run struct {
	Config
	inputs       Inputs
	written      compile.Scenario // for no side
	engine       *engine.Engine
	scratch      func() (*scratch.Dir, error)
	usedScratch  atomic.Bool
	interception interception
	// prefersLocal is set while the local runtime is still to be tried before a bare image.
	prefersLocal bool

	mu       sync.Mutex
	warnings []string
}

func newRun(config Config) *run {
	if config.Secrets == nil {
		config.Secrets = mask.Of(config.Scenario)
	}
	r := &run{Config: config, written: compile.Of(config.Scenario)}
	r.scratch = sync.OnceValues(func() (*scratch.Dir, error) {
		r.usedScratch.Store(true)
		return scratch.New()
	})
	return r
}

// Arch returns the architecture that trials run on.
func (r *run) Arch() string {
	if r.Runtime == Docker {
		return r.engine.Arch
	}
	return runtime.GOARCH
}

// sameKernel reports whether the host's programs stand a chance of being usable.
func (r *run) sameKernel() bool { return r.Runtime == Local || r.engine.Kernel == local.Kernel() }

// Warn reports something now, and keeps it for the report.
func (r *run) Warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, message) {
		r.warnings = append(r.warnings, message)
		r.Log(message)
	}
}

// Warnings returns all warnings so far.
func (r *run) Warnings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.warnings)
}
