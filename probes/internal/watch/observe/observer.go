//go:build linux

// Package observe records a trial's evidence in the order of one inotify queue.
//
// File events, writes to the programs' output and the fences around a signal all
// pass through that queue. So their order is the kernel's, and does not depend on
// when the probe woke.
//
// One thread sits in [Observer.Run] and takes events as they come. Any other
// thread that needs a place in the order first takes what is queued itself, under
// the same lock. Taking an event resolves paths, so every caller must be a thread
// inside the sandbox.
package observe

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	settleRounds  = 8  // how often to read again for a busy writer to fall silent
	batchesAtOnce = 32 // more than a full queue
	// sweepInterval is how often the streams are read for writes that nothing announces.
	sweepInterval = 5 * time.Millisecond
)

// Observer records one trial. It hands each event of the queue to the part that it is for. It is
// safe for concurrent use; its parts have no locks of their own.
type Observer struct {
	clock
	queue  *Queue
	wake   int // an eventfd that makes Run look up
	fences fences
	// As of the last drain: where that ended, and whether it took long.
	position atomic.Int64
	flooded  atomic.Bool

	mu      sync.Mutex // guards the rest, and all that it leads to
	stopped bool
	journal journal
	watches watches
	tree    tree
	streams streams
	ports   ports
	lives   map[string]*Life // the current one of each program
	newest  int              // the highest number among them
}

// New prepares to watch. Relative paths start at base.
func New(queue *Queue, base string, specs []wire.Watch, redactor secrets.Redactor) (*Observer, error) {
	o := &Observer{queue: queue, lives: map[string]*Life{}}
	o.journal = journal{clock: &o.clock, secrets: redactor, intents: intents{}}
	o.ports = ports{byNumber: map[int]*port{}, bySocket: map[int32]*port{}}
	o.streams = streams{queue: queue, journal: &o.journal, piped: map[int32]*stream{}, logs: map[string]*stream{}}
	o.tree = tree{
		queue: queue, intents: o.journal.intents, streams: &o.streams,
		folders: map[int32][]string{}, scanned: map[string]bool{}, links: map[string]bool{},
	}
	followLines := func(found evidence.Sighting) { o.streams.openLog(found, o.tree.watches) }
	for _, spec := range specs {
		w, err := newWatch(spec, base, &o.journal, followLines)
		if err != nil {
			return nil, err
		}
		o.watches = append(o.watches, w)
		if spec.Evidence.Path != "" {
			o.tree.watches = append(o.tree.watches, w)
		}
	}
	var err error
	if o.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return nil, fmt.Errorf("make an eventfd: %w", err)
	}
	return o, nil
}

// Arm watches the folders that exist. It reports whether evidence may also
// appear in folders that do not exist yet.
func (o *Observer) Arm() (newFolders bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tree.watchFolder("/", evidence.Existing)
	return slices.ContainsFunc(o.tree.watches, func(w *watch) bool {
		dir, single := w.Glob.Folder()
		return !single || !paths.Exists(dir)
	})
}

// Run takes events as they come, until [Observer.Stop].
func (o *Observer) Run() {
	fds := []unix.PollFd{readable(o.wake), readable(o.queue.fd)}
	for nextSweep := sweepInterval; ; {
		o.mu.Lock()
		if now := o.Now(); now >= nextSweep {
			o.streams.sweepLogs()
			nextSweep = now + sweepInterval
		}
		settled := o.drain()
		stopped := o.stopped
		fds = o.streams.awaited(fds[:2])
		o.mu.Unlock()
		if stopped {
			return
		}
		timeout := int(sweepInterval.Milliseconds())
		if !settled {
			timeout = 0
		}
		_, _ = unix.Poll(fds, timeout) // after EINTR there is simply nothing to take
		if fds[0].Revents != 0 {
			_, _ = unix.Read(o.wake, make([]byte, 8)) // this resets it
		}
	}
}

func readable(fd int) unix.PollFd { return unix.PollFd{Fd: int32(fd), Events: unix.POLLIN} }

