//go:build linux

package actions

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/run/program"
	"github.com/racewindow/racewindow/probes/wire"
)

// Restart gives a program whose life has ended another, waits for that to recover, and stops
// it. It must be called from the sandbox's first thread.
func Restart(ctx context.Context, spec wire.Restart, p *program.Program, missing Missing) (*probes.Restart, error) {
	launched := p.Life().Now()
	life, err := p.Relaunch(spec)
	if err != nil {
		return nil, err
	}
	record, err := life.Recover(ctx, spec, launched)
	if err != nil {
		return nil, err
	}
	if record.Recovery == probes.Recovered && spec.Patience > 0 {
		if record.Behind, err = catchUp(ctx, spec, life, missing, launched+spec.Within); err != nil {
			return nil, err
		}
	}
	switch {
	case record.Recovery == probes.Quit:
	case record.Recovery == probes.Stuck && !mayYetFlush(life):
		life.Kill(true)
	default:
		err = Take(ctx, spec.Stop, []*program.Program{p}, noLoad{})
	}
	record.Exit = life.Record().Exit
	record.Killed = life.Record().AtKill != nil
	var halt *program.Halt
	if errors.As(err, &halt) && halt.Ending == probes.ExitedEarly { // it has spared us the stop
		return record, nil
	}
	return record, err
}

// Missing counts the ids that were accepted, and are not yet kept.
type Missing func(context.Context) (int, error)

// catchUp lets a life run for as long as ids are missing, and now and then one fewer. It reports
// whether that was still so at the deadline.
func catchUp(
	ctx context.Context, spec wire.Restart, life *program.Life, missing Missing, deadline time.Duration,
) (behind bool, err error) {
	fewest := math.MaxInt
	var progressed time.Duration
	for {
		now, err := missing(ctx)
		if now < fewest {
			fewest = now
			progressed = life.Now()
		}
		if err != nil || now == 0 || life.Now()-progressed >= spec.Patience {
			return false, err
		}
		if life.Now() >= deadline {
			return true, nil
		}
		if wake, err := life.WaitUntil(ctx, life.Now()+spec.Quiet); err != nil || wake == program.Gone {
			return false, err
		}
	}
}

// mayYetFlush reports whether a life that is stuck may only have kept the awaited line in its
// buffer. A plain stop brings that to light.
func mayYetFlush(life *program.Life) bool { return life.WasReady() && life.AwaitsLine() }

// noLoad stands for the clients in a later life, by when they have finished.
type noLoad struct{}

func (noLoad) Problem() string     { return "" }
func (noLoad) Hooking()            {}
func (noLoad) Stopping()           {}
func (noLoad) Stopped(probes.Span) {}
