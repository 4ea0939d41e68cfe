//go:build linux

// Package ledger keeps one client's account of its operations: it places each against the
// signal, counts all of them, and lists a bounded number. It knows no protocol.
package ledger

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

const (
	// mostLooks bounds the requests whose stage is looked up, as the signal waits for that.
	mostLooks = 512
	// mostFates bounds the fates that are told apart by their status.
	mostFates = 64
	// unavailable is what gRPC has for HTTP's 503.
	unavailable = "UNAVAILABLE"
)

// Trial is the trial that the operations are made in. Any goroutine may call it.
type Trial interface {
	Now() time.Duration
	// TargetGone reports whether the target can run no more code of its own.
	TargetGone() bool
	// Activity returns what the target is doing.
	Activity() proc.Activity
	// NextID returns a number that no other operation of the trial has.
	NextID() int
	// Saw tells of an event of the clients', and returns once that has its place.
	Saw(name probes.Name, text string)
}

// Options is how an account is kept.
type Options struct {
	Listed  int           // the most operations that it lists
	Timeout time.Duration // 0 for the default
	Varies  bool          // bodies are not compared
	Proxied bool          // a service may stand between the client and the target
	Deploy  probes.Deploy // that takes the place of the stop
	Swept   bool          // the server is traced, and may be stopped before its first answer
}

// Ledger is safe for concurrent use.
type Ledger struct {
	trial     Trial
	options   Options
	lastLook  *look // belongs to the caller of Watch
	now       link.Clock
	stopping  atomic.Bool
	abandoned atomic.Bool

	mu      sync.Mutex
	open    map[*Attempt]bool
	hook    time.Duration // when the stop's hook began; 0 if none has
	closed  time.Duration // when a connection was first refused under it; 0 if none was
	reached bool          // some operation has had a connection
	stop    probes.Span   // within which the stop went out; zero until it has
	waiting []*entry      // those that ended while it was going out
	tallies map[probes.Fate]int
	record  probes.Client
	sample  sample

	admitted    chan struct{}           // closed once the client has been served
	firstBegan  time.Duration           // when the operation began with which it was
	firstBodies map[probes.Fate]outline // by status
	warming     bool                    // its latest operation ended as those to a server that is not up do

	lastServed time.Duration
	isDown     bool          // an operation has failed since, in a deploy
	lastWarmUp time.Duration // when one last failed as it does at a server that is not up yet
	steadyAt   time.Duration // when all the replicas of a rollout were found to serve, if they were
	overAt     time.Duration // when the client was served again once that was over, if it was

	keepsServed bool
	served      []Served
}

// Served is a request that was served.
type Served struct {
	ID     int
	Status int
	Sent   time.Duration
	Ended  time.Duration
}

// KeepServed has every served request remembered. It must be called before the first begins.
func (l *Ledger) KeepServed() { l.keepsServed = true }

// Served returns them, once the account is closed.
func (l *Ledger) Served() []Served { return l.served }

// New begins the account of a client, whose Key, Protocol and Streams are given.
func New(client probes.Client, options Options, trial Trial) *Ledger {
	client.Tallies = []probes.Tally{}
	client.Before = map[int]int{}
	client.During = map[int]int{}
	return &Ledger{
		trial:   trial,
		options: options,
		now:     trial.Now,
		open:    map[*Attempt]bool{},
		tallies: map[probes.Fate]int{},
		record:  client,
		sample:  newSample(options.Listed),

		admitted:    make(chan struct{}),
		firstBodies: map[probes.Fate]outline{},
	}
}

// Begin begins an operation.
func (l *Ledger) Begin(role probes.Role) *Attempt {
	a := &Attempt{ID: l.trial.NextID(), Role: role, ledger: l, began: l.now()}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[a] = true
	return a
}

// End ends one.
func (l *Ledger) End(a *Attempt, result Result) {
	e := &entry{attempt: a, Operation: probes.Operation{
		ID:       a.ID,
		Role:     a.Role,
		Began:    a.began,
		Sent:     time.Duration(a.sent.Load()),
		Ended:    l.now(),
		Messages: result.Messages,
		Fate:     probes.Fate{Answer: result.Answer, Status: result.Status, Code: result.Code, Cause: result.Cause},
	}}
	e.outlivedTarget = (result.Unframed || result.Answer == probes.Reset) && l.stopping.Load() && l.trial.TargetGone()
	body := a.Content.outline()
	// An answer that only the connection's end ends looks the same when a death cuts it.
	if result.Answer == probes.Served && e.outlivedTarget {
		e.Answer = probes.Unsure
		e.Cause = probes.Unframed
	}
	if result.Answer == probes.Refused {
		l.trial.Saw(probes.FirstRefused, l.record.Key)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, a)
	a.ended.Store(true)
	if result.Answer == Diverted {
		return
	}
	l.noteStart(a, result)
	if e.Answer == probes.Served && !l.record.Streams && !l.options.Varies {
		l.compare(e, body)
	}
	if l.stopping.Load() && l.stop.To == 0 {
		l.waiting = append(l.waiting, e)
	} else {
		l.count(e)
	}
}

