//go:build linux

package ledger

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// This file follows the operations that are under way: how far the server has come with each, how long
// each has waited, and when its client gives it up.

const (
	// WatchInterval is the least time between two calls of [Ledger.Watch].
	WatchInterval = time.Millisecond
	// longestStep is the most own time that two looks vouch for. The whole machine may have stood still.
	longestStep = 5 * time.Millisecond

	// By default, a client waits for so many times its usual latency, and for no less than leastTimeout.
	timeoutFactor = 30
	leastTimeout  = time.Second
	// leastTimeoutInDeploy leaves a successor time to start, while its listener queues.
	leastTimeoutInDeploy = 10 * time.Second
)

// progress is how far the server is known to have come with a request.
type progress struct {
	readAt time.Duration // when it was first seen to have been read; 0 if it was not
	// takenOn is set if the program has slept on it since. A server that turns a request away does so
	// without a pause.
	takenOn bool
	// waited is how much of the program's own time it is known to have gone unanswered for, up to [crossing].
	waited time.Duration

	latest probes.Stage // at the last look that told

	stage probes.Stage // at the signal
	// isHidden is set if the kernel was asked for that, and could not tell.
	isHidden bool
	// inHand is set if, as the stop began, no thread can still have been on its way back from reading it.
	inHand bool
	// isPassedOn is that at the signal of a replica behind the server.
	isPassedOn bool
}

// isOwed reports whether it is too late for the server to turn the request away in silence.
func (p progress) isOwed() bool { return p.inHand || p.takenOn || p.waited >= crossing }

// look is one look at the program.
type look struct {
	proc.Activity
	at time.Duration
}

// Watch is to be called again and again, by one goroutine, while operations are under way. It looks at
// the program only while some request's fate could turn on that.
func (l *Ledger) Watch() {
	open := l.underWay()
	l.expire(open)
	waiting := slices.DeleteFunc(open, func(a *Attempt) bool { return !l.isTimed(a) })
	last := l.lastLook
	if l.lastLook = nil; len(waiting) == 0 {
		return
	}
	now := look{at: l.now()}
	now.Activity = l.trial.Activity()
	l.lastLook = &now
	for _, a := range waiting {
		l.follow(a, cmp.Or(last, &now), &now)
	}
}

// follow takes in what became of a request between two looks, if the kernel shows it still waiting.
func (l *Ledger) follow(a *Attempt, last, now *look) {
	hasListener := a.link.Load().HasListener()
	if !a.link.Load().IsOpen() || a.link.Load().IsBehind() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A new connection races with the close of its listener, whenever the server gets round to it.
	// A queue that builds up while the server warms up is not the stop's doing.
	isWarmingUp := l.options.Swept && l.record.FirstServed == 0 && a.readAt == 0
	if !isWarmingUp && (hasListener || a.reused.Load() || a.stage == probes.Read) {
		own := min(now.OwnTime(last.Activity, now.at-last.at), longestStep)
		a.waited += max(0, own-max(0, a.since()-last.at))
	}
	// One look is not of one instant.
	a.takenOn = a.readAt != 0 && a.readAt < now.at && last != now && last.IsAsleep() && now.IsAsleep()
	// So too if it had read it by the signal, has closed its listener since, and only the thread at a point is kept.
	isStill := func(at *look) bool { return at.Busy == 0 && at.Stopped <= 1 && !a.link.Load().IsAmong(at.Reading) }
	a.takenOn = a.takenOn || a.stage == probes.Read && !hasListener && last != now && isStill(last) && isStill(now)
	if !l.stopping.Load() && l.hook == 0 {
		a.inHand = a.readAt != 0 && a.isOwed()
	}
}

// underWay returns the oldest of those that have a connection.
func (l *Ledger) underWay() []*Attempt {
	l.mu.Lock()
	open := slices.Collect(maps.Keys(l.open))
	l.mu.Unlock()
	open = slices.DeleteFunc(open, func(a *Attempt) bool { return a.link.Load() == nil })
	slices.SortFunc(open, func(a, b *Attempt) int { return cmp.Compare(a.ID, b.ID) })
	return open[:min(len(open), mostLooks)]
}

// since returns when its wait began. In a handshake, that is when it got its connection.
func (a *Attempt) since() time.Duration { return time.Duration(cmp.Or(a.sent.Load(), a.linked.Load())) }