func (o *Observer) wakeRun() {
	_, _ = unix.Write(o.wake, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // only a full counter refuses
}

// Stop makes Run return.
func (o *Observer) Stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopped = true
	o.wakeRun()
}

// Sync takes all that has happened so far, and returns the position reached.
func (o *Observer) Sync() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return o.journal.seq
}

// Mark returns a place after all that has happened so far, for something
// that the queue does not carry.
func (o *Observer) Mark() probes.Place {
	at := o.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	return probes.Place{At: at, Seq: o.mark().Seq}
}

func (o *Observer) mark() probes.Place {
	o.drain()
	return o.journal.next()
}

// drain reads the queue and the streams in turn until neither has more, so
// that the bytes read and the writes announced belong together. It reports
// whether it got that far.
func (o *Observer) drain() (settled bool) {
	began := o.Now()
	o.takeQueue()
	for round := 0; round < settleRounds && !settled && !o.streams.overrun(); round++ {
		streamsEmpty := o.streams.read()
		queueEmpty := o.takeQueue()
		settled = streamsEmpty && queueEmpty && !o.streams.announced
	}
	o.streams.place(settled)
	o.journal.closeLoose()
	o.journal.caughtUp = began
	o.position.Store(int64(o.journal.seq))
	o.flooded.Store(o.Now()-began > patience)
	return settled
}

func (o *Observer) takeQueue() (emptied bool) {
	for range batchesAtOnce {
		batch, last := o.queue.read()
		if len(batch) > 0 {
			o.journal.at = o.Now()
		}
		o.fences.handOver(&o.journal)
		for len(batch) > 0 {
			var e rawEvent
			e, batch = nextEvent(batch)
			o.journal.seq++
			o.take(e)
		}
		if last {
			return true
		}
	}
	return false
}

func (o *Observer) take(e rawEvent) {
	switch {
	case e.has(unix.IN_Q_OVERFLOW):
		o.watches.blind("the kernel's event queue overflowed (see the sysctl fs.inotify.max_queued_events)")
	case e.watch == o.queue.opening.watch && len(o.journal.fenced) > 0:
		o.journal.openFence()
	case e.watch == o.queue.closing.watch && len(o.journal.fenced) > 0:
		o.journal.closeFence()
	case o.streams.piped[e.watch] != nil:
		o.streams.announce(o.streams.piped[e.watch])
	case o.ports.bySocket[e.watch] != nil:
		o.ports.bySocket[e.watch].lose(e.watch, o.journal.here())
	default:
		o.tree.take(e)
	}
}

// NoteOfAll records an event of the first lives that is no one program's.
func (o *Observer) NoteOfAll(name probes.Name, text string, place probes.Place) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.journal.events = append(o.journal.events, probes.Event{Name: name, Place: place, Text: text})
}

// Count returns how many events the trial has had so far.
func (o *Observer) Count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return len(o.journal.events)
}

// Events returns a copy of them.
func (o *Observer) Events() []probes.Event {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return slices.Clone(o.journal.events)
}

// IDOf returns what a pattern has captured in a text, as an event would have it.
func (o *Observer) IDOf(captured, text string) string { return o.journal.idOf(captured, text) }

// Finish puts what was seen into the trial. Run must have returned.
func (o *Observer) Finish(t *probes.Trial) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.audit()
	flushLines(o.streams.all...)
	if o.journal.flooded {
		o.watches.blind(fmt.Sprintf("the trial had more than %d events", maxEvents))
	}
	t.Epoch = o.epoch
	t.Events = o.journal.finish()
	t.WatchedLate = o.tree.watchedLate
	t.Streams = o.streams.stats()
	o.watches.report(t)
}

// Close leaves the queue empty for the next trial. The sandbox must still be there,
// or its end would flood the queue.
func (o *Observer) Close() {
	for id := range o.tree.folders {
		o.queue.remove(id)
	}
	for id := range o.ports.bySocket {
		o.queue.remove(id)
	}
	o.streams.close()
	for emptied := false; !emptied; {
		_, emptied = o.queue.read()
	}
	_ = unix.Close(o.wake)
}
