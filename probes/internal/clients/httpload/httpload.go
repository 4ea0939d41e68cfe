// Package httpload keeps GET requests in flight, each on a connection of its own,
// and counts what became of those that the stop could affect.
package httpload

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/internal/httpget"
	"github.com/racewindow/racewindow/internal/wire"
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/latch"
)

const (
	// afterRefusal is the pause before a closed port is tried again.
	afterRefusal = time.Millisecond
	// lastAnswers is how long requests may stay open once the programs are gone. Those
	// to a program end at once; only a service can take longer.
	lastAnswers = time.Second
)

// Box is the trial's network, and its threads.
type Box interface {
	httpget.Dialer
	// Go calls body on a new thread, from which dialling costs no hand-over.
	Go(body func())
}

// Client has one thread for each request in flight. They share what is under mu;
// the rest is only read once they have started.
type Client struct {
	spec wire.HTTPClient
	box  Box
	now  func() time.Duration

	finishing *latch.Latch
	abandon   context.CancelFunc
	workers   sync.WaitGroup

	mu      sync.Mutex
	signal  time.Duration // 0 until the first request to stop
	tallies []probes.Requests
}

// New returns a client that dates its requests by now.
func New(spec wire.HTTPClient, box Box, now func() time.Duration) *Client {
	return &Client{spec: spec, box: box, now: now, finishing: latch.New(), abandon: func() {}}
}

// Check finds nothing: whether the URL answers shows only once the target runs.
func (c *Client) Check() error { return nil }

// Start starts sending.
func (c *Client) Start() error {
	ctx, abandon := context.WithCancel(context.Background())
	c.abandon = abandon
	for range c.spec.Concurrency {
		c.workers.Add(1)
		c.box.Go(func() {
			defer c.workers.Done()
			c.work(ctx)
		})
	}
	return nil
}

// Problem finds none: requests that fail are evidence.
func (c *Client) Problem() string { return "" }

// Stopping notes the moment by which requests count as in flight.
func (c *Client) Stopping() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.signal == 0 {
		c.signal = c.now()
	}
}

// Finish has each worker make one last request, so that the end of the server is seen.
func (c *Client) Finish(trial *probes.Trial) {
	defer c.abandon()
	c.finishing.Set()
	timeout := time.AfterFunc(lastAnswers, c.abandon)
	defer timeout.Stop()
	c.workers.Wait()
	trial.Requests = append(trial.Requests, c.tallies...)
}

// request is what became of one request.
type request struct {
	at     time.Duration // when all of it had been sent or, failing that, when it was begun
	sent   bool
	answer probes.Answer
}

func (c *Client) work(ctx context.Context) {
	for {
		last := c.finishing.IsSet()
		r := request{at: c.now()}
		_, r.answer = httpget.Get(ctx, c.box, c.spec.URL, func() {
			r.at = c.now()
			r.sent = true
		})
		c.count(r)
		if last {
			return
		}
		if r.answer == probes.Refused {
			time.Sleep(afterRefusal)
		}
	}
}

// count leaves out a request that ended before the signal, or that was begun before
// it and never fully sent.
func (c *Client) count(r request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inFlight := r.at < c.signal
	if c.signal == 0 || inFlight && !r.sent {
		return
	}
	i := slices.IndexFunc(c.tallies, func(known probes.Requests) bool {
		return known.InFlight == inFlight && known.Answer == r.answer
	})
	if i < 0 {
		i = len(c.tallies)
		c.tallies = append(c.tallies, probes.Requests{InFlight: inFlight, Answer: r.answer, First: r.at})
	}
	tally := &c.tallies[i]
	tally.Count++
	tally.First = min(tally.First, r.at)
	tally.Last = max(tally.Last, r.at)
}