// isTimed reports whether a request's wait is to be measured, and notes if the server has read it. Before
// the stop, most that it has read are answered too soon to be worth a look.
func (l *Ledger) isTimed(a *Attempt) bool {
	l.mu.Lock()
	known, inStop := a.progress, l.stopping.Load() || l.hook != 0
	l.mu.Unlock()
	if a.heard.Load() || known.isOwed() && l.options.Deploy == "" || l.now()-a.since() < WatchInterval/2 {
		return false
	}
	if known.readAt == 0 && a.sent.Load() != 0 {
		stage := a.link.Load().Stage()
		if stage == probes.Read {
			known.readAt = l.now()
		}
		l.mu.Lock()
		a.readAt, a.latest = known.readAt, cmp.Or(stage, a.latest)
		l.mu.Unlock()
	}
	if known.isOwed() {
		return false
	}
	return inStop || known.readAt == 0 || l.now()-known.readAt >= crossing
}

// NoteStages finds out, just before the signal, how far the server has come with each request.
func (l *Ledger) NoteStages() {
	sent := slices.DeleteFunc(l.underWay(), func(a *Attempt) bool { return a.sent.Load() == 0 })
	known := make([]progress, len(sent))
	l.mu.Lock()
	for i, a := range sent {
		known[i] = a.progress
	}
	l.mu.Unlock()
	stages := make([]probes.Stage, len(sent))
	ofLinks := map[*link.Link]probes.Stage{} // on HTTP/2, many share one
	for i, a := range sent {
		on := a.link.Load()
		if a.heard.Load() || known[i].readAt != 0 {
			stages[i] = probes.Read
			continue
		}
		if _, isKnown := ofLinks[on]; !isKnown {
			ofLinks[on] = stageOf(on)
		}
		stages[i] = ofLinks[on]
	}
	activity := sync.OnceValue(l.trial.Activity)
	for i, a := range sent {
		inHand := a.heard.Load() || known[i].inHand
		switch {
		case inHand, stages[i] != probes.Read:
		case a.link.Load().IsAmong(activity().Reading): // only racewindow keeps it from going on
			stages[i] = probes.Unread
		default:
			inHand = activity().Busy == 0 && activity().Stopped <= 1 // the thread at a point, and none that waits behind it
		}
		known[i].inHand = inHand
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, a := range sent {
		a.stage, a.isHidden, a.inHand = stages[i], stages[i] == "", known[i].inHand
	}
}

func stageOf(l *link.Link) probes.Stage {
	stage := l.Stage()
	if stage == probes.Unread && l.Record().HTTP2 { // what is unread may be another's
		return ""
	}
	return stage
}

// expire gives up those that have had no answer within their timeout.
func (l *Ledger) expire(open []*Attempt) {
	for _, a := range open {
		if age := l.now() - a.began; age < cmp.Or(l.options.Timeout, leastTimeout) || !l.isOverdue(a, age) {
			continue
		}
		a.timedOut.Store(true)
		if cancel := a.cancel.Load(); cancel != nil {
			(*cancel)()
		} else {
			_ = a.link.Load().Close() // what became of it is in its record
		}
	}
}

// isOverdue is for one that is older than the least timeout.
func (l *Ledger) isOverdue(a *Attempt, age time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.open[a], a.link.Load().IsBehind(), l.record.Streams && a.heard.Load():
		return false
	case l.options.Timeout > 0:
		return true
	case l.record.Streams && a.Role != probes.HealthCheck: // it may have nothing to say for long
		return false
	case l.options.Deploy != "":
		return age > max(leastTimeoutInDeploy, timeoutFactor*l.usualLatency())
	case !l.cameInStop(a): // it is in flight at the signal, or will be, and so has the grace
		return false
	}
	usual := l.usualLatency()
	return usual > 0 && age > timeoutFactor*usual
}

// cameInStop reports whether it was begun after the signal or, while that is still to come, after the hook.
func (l *Ledger) cameInStop(a *Attempt) bool {
	began := l.hook
	if l.stopping.Load() {
		began = l.stop.To
	}
	return began != 0 && a.began > began
}

// usualLatency returns the median before the signal or, with none, that of the first to be served.
func (l *Ledger) usualLatency() time.Duration {
	left := 0
	for _, n := range l.record.Before {
		left += n
	}
	for _, microseconds := range slices.Sorted(maps.Keys(l.record.Before)) {
		if left -= 2 * l.record.Before[microseconds]; left < 0 {
			return time.Duration(microseconds) * time.Microsecond
		}
	}
	return l.record.FirstServed - l.firstBegan
}
