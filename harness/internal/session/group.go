// Package session gets the sides of a run ready for trials: their files, their
// builds and images, and a probe for each.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/engine"
	"github.com/racewindow/racewindow/harness/internal/scratch"
	"github.com/racewindow/racewindow/internal/store"
	"github.com/racewindow/racewindow/scenarios"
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
	Log    func(string) // told of what takes a while, and of warnings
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