// GoAway tells of a GOAWAY.
func (l *Ledger) GoAway() { l.trial.Saw(probes.GoAway, l.record.Key) }

// Hooking is called just before a hook, with which the stop then begins.
func (l *Ledger) Hooking() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hook = cmp.Or(l.hook, l.now())
}

// Stopping is called just before the stop goes out. It notes how far the server has come
// with each request.
func (l *Ledger) Stopping() {
	l.mu.Lock()
	l.stopping.Store(true)
	l.mu.Unlock()
	l.NoteStages()
}

// Stopped gives the span within which the stop went out.
func (l *Ledger) Stopped(stop probes.Span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stop = stop
	l.countWaiting()
}

func (l *Ledger) countWaiting() {
	for _, e := range l.waiting {
		l.count(e)
	}
	l.waiting = nil
}

// Abandon says that what fails from now on is racewindow's doing.
func (l *Ledger) Abandon() { l.abandoned.Store(true) }

func (l *Ledger) count(e *entry) {
	l.reached = l.reached || e.attempt.link.Load() != nil
	// What fails under the hook is the stop's doing, unless the server has yet to listen.
	underHook := l.hook != 0 && e.Ended > l.hook && e.timing(l.stop) == probes.Earlier
	if underHook && l.reached && e.Answer == probes.Refused {
		l.closed = cmp.Or(l.closed, e.Ended)
	}
	switch {
	case underHook && l.closed != 0 && e.Answer == probes.Served: // the hook has begun the drain
		e.settle(probes.Span{From: l.closed, To: l.closed})
	case !underHook || !l.reached || e.Answer == probes.Served:
		e.settle(l.stop)
		e.weighRefusal(l.stop.From, l.options.Proxied)
	case l.record.Program != "": // it was sent before that program's signal, and the stop of another has cost it
		e.settle(probes.Span{From: e.Ended, To: e.Ended})
	default:
		e.settle(probes.Span{From: l.hook, To: l.hook})
		e.weighRefusal(l.hook, l.options.Proxied)
	}
	if l.options.Deploy != "" && e.Timing != probes.Earlier && e.Answer != probes.Served {
		l.noteFailure(e)
	}
	e.WarmUp = e.Timing == probes.Earlier && e.Answer != probes.Served && (l.record.FirstServed == 0 || e.Began < l.firstBegan || l.isUnsteady(e.Began))
	tally := l.tallyOf(e.Fate, e.at())
	tally.Count++
	tally.Spent += e.Ended - e.Began
	tally.First = min(tally.First, e.at())
	tally.Last = max(tally.Last, e.at())
	l.sample.add(e, tally.Count)

	if e.Answer != probes.Served || l.record.Streams {
		return
	}
	if l.keepsServed {
		l.served = append(l.served, Served{ID: e.ID, Status: e.Status, Sent: e.Sent, Ended: e.Ended})
	}
	latencies := l.record.During
	if e.Timing == probes.Earlier {
		latencies = l.record.Before
	}
	latencies[twoDigits(int((e.Ended-e.Began).Microseconds()))]++
}

func (l *Ledger) tallyOf(fate probes.Fate, at time.Duration) *probes.Tally {
	i, known := l.tallies[fate]
	if !known && len(l.tallies) >= mostFates {
		fate.Status = 0
		fate.Code = ""
		i, known = l.tallies[fate]
	}
	if !known {
		i = len(l.record.Tallies)
		l.tallies[fate] = i
		l.record.Tallies = append(l.record.Tallies, probes.Tally{Fate: fate, First: at})
	}
	return &l.record.Tallies[i]
}

// twoDigits rounds up.
func twoDigits(n int) int {
	unit := 1
	for n > 100*unit {
		unit *= 10
	}
	return (n + unit - 1) / unit * unit
}

// Close returns the account. No operation may be under way, and no connection open.
func (l *Ledger) Close(opened int) probes.Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.countWaiting()
	if l.isDown { // to the end
		l.noteService()
	}
	l.record.Opened = opened
	l.record.Operations, l.record.Connections = l.sample.list()
	return l.record
}
