//go:build linux

package ledger

import (
	"cmp"
	"context"
	"time"

	"github.com/racewindow/racewindow/probes"
)

// This file has what a deploy adds to an account. It lasts for long, and may stop many processes, so
// each failure says where it came and how far the server had got.

// awaitSteady waits until no replica turns requests away any more, as one may that has passed its probe too
// soon. What they answer until then would otherwise pass for usual. It returns when that was.
func (l *Ledger) awaitSteady(ctx context.Context) time.Duration {
	const quiet = 100 * time.Millisecond
	for ; ; time.Sleep(firstLook) {
		l.mu.Lock()
		now, first := l.now(), l.record.FirstServed
		isSteady := now >= max(first, l.lastWarmUp)+quiet || now >= first+warmUp || ctx.Err() != nil
		if isSteady {
			l.steadyAt = now
		}
		l.mu.Unlock()
		if isSteady {
			return now
		}
	}
}

// isUnsteady is called under the lock. It reports whether a time is before the end of that wait.
func (l *Ledger) isUnsteady(at time.Duration) bool {
	return l.options.Deploy == probes.Rollout && (l.steadyAt == 0 || at < l.steadyAt)
}

// noteFailure is called under the lock, for an operation that was not served.
func (l *Ledger) noteFailure(e *entry) {
	a := e.attempt
	on := a.link.Load()
	if e.Replica = a.refuser; on != nil {
		e.Replica = on.Replica()
	}
	switch isBehindProxy := l.options.Deploy == probes.Rollout && e.Replica == ""; {
	case on == nil, e.Answer == probes.Unsure:
		e.Stage = ""
	case isBehindProxy && a.isPassedOn:
		e.Stage = probes.Read
	case isBehindProxy, e.Cause == "":
		e.Stage = ""
	case on.ClosedBefore(a.offset):
		e.Stage = probes.Unread
	case a.heard.Load(), e.Cause == probes.ByFIN: // to close with bytes unread is to reset
		e.Stage = probes.Read
	default:
		e.Stage = cmp.Or(a.latest, a.stage)
	}
	e.Afterwards = l.overAt != 0 && e.Began > l.overAt && e.Answer == probes.Errored
	l.isDown = l.isDown || e.Answer != probes.Unsure && !e.Reused
}

// noteService is called under the lock, for one that was.
func (l *Ledger) noteService() {
	gap, longest := probes.Span{From: l.lastServed, To: l.now()}, l.record.Downtime
	if l.isDown && gap.From != 0 && gap.To-gap.From > longest.To-longest.From {
		l.record.Downtime = gap
	}
	l.lastServed, l.isDown = gap.To, false
}

// NotePassedOn comes just before the signal of a replica that listens. It marks the requests that the
// server in front of it has in hand.
func (l *Ledger) NotePassedOn() {
	l.NoteStages()
	l.mu.Lock()
	defer l.mu.Unlock()
	for a := range l.open {
		a.isPassedOn = a.isPassedOn || a.inHand
	}
}

// AwaitServedAgain waits until the client is served once more, if it ever was. If the context ends
// first, it is stranded.
func (l *Ledger) AwaitServedAgain(ctx context.Context, since time.Duration) {
	for ; ; time.Sleep(WatchInterval) {
		l.mu.Lock()
		isServed := l.lastServed == 0 || l.lastServed > since
		if l.record.Stranded = !isServed; isServed {
			l.overAt = l.now()
		}
		l.mu.Unlock()
		if isServed || ctx.Err() != nil {
			return
		}
	}
}
