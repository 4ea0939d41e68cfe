//go:build linux

package ledger

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
)

// Attempt is an operation under way. It belongs to the goroutine that makes it, which tells
// it of its progress.
type Attempt struct {
	ID   int
	Role probes.Role

	Content Content // of its answer

	ledger   *Ledger
	began    time.Duration
	reused   atomic.Bool
	offset   int64         // how much its connection had carried before it
	refuser  string        // the replica to which it could not connect
	lastSend time.Duration // when the write began that made it count as sent

	// The ledger reads these while it is under way.
	link     atomic.Pointer[link.Link]
	linked   atomic.Int64 // when it got that
	sent     atomic.Int64
	heard    atomic.Bool
	cancel   atomic.Pointer[func()] // ends it, where closing its connection is not the way
	timedOut atomic.Bool
	ended    atomic.Bool

	progress // guarded by the ledger's lock
}

// Diverted is the answer to an attempt that went to some other replica. It is not counted.
const Diverted probes.Answer = "diverted"

// Result is what its protocol makes of an attempt.
type Result struct {
	Answer   probes.Answer
	Status   int
	Code     string
	Cause    probes.Cause
	Messages int
	// Unframed is set if nothing but the connection's end ended the answer.
	Unframed bool
}

// BeginNow says that it has been kept waiting until now, by racewindow. It must have no connection yet.
func (a *Attempt) BeginNow() { a.began = a.ledger.now() }

// Use says which connection it has got.
func (a *Attempt) Use(l *link.Link) {
	if a.link.Load() != l {
		a.reused.Store(l.Carry())
		a.linked.Store(int64(a.ledger.now()))
	}
	a.offset = l.Written()
	a.link.Store(l)
}

// Send calls write, which sends the request or a part of it. It counts as sent with its first
// part, since from then on the server has it in hand.
func (a *Attempt) Send(write func() error) error {
	if a.sent.Load() != 0 {
		return write()
	}
	a.lastSend = a.ledger.now()
	err := write()
	if err == nil {
		a.sent.Store(int64(a.ledger.now()))
	}
	return err
}

// Hear says that some of its answer has come. Any goroutine may say so.
func (a *Attempt) Hear() { a.heard.Store(true) }

// CancelBy says how it is to be given up at its timeout, in place of a close of its connection.
func (a *Attempt) CancelBy(cancel func()) { a.cancel.Store(&cancel) }

// Ended reports whether it has. Any goroutine may ask.
func (a *Attempt) Ended() bool { return a.ended.Load() }

// Waiting reports whether it is known that the server has yet to read it. Any goroutine may ask.
func (a *Attempt) Waiting() bool {
	l := a.link.Load()
	if l == nil || a.heard.Load() {
		return false
	}
	stage := l.Stage()
	return stage == probes.Queued || stage == probes.Unread
}

// NotOpened returns the result of an attempt for which [link.Set.Open] failed.
func (a *Attempt) NotOpened(l *link.Link, err error) Result {
	if failure, is := errors.AsType[*link.RouteError](err); is {
		a.refuser = failure.Replica
	}
	switch {
	case l != nil:
		if l.Record().EndedBy == probes.ByClient && !a.ledger.abandoned.Load() && !a.timedOut.Load() {
			return Result{Answer: probes.Garbled, Cause: probes.ByTLS}
		}
		return a.Broken()
	case errors.Is(err, link.ErrDiverted):
		return Result{Answer: Diverted}
	case errors.Is(err, link.ErrNoReplica):
		return Result{Answer: probes.Refused, Cause: probes.NoReplica}
	case errors.Is(err, context.Canceled):
		return Result{Answer: probes.Unsure, Cause: probes.ByClient}
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, syscall.EMFILE):
		return Result{Answer: probes.Unsure, Cause: probes.Overloaded}
	case errors.Is(err, syscall.ECONNRESET) && a.ledger.options.Deploy != "": // it had got into a queue
		return Result{Answer: probes.Refused, Cause: probes.ByReset}
	default:
		return Result{Answer: probes.Refused, Cause: probes.ByConnect}
	}
}

// Broken returns the result of an attempt whose answer could not be read to its end. The
// connection tells why: if nobody had ended that, then what came was not the protocol.
func (a *Attempt) Broken() Result {
	switch by := a.link.Load().Record().EndedBy; {
	case a.ledger.abandoned.Load() && !a.timedOut.Load(): // its answer may have lain there whole
		return Result{Answer: probes.Unsure, Cause: probes.ByClient}
	case by == probes.ByFIN, by == probes.ByReset:
		return Result{Answer: probes.Reset, Cause: by}
	case a.timedOut.Load():
		return Result{Answer: probes.Reset, Cause: probes.TimedOut}
	default:
		return Result{Answer: probes.Garbled, Cause: probes.ByGarbage}
	}
}

// BrokenAfter is [Attempt.Broken] for an answer whose head had come, with this status. If
// that had opened a stream, the stream is cut.
func (a *Attempt) BrokenAfter(status int, streaming bool) Result {
	result := a.Broken()
	result.Status = status
	if streaming && result.Answer != probes.Unsure {
		result.Answer = probes.Cut
	}
	return result
}
