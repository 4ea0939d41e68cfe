package harness

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// batch is a number of trials, to be run so many at a time.
type batch struct {
	size int
	jobs int
	// enough, if set, is asked before each trial. It returns a reason to leave the rest.
	enough func() string
}

// run calls do for each index in order, until one fails. It returns the reason for which
// trials were left, if there was one.
func (b batch) run(ctx context.Context, do func(context.Context, int) error) (cut string, err error) {
	var reason atomic.Pointer[string]
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(b.jobs, 1))
	for i := 0; i < b.size && reason.Load() == nil && err == nil; i++ {
		err = context.Cause(ctx)
		group.Go(func() error {
			if b.enough != nil {
				if why := b.enough(); why != "" {
					reason.CompareAndSwap(nil, &why)
					return nil
				}
			}
			return do(ctx, i)
		})
	}
	err = cmp.Or(group.Wait(), err)
	if why := reason.Load(); why != nil {
		cut = *why
	}
	return cut, err
}

// runBatch runs a batch of the run's own trials, and notes in the manifest if it was cut.
func (j *job) runBatch(ctx context.Context, b batch, do func(context.Context, int) error) error {
	cut, err := b.run(ctx, do)
	j.manifest.Cut = cmp.Or(cut, j.manifest.Cut)
	return err
}
