package main

import (
	"errors"
	"sync/atomic"
	"time"
)

const (
	batchSize  = 6
	flushEvery = 15 * time.Millisecond
)

type reading struct {
	account string
	units   uint64
}

// batcher stores readings once it has enough, or they have waited for long enough.
type batcher struct {
	book     *book
	readings chan reading
	ended    chan error
	stored   atomic.Int64
}

func startBatcher(into *book) *batcher {
	b := &batcher{book: into, readings: make(chan reading, 4*batchSize), ended: make(chan error)}
	go func() { b.ended <- b.gather() }()
	return b
}

func (b *batcher) add(r reading) {
	b.readings <- r
}

// stop returns once all readings are stored. None may be added after it.
func (b *batcher) stop() error {
	close(b.readings)
	return <-b.ended
}

func (b *batcher) gather() (failures error) {
	due := time.NewTicker(flushEvery)
	defer due.Stop()
	var batch []reading
	for open := true; open; {
		var next reading
		select {
		case next, open = <-b.readings:
			if !open {
				break
			}
			if batch = append(batch, next); len(batch) < batchSize {
				continue
			}
		case <-due.C:
		}
		failures = errors.Join(failures, b.flush(batch))
		batch = batch[:0]
	}
	return failures
}

func (b *batcher) flush(batch []reading) error {
	if len(batch) == 0 {
		return nil
	}
	if err := b.book.enter(batch); err != nil {
		return err
	}
	b.stored.Add(int64(len(batch)))
	return nil
}
