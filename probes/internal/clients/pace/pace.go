//go:build linux

// Package pace is a client that racewindow plays itself. It says when each operation
// begins, and on whose connections. What an operation is, is its protocol's to say.
package pace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/ledger"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
)

const (
	// afterFailure is a worker's pause after an operation that was not answered.
	afterFailure = time.Millisecond
	// longestPause is what that doubles to, for as long as a stopping target refuses.
	longestPause = 32 * time.Millisecond
	// afterGoodbye is its pause before it opens a stream again during the shutdown, as a
	// browser or a library would make one.
	afterGoodbye = time.Second
	// longestRest keeps a watch that was itself kept waiting from missing a whole drain.
	longestRest = 10 * time.Millisecond
	// lastAnswers is how long operations may stay open once the programs are gone. Those
	// to a program end at once; only a service can take longer.
	lastAnswers = time.Second
	// longestBacklog is how long that can become while the client is itself behind with them.
	longestBacklog = 20 * time.Second
	// mostOutstanding bounds the operations that are sent on schedule, and have not ended.
	mostOutstanding = 10_000
)

// Client has a goroutine for each operation under way. Its methods belong to the sandbox's
// first thread, but for HealthCheck.
type Client struct {
	*Speaker
	spec wire.Calls
	span time.Duration
	// outlived is set in a deploy, where the programs are still there when it ends.
	outlived bool

	stopping    *latch.Latch
	finishing   *latch.Latch
	alive       context.Context // until its operations are abandoned
	abandon     context.CancelFunc
	running     sync.WaitGroup
	watcher     sync.WaitGroup
	outstanding atomic.Int32
	unbegun     atomic.Int32 // operations that wait for their first turn
	started     bool
	startedAt   time.Duration
}

// New returns a client that has not started.
func New(spec wire.Client, setting Setting) (*Client, error) {
	speaker, err := NewSpeaker(spec, setting)
	if err != nil {
		return nil, err
	}
	c := &Client{
		Speaker:   speaker,
		spec:      *spec.Calls,
		span:      setting.Drain.Span,
		outlived:  setting.Drain.Deploy != "",
		stopping:  latch.New(),
		finishing: latch.New(),
	}
	c.alive, c.abandon = context.WithCancel(context.Background())
	return c, nil
}

// Check finds nothing: whether the server answers shows only once the target runs.
func (c *Client) Check() error { return nil }

// Problem finds none: operations that fail are evidence.
func (c *Client) Problem() string { return "" }

// Start starts sending.
func (c *Client) Start() error {
	c.started = true
	c.startedAt = c.now()
	c.watcher.Go(c.watch)
	for range c.spec.Idle {
		c.running.Go(func() { c.call(c.caller(lyingIdle), probes.Idler) })
	}
	nextWorker := c.workerCallers()
	for range c.spec.Workers {
		c.running.Go(func() { c.work(nextWorker()) })
	}
	if c.spec.Interval > 0 {
		c.running.Go(c.keepSchedule)
	}
	return nil
}

// AwaitServed returns when the client, which has started, was first served, or when it gave that up.
func (c *Client) AwaitServed(ctx context.Context) time.Duration {
	if c.spec.Hopeless {
		return c.startedAt
	}
	return c.Ledger.AwaitServed(ctx, c.startedAt)
}

// call makes an operation, which begins when it has its turn.
func (c *Client) call(caller Caller, role probes.Role) probes.Answer {
	c.unbegun.Add(1)
	turn.Take()
	defer turn.Give()
	c.unbegun.Add(-1)
	return c.carryOut(caller, c.Ledger.Begin(role))
}

func (c *Client) carryOut(caller Caller, attempt *ledger.Attempt) probes.Answer {
	result := caller.Call(c.alive, attempt)
	c.Ledger.End(attempt, result)
	return result.Answer
}

// work makes one last operation once the programs are gone, so that their end is seen.
func (c *Client) work(caller Caller) {
	for pause := afterFailure; ; {
		last := c.finishing.IsSet()
		if last && c.outlived {
			return
		}
		answer := c.call(caller, "")
		switch {
		case last, answer == ledger.Diverted:
			return
		case c.streams && c.stopping.IsSet():
			c.sleepUntil(time.Now().Add(afterGoodbye))
		case (answer == probes.Refused || answer == probes.Errored && c.outlived) && c.stopping.IsSet():
			c.sleepUntil(time.Now().Add(pause))
			pause = min(2*pause, longestPause)
		case c.streams, answer != probes.Served && answer != probes.Errored:
			time.Sleep(afterFailure)
		case answer == probes.Served && c.outlived:
			pause = afterFailure
		}
	}
}

