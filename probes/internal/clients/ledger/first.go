//go:build linux

package ledger

import (
	"context"
	"net/http"
	"time"

	"github.com/racewindow/racewindow/probes"
)

const (
	// firstAnswer is how long a client may take to be served for the first time.
	firstAnswer = 3 * time.Second
	// warmUp is that time for one whose server says, or shows, that it is not up yet, or is traced and has yet to say anything.
	warmUp = 15 * time.Second
	// firstLook is the time between two looks at whether the program is still there.
	firstLook = 5 * time.Millisecond
)

// Admitted is closed once the client has been served, or a stream of its has opened.
func (l *Ledger) Admitted() <-chan struct{} { return l.admitted }

// Admit says that its stream has opened. Any goroutine may say so.
func (a *Attempt) Admit() {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()
	a.ledger.admit(a)
}

// admit and noteStart are called under the lock.
func (l *Ledger) admit(a *Attempt) {
	l.noteService()
	if l.record.FirstServed == 0 {
		l.record.FirstServed = l.now()
		l.firstBegan = a.began
		close(l.admitted)
	}
}

// noteStart takes in a result, as far as it tells whether the server is up.
func (l *Ledger) noteStart(a *Attempt, result Result) {
	if result.Answer == probes.Served {
		l.admit(a)
	}
	l.warming = result.Answer == probes.Refused || result.Answer == probes.Reset ||
		result.Status >= http.StatusInternalServerError || result.Code == unavailable
	if l.warming {
		l.lastWarmUp = l.now()
	}
}

// AwaitServed returns when the client was first served. It gives up, and returns the present time,
// if that is long in coming since the client started, or if the program has gone.
func (l *Ledger) AwaitServed(ctx context.Context, started time.Duration) time.Duration {
	for ctx.Err() == nil && !l.trial.TargetGone() && !l.giveUpWaiting(started) {
		select {
		case <-l.admitted:
			if l.options.Deploy == probes.Rollout {
				return l.awaitSteady(ctx)
			}
			return l.record.FirstServed // it is written only once, before the channel is closed
		case <-time.After(firstLook):
		}
	}
	return l.now()
}

func (l *Ledger) giveUpWaiting(started time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := firstAnswer
	if l.warming || l.options.Swept && len(l.tallies) == 0 {
		limit = warmUp
	}
	l.record.WaitedInVain = l.record.FirstServed == 0 && l.now()-started > limit
	return l.record.WaitedInVain
}
