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

// monitor watches a shutdown for the clients. It gives their events a place, and has a client
// send a health check as soon as its listener has gone. Once the stop is out, its own thread in
// the sandbox owns the fields below the gap.
type monitor struct {
	drain   wire.Drain
	sandbox *isolate.Sandbox
	trial   Trial
	ready   httpget.Check // nil if readiness is not watched

	armed     atomic.Bool                  // from just before the stop
	claimed   map[probes.Name]*atomic.Bool // set once that event has been seen
	sightings chan sighting
	signal    chan time.Duration
	gone      *latch.Latch // the programs are
	looking   sync.Mutex   // locked during a look, so that no health check follows their end
	over      *latch.Latch // the clients have finished
	readiness chan *probes.Readiness
	endReady  context.CancelFunc

	listeners []*listener
	since     map[probes.Name]int // up to which position each event had not come
	arrivals  link.Arrivals       // on HTTP/2, by the position below
	position  int
}

// listener is the socket to which one client connects.
type listener struct {
	client *pace.Client
	open   bool // at the last look
}

type sighting struct {
	name   probes.Name
	text   string
	at     time.Duration
	placed chan struct{}
}

func newMonitor(drain wire.Drain, sandbox *isolate.Sandbox, trial Trial, ready httpget.Check) *monitor {
	m := &monitor{
		drain:     drain,
		sandbox:   sandbox,
		trial:     trial,
		ready:     ready,
		claimed:   map[probes.Name]*atomic.Bool{},
		sightings: make(chan sighting),
		signal:    make(chan time.Duration, 1),
		gone:      latch.New(),
		over:      latch.New(),
		since:     map[probes.Name]int{},
	}
	for _, name := range drain.Events {
		m.claimed[name] = &atomic.Bool{}
	}
	return m
}

func (m *monitor) add(client *pace.Client) {
	m.listeners = append(m.listeners, &listener{client: client})
}

func (m *monitor) start() {
	if len(m.listeners) > 0 {
		m.sandbox.Go(m.run)
	}
}

func (m *monitor) stopping() {
	if len(m.listeners) == 0 {
		return
	}
	m.position = m.trial.CatchUp()
	m.since[probes.GoAway] = m.position
	m.since[probes.FirstRefused] = m.position
	for _, l := range m.listeners {
		l.open = l.client.Links.Listening()
	}
	m.armed.Store(true)
}

func (m *monitor) stopped(at time.Duration) {
	m.signal <- at
	if m.ready != nil {
		var ctx context.Context
		ctx, m.endReady = context.WithCancel(context.Background())
		m.readiness = make(chan *probes.Readiness, 1)
		go func() { m.readiness <- m.followReadiness(ctx) }()
	}
}

// saw may be called by any goroutine.
func (m *monitor) saw(name probes.Name, text string) {
	claimed := m.claimed[name]
	if claimed == nil || !m.armed.Load() || claimed.Swap(true) {
		return
	}
	s := sighting{name: name, text: text, at: m.trial.Now(), placed: make(chan struct{})}
	select {
	case m.sightings <- s:
		<-s.placed
	case <-m.over.Done():
	}
}

func (m *monitor) run() {
	var signal time.Duration
	var due <-chan time.Time
	for {
		select {
		case signal = <-m.signal:
			due = time.After(0)
		case <-due:
			someOpen := slices.ContainsFunc(m.listeners, func(l *listener) bool { return l.open })
			if someOpen || m.drain.Closely || m.trial.Now() < signal+m.drain.Span {
				m.look()
				due = time.After(lookInterval)
			}
		case s := <-m.sightings:
			since := m.since[s.name]
			m.trial.Note(s.name, s.text, probes.Place{At: s.at, Seq: since, Spread: m.trial.Mark().Seq - since})
			close(s.placed)
		case <-m.over.Done():
			return
		}
	}
}

func (m *monitor) look() {
	m.looking.Lock()
	defer m.looking.Unlock()
	if m.gone.IsSet() {
		return
	}
	position := m.position
	if m.drain.Closely {
		position = m.trial.Mark().Seq
	}
	allOpen := true
	for _, l := range m.listeners {
		wasOpen := l.open
		l.open = l.client.Links.Listening()
		allOpen = allOpen && l.open
		if wasOpen && !l.open {
			l.client.HealthCheck()
		}
	}
	if allOpen {
		m.since[probes.FirstRefused] = position
	}
	// A reader that meets a GOAWAY waits until that has its place. So none had come by the
	// time of arrivals that have all been handled.
	if m.drain.Closely && m.arrivals.Handled() {
		m.since[probes.GoAway] = m.position
		m.position = position
		m.arrivals = link.Arrivals{}
		for _, l := range m.listeners {
			l.client.Links.AddArrivals(m.arrivals)
		}
	}
}

// followReadiness asks until the URL fails, as it does at the latest when the programs are gone.
func (m *monitor) followReadiness(ctx context.Context) *probes.Readiness {
	var readiness probes.Readiness
	for ; ctx.Err() == nil; time.Sleep(readinessInterval) {
		asked := m.trial.Now()
		switch reply, passed := m.ready(ctx); {
		case passed:
			readiness.LastPassed = asked
		case reply.Status != 0 || reply.Refused:
			readiness.Failed = m.trial.Now()
			readiness.Status = reply.Status
			return &readiness
		}
	}
	readiness.Failed = m.trial.Now()
	return &readiness
}

// stopLooking is called when the programs are gone. Events still get their place.
func (m *monitor) stopLooking(trial *probes.Trial) {
	m.looking.Lock()
	m.gone.Set()
	m.looking.Unlock()
	if m.readiness != nil {
		m.endReady()
		if seen := <-m.readiness; trial.Readiness == nil || seen.Failed < trial.Readiness.Failed {
			trial.Readiness = seen // of several programs, the first to go
		}
	}
}

func (m *monitor) end() { m.over.Set() }
