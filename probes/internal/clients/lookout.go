//go:build linux

package clients

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/pace"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/httpget"
)

// What a client sees leaves no event in the observer's queue, and it sees it some time after
// it happened. So, like polled evidence, its place is a range: from the last position at which
// it is known not to have happened, to the one at which it was seen.

const (
	lookInterval      = time.Millisecond
	readinessInterval = 10 * time.Millisecond
)

// lookout watches a shutdown for the clients. It gives their events a place, and has a client
// knock as soon as its server's listener has gone. Once the stop is out, its own thread in
// the sandbox owns the fields below the gap.
type lookout struct {
	drain   wire.Drain
	sandbox *isolate.Sandbox
	trial   Trial

	armed     atomic.Bool                  // from just before the stop
	claimed   map[probes.Name]*atomic.Bool // set once that event has been seen
	sightings chan sighting
	signal    chan time.Duration
	gone      *latch.Latch // the programs are
	looking   sync.Mutex   // held during a look, so that none knocks once they are gone
	over      *latch.Latch // the clients have finished
	readiness chan *probes.Readiness
	endReady  context.CancelFunc

	doors    []*door
	since    map[probes.Name]int // up to which position each event had not come
	arrivals link.Arrivals       // on HTTP/2, by the position below
	position int
}

// door is where one client's connections lead.
type door struct {
	client *pace.Client
	open   bool // at the last look, it had a listener
}

type sighting struct {
	name   probes.Name
	text   string
	at     time.Duration
	placed chan struct{}
}

func newLookout(drain wire.Drain, sandbox *isolate.Sandbox, trial Trial) *lookout {
	l := &lookout{
		drain:     drain,
		sandbox:   sandbox,
		trial:     trial,
		claimed:   map[probes.Name]*atomic.Bool{},
		sightings: make(chan sighting),
		signal:    make(chan time.Duration, 1),
		gone:      latch.New(),
		over:      latch.New(),
		since:     map[probes.Name]int{},
	}
	for _, name := range drain.Events {
		l.claimed[name] = &atomic.Bool{}
	}
	return l
}

func (l *lookout) add(client *pace.Client) { l.doors = append(l.doors, &door{client: client}) }

func (l *lookout) start() {
	if len(l.doors) > 0 {
		l.sandbox.Go(l.run)
	}
}

func (l *lookout) stopping() {
	if len(l.doors) == 0 {
		return
	}
	l.position = l.trial.Mark().Seq
	l.since[probes.GoAway] = l.position
	l.since[probes.FirstRefused] = l.position
	for _, d := range l.doors {
		d.open = d.client.Links.Listening()
	}
	l.armed.Store(true)
}

func (l *lookout) stopped(at time.Duration) {
	l.signal <- at
	if l.drain.ReadyURL != "" {
		var ctx context.Context
		ctx, l.endReady = context.WithCancel(context.Background())
		l.readiness = make(chan *probes.Readiness, 1)
		go func() { l.readiness <- l.followReadiness(ctx) }()
	}
}

// saw may be called by any goroutine.
func (l *lookout) saw(name probes.Name, text string) {
	claimed := l.claimed[name]
	if claimed == nil || !l.armed.Load() || claimed.Swap(true) {
		return
	}
	s := sighting{name: name, text: text, at: l.trial.Now(), placed: make(chan struct{})}
	select {
	case l.sightings <- s:
		<-s.placed
	case <-l.over.Done():
	}
}

func (l *lookout) run() {
	var signal time.Duration
	var due <-chan time.Time
	for {
		select {
		case signal = <-l.signal:
			due = time.After(0)
		case <-due:
			someOpen := slices.ContainsFunc(l.doors, func(d *door) bool { return d.open })
			if someOpen || l.drain.Closely || l.trial.Now() < signal+l.drain.Span {
				l.look()
				due = time.After(lookInterval)
			}
		case s := <-l.sightings:
			since := l.since[s.name]
			l.trial.Note(s.name, s.text, probes.Place{At: s.at, Seq: since, Spread: l.trial.Mark().Seq - since})
			close(s.placed)
		case <-l.over.Done():
			return
		}
	}
}

func (l *lookout) look() {
	l.looking.Lock()
	defer l.looking.Unlock()
	if l.gone.IsSet() {
		return
	}
	position := l.position
	if l.drain.Closely {
		position = l.trial.Mark().Seq
	}
	allOpen := true
	for _, d := range l.doors {
		wasOpen := d.open
		d.open = d.client.Links.Listening()
		allOpen = allOpen && d.open
		if wasOpen && !d.open {
			d.client.Knock()
		}
	}
	if allOpen {
		l.since[probes.FirstRefused] = position
	}
	// A reader that meets a GOAWAY waits until that has its place. So none had come by the
	// time of arrivals that have all been handled.
	if l.drain.Closely && l.arrivals.Handled() {
		l.since[probes.GoAway] = l.position
		l.position = position
		l.arrivals = link.Arrivals{}
		for _, d := range l.doors {
			d.client.Links.AddArrivals(l.arrivals)
		}
	}
}

// followReadiness asks until the URL fails, as it does at the latest when the programs are gone.
func (l *lookout) followReadiness(ctx context.Context) *probes.Readiness {
	var readiness probes.Readiness
	for ; ctx.Err() == nil; time.Sleep(readinessInterval) {
		asked := l.trial.Now()
		switch reply := httpget.Get(ctx, l.sandbox, l.drain.ReadyURL); {
		case reply.Status == l.drain.ReadyStatus:
			readiness.LastPassed = asked
		case reply.Status != 0 || reply.Refused:
			readiness.Failed = l.trial.Now()
			readiness.Status = reply.Status
			return &readiness
		}
	}
	readiness.Failed = l.trial.Now()
	return &readiness
}

// stopLooking is called when the programs are gone. Events still get their place.
func (l *lookout) stopLooking(trial *probes.Trial) {
	l.looking.Lock()
	l.gone.Set()
	l.looking.Unlock()
	if l.readiness != nil {
		l.endReady()
		trial.Readiness = <-l.readiness
	}
}

func (l *lookout) end() { l.over.Set() }
