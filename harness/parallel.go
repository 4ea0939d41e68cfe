package harness

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/harness/internal/sweep"
)

const (
	// A sweep whose trials have time to spare runs one on each core, up to so many.
	sweepJobs = 4
	// It starts more, up to so many, while those under way only wait.
	mostSweepJobs = 20
)

// crowding is how many trials run at once.
type crowding struct {
	jobs int // so many always do
	// side, if set, has more run as far as its trials have time to spare, and the machine capacity.
	side *liveSide
	// spacing, if set, has one more begin whenever the last has run for so long. 0 is never.
	spacing func() time.Duration
}

// crowdingOf returns that of a side's trials at points.
func (j *job) crowdingOf(s *liveSide) crowding {
	if j.Jobs > 0 {
		return crowding{jobs: j.Jobs}
	}
	return crowding{side: s}
}

// now returns how many trials run in any case, and how many may if each further one finds capacity.
func (c crowding) now() (least, most int) {
	least = max(c.jobs, 1)
	if c.spacing != nil && c.spacing() > 0 {
		return least, mostSweepJobs
	}
	if c.side == nil {
		return least, least
	}
	switch c.side.slack.Company() {
	case sweep.Anyone:
		return max(least, min(runtime.NumCPU(), sweepJobs)), mostSweepJobs
	case sweep.Sleepers:
		return least, mostSweepJobs
	default:
		return least, least
	}
}

// awaitCapacity returns when the machine can take another trial.
func (c crowding) awaitCapacity(ctx context.Context) error {
	if c.spacing != nil {
		select {
		case <-time.After(c.spacing()):
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	wholly := c.side.slack.Company() != sweep.Anyone
	return c.side.AwaitCapacity(ctx, wholly)
}

// batch is a number of trials, to be run side by side.
type batch struct {
	size int
	crowding
	// enough, if set, is asked before each trial. It returns a reason to leave the rest.
	enough func() string
}

// run calls do for each index in order, until one fails. It returns the reason for which
// trials were left, if there was one.
func (b batch) run(ctx context.Context, do func(context.Context, int) error) (cut string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	finished := make(chan struct{}, b.size)
	running := 0
	for i := range b.size {
		running -= b.awaitTurn(ctx, running, finished)
		if b.enough != nil {
			cut = b.enough()
		}
		if err = context.Cause(ctx); err != nil || cut != "" {
			break
		}
		running++
		group.Go(func() error {
			err := do(ctx, i)
			if err == nil { // a failure ends the context, before any other can start
				finished <- struct{}{}
			}
			return err
		})
	}
	return cut, cmp.Or(group.Wait(), err)
}

// awaitTurn returns when another trial may start, or the context has ended. It returns how many
// have finished since its last call.
func (c crowding) awaitTurn(ctx context.Context, running int, finished <-chan struct{}) (ended int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var free chan struct{}
	least, most := c.now()
	for running-ended >= least {
		if free == nil && running-ended < most {
			free = make(chan struct{})
			go func() {
				if c.awaitCapacity(ctx) == nil { // a probe that is lost shows in the trials
					close(free)
				}
			}()
		}
		select {
		case <-finished:
			ended++
		case <-free:
			return ended
		case <-ctx.Done():
			return ended
		}
	}
	return ended
}

// runBatch runs a batch of the run's own trials, and notes in the manifest if it was cut.
func (j *job) runBatch(ctx context.Context, b batch, do func(context.Context, int) error) error {
	cut, err := b.run(ctx, do)
	j.manifest.Cut = cmp.Or(cut, j.manifest.Cut)
	return err
}
