package harness

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/racewindow/racewindow/internal/judge"
)

const (
	// A sweep always runs a trial for each core, up to so many.
	sweepJobs = 4
	// It starts more, up to so many, while those under way only wait.
	mostSweepJobs = 20
	// A limit that is tighter than this could be missed for sharing a core.
	roomyLimit = 500 * time.Millisecond
)

// crowding is how many trials run at once.
type crowding struct {
	jobs int // so many always do
	most int // and up to so many, if each further one finds room
	// awaitRoom returns when the machine can take another.
	awaitRoom func(context.Context) error
}

// crowdingOf returns that of a side's trials at points.
func (j *job) crowdingOf(s *liveSide) crowding {
	if j.Jobs > 0 {
		return crowding{jobs: j.Jobs, most: j.Jobs}
	}
	tightest, hasLimit := tightestLimit(s.Model)
	c := crowding{
		jobs:      min(runtime.NumCPU(), sweepJobs),
		most:      mostSweepJobs,
		awaitRoom: func(ctx context.Context) error { return s.AwaitRoom(ctx, hasLimit) },
	}
	if hasLimit {
		c.jobs = 1
	}
	if hasLimit && tightest < roomyLimit {
		c.most = 1
	}
	return c
}

func tightestLimit(model judge.Model) (tightest time.Duration, hasLimit bool) {
	for _, rule := range model.Rules {
		if !rule.Timed {
			continue
		}
		limit, _ := time.ParseDuration(rule.Limit) // one that is no plain time counts as the tightest
		if !hasLimit || limit < tightest {
			tightest = limit
		}
		hasLimit = true
	}
	return tightest, hasLimit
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
	var room chan struct{}
	for running-ended >= max(c.jobs, 1) {
		if room == nil && running-ended < c.most {
			room = make(chan struct{})
			go func() {
				if c.awaitRoom(ctx) == nil { // a probe that is lost shows in the trials
					close(room)
				}
			}()
		}
		select {
		case <-finished:
			ended++
		case <-room:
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