// watching lets one client look at a time. A look cannot wait for a turn, and all at once could take every core.
var watching sync.Mutex

// watch has the ledger follow the operations, with at most a quarter of a processor.
func (c *Client) watch() {
	const restFactor = 3
	for rest := ledger.WatchInterval; ; {
		if time.Sleep(rest); c.alive.Err() != nil || c.finishing.IsSet() && !c.outlived {
			return
		}
		watching.Lock()
		began := time.Now()
		c.Ledger.Watch()
		watching.Unlock()
		rest = min(max(ledger.WatchInterval, restFactor*time.Since(began)), longestRest)
	}
}

// keepSchedule makes up for any time that it loses, so that the rate holds.
func (c *Client) keepSchedule() {
	caller := c.caller(onSchedule)
	for due := time.Now(); c.sleepUntil(due); due = due.Add(c.spec.Interval) {
		c.callBeside(caller)
	}
}

// callBeside does not wait for the operation.
func (c *Client) callBeside(caller Caller) {
	if c.outstanding.Load() >= mostOutstanding {
		c.Ledger.End(c.Ledger.Begin(""), ledger.Result{Answer: probes.Unsure, Cause: probes.Overloaded})
		return
	}
	c.outstanding.Add(1)
	c.running.Go(func() {
		defer c.outstanding.Add(-1)
		c.call(caller, "")
	})
}

// sleepUntil reports false if the programs have gone first.
func (c *Client) sleepUntil(due time.Time) bool {
	select {
	case <-time.After(time.Until(due)):
	case <-c.finishing.Done():
	}
	return !c.finishing.IsSet()
}

// Hooking is called just before a hook.
func (c *Client) Hooking() { c.Ledger.Hooking() }

// Stopping is called just before the stop goes out.
func (c *Client) Stopping() {
	c.stopping.Set()
	c.Ledger.Stopping()
}

// Stopped gives the span within which it did.
func (c *Client) Stopped(stop probes.Span) {
	c.Ledger.Stopped(stop)
	if c.span > 0 {
		signal := time.Now().Add(stop.From - c.now())
		c.running.Go(func() { c.checkThroughout(signal) })
	}
}

// Gone says that the programs are, so that it begins only its last operations.
func (c *Client) Gone() {
	if c.spec.Workers == 0 && !c.outlived && c.stopping.IsSet() && !c.finishing.IsSet() {
		c.HealthCheck()
	}
	c.finishing.Set()
}

// Finish lets the operations end, and records them.
func (c *Client) Finish(ctx context.Context, trial *probes.Trial) {
	if !c.started {
		c.abandon()
		return
	}
	c.Gone()
	giveUp := func() {
		c.Ledger.Abandon()
		c.abandon()
		c.Links.Shut()
	}
	go func() {
		if c.outwait(c.lastWait(ctx)) {
			giveUp()
		}
	}()
	c.running.Wait()
	if !c.outlived {
		c.Links.AwaitLastWords(c.alive)
	}
	giveUp()
	c.watcher.Wait()
	trial.Clients = append(trial.Clients, c.Ledger.Close(c.Links.Opened()))
}

// lastWait returns the time for the last answers. Programs that run on owe one to each request, and
// have no reason to end a stream.
func (c *Client) lastWait(ctx context.Context) time.Duration {
	switch {
	case !c.outlived:
		return lastAnswers
	case c.streams || ctx.Err() != nil:
		return 0
	default:
		return longestBacklog
	}
}

// outwait reports whether the time for the last answers has run out, before they were all in.
func (c *Client) outwait(left time.Duration) bool {
	const look = 10 * time.Millisecond
	for began := time.Now(); left > 0 && time.Since(began) < longestBacklog; {
		select {
		case <-c.alive.Done():
			return false
		case <-time.After(look):
		}
		if c.unbegun.Load() == 0 && !c.Links.AreBehind() {
			left -= look
		}
	}
	return true
}
