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

// Trial is the trial that the requests are sent in.
type Trial interface {
	Now() time.Duration
	// TargetGone reports whether the target can run no more code of its own.
	TargetGone() bool
}

// Client has one thread for each request in flight. They share what is under mu;
// the rest is only read once they have started.
type Client struct {
	spec  wire.HTTPClient
	box   Box
	trial Trial

	stopping  *latch.Latch
	finishing *latch.Latch
	abandon   context.CancelFunc
	workers   sync.WaitGroup

	mu      sync.Mutex
	signal  time.Duration // 0 until the first request to stop
	tallies []probes.Requests
	earlier map[int]int // the answers from before that, by status
}

// New returns a client that has not started.
func New(spec wire.HTTPClient, box Box, trial Trial) *Client {
	return &Client{
		spec:      spec,
		box:       box,
		trial:     trial,
		stopping:  latch.New(),
		finishing: latch.New(),
		abandon:   func() {},
		earlier:   map[int]int{},
	}
}

// Check finds nothing: whether the URL answers shows only once the target runs.
func (c *Client) Check() error { return nil }

// Start starts sending.
func (c *Client) Start() error {
	ctx, abandon := context.WithCancel(context.Background())
	c.abandon = abandon
	for range c.spec.Concurrency {
		c.start(ctx, c.work)
	}
	if c.spec.LastKnock > 0 {
		c.start(ctx, c.knockLast)
	}
	return nil
}

func (c *Client) start(ctx context.Context, body func(context.Context)) {
	c.workers.Add(1)
	c.box.Go(func() {
		defer c.workers.Done()
		body(ctx)
	})
}

// Problem finds none: requests that fail are evidence.
func (c *Client) Problem() string { return "" }

// Stopping notes the moment by which requests count as in flight.
func (c *Client) Stopping() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.signal == 0 {
		c.signal = c.trial.Now()
		c.stopping.Set()
	}
}

// Finish has each worker make one last request, so that the end of the server is seen.
func (c *Client) Finish(_ context.Context, trial *probes.Trial) {
	defer c.abandon()
	c.finishing.Set()
	timeout := time.AfterFunc(lastAnswers, c.abandon)
	defer timeout.Stop()
	c.workers.Wait()
	trial.Requests = append(trial.Requests, c.tallies...)
	trial.Earlier = c.earlier
}

// request is what became of one request.
type request struct {
	at   time.Duration // when all of it had been sent or, failing that, when it was begun
	sent bool
	httpget.Reply
}

func (c *Client) work(ctx context.Context) {
	for {
		last := c.finishing.IsSet()
		answer := c.send(ctx)
		if last {
			return
		}
		if answer == probes.Refused {
			time.Sleep(afterRefusal)
		}
	}
}

// knockLast sends one request at the end of the span for which the program must serve,
// when all other workers may be waiting for their answers.
func (c *Client) knockLast(ctx context.Context) {
	select {
	case <-c.stopping.Done():
	case <-c.finishing.Done():
		return
	}
	select {
	case <-time.After(c.spec.LastKnock):
		c.send(ctx)
	case <-c.finishing.Done():
	}
}

func (c *Client) send(ctx context.Context) probes.Answer {
	r := request{at: c.trial.Now()}
	r.Reply = httpget.Get(ctx, c.box, c.spec.URL, func() {
		r.at = c.trial.Now()
		r.sent = true
	})
	// An answer that only the connection's end ends looks the same when a death cuts it.
	if r.Answer == probes.Served && r.Unframed && c.stopping.IsSet() && c.trial.TargetGone() {
		r.Answer = probes.Unsure
	}
	c.count(r)
	return r.Answer
}

// count keeps only the status of a request that ended before the signal. It leaves out
// one that was begun before it and never fully sent.
func (c *Client) count(r request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.signal == 0 && r.Status != 0 {
		c.earlier[r.Status]++
	}
	inFlight := r.at < c.signal
	if c.signal == 0 || inFlight && !r.sent {
		return
	}
	i := slices.IndexFunc(c.tallies, func(known probes.Requests) bool {
		return known.InFlight == inFlight && known.Answer == r.Answer && known.Status == r.Status
	})
	if i < 0 {
		i = len(c.tallies)
		c.tallies = append(c.tallies, probes.Requests{InFlight: inFlight, Answer: r.Answer, Status: r.Status, First: r.at})
	}
	tally := &c.tallies[i]
	tally.Count++
	tally.First = min(tally.First, r.at)
	tally.Last = max(tally.Last, r.at)
}
