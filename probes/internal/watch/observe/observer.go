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
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/wire"
	"github.com/racewindow/racewindow/probes/wire/evidence"
	"github.com/racewindow/racewindow/probes/wire/paths"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	maxEvents       = 200_000
	maxEventsOfWork = 250_000 // of each kind
	keptOnFlood     = 300     // a flooded trial keeps no rule, so little of it is worth storing
	settleRounds    = 8       // how often to read again for a busy writer to fall silent
	batchesAtOnce   = 32      // more than a full queue
	// sweepInterval is how often the streams are read for writes that nothing announces.
	sweepInterval = 5 * time.Millisecond
)

// Observer records one trial. It is safe for concurrent use.
type Observer struct {
	queue   *Queue
	watches []*watch
	wake    int // an eventfd that makes Run look up
	secrets secrets.Redactor

	// Written once, before any other thread has the observer.
	epoch     time.Duration
	epochDate time.Time

	mu      sync.Mutex // guards the rest, and the state of the watches and streams
	stopped bool
	seq     int           // the position of the latest event
	at      time.Duration // when it was read
	events  []probes.Event
	loose   []int // events found by a scan, whose range is open until the queue is empty
	ofWork  int   // how many of the events are; see [watch.isOfWork]
	flooded bool
	lives   map[string]*Life // the current one of each program
	newest  int              // the highest number among them
	intents map[int]Intent   // by thread
	ports   map[int]*port    // by number
	sockets map[int32]*port  // by inotify's id
	fences
	tree
	output
}

// New prepares to watch. Relative paths start at base.
func New(queue *Queue, base string, watches []wire.Watch, redactor secrets.Redactor) (*Observer, error) {
	o := &Observer{
		queue:   queue,
		secrets: redactor,
		ports:   map[int]*port{},
		sockets: map[int32]*port{},
		lives:   map[string]*Life{},
		intents: map[int]Intent{},
		tree:    tree{folders: map[int32][]string{}, scanned: map[string]bool{}, links: map[string]bool{}},
		output:  output{piped: map[int32]*stream{}, logs: map[string]*stream{}},
	}
	for _, spec := range watches {
		w, err := o.newWatch(spec, base)
		if err != nil {
			return nil, err
		}
		o.watches = append(o.watches, w)
		if spec.Evidence.Path != "" {
			o.onPaths = append(o.onPaths, w)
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
	o.watchFolder("/", evidence.Existing)
	return slices.ContainsFunc(o.onPaths, func(w *watch) bool {
		dir, single := w.Glob.Folder()
		return !single || !paths.Exists(dir)
	})
}

// Begin starts the trial's clock. It must be called before any other thread
// uses the observer.
func (o *Observer) Begin() {
	o.epoch = mono.Now()
	o.epochDate = time.Now()
}

// Now reads the trial's clock.
func (o *Observer) Now() time.Duration { return mono.Now() - o.epoch }

// Epoch returns what the probe's clock read when the trial's read zero.
func (o *Observer) Epoch() time.Duration { return o.epoch }

// Date returns what the wall clock read then.
func (o *Observer) Date() time.Time { return o.epochDate }

// SleepUntil blocks the calling thread until the trial's clock reads at.
func (o *Observer) SleepUntil(at time.Duration) { mono.SleepUntil(o.epoch + at) }

// Run takes events as they come, until [Observer.Stop].
func (o *Observer) Run() {
	var fds []unix.PollFd
	for nextSweep := sweepInterval; ; {
		o.mu.Lock()
		if now := o.Now(); now >= nextSweep {
			o.sweepLogs()
			nextSweep = now + sweepInterval
		}
		settled := o.drain()
		stopped := o.stopped
		fds = o.descriptors(fds[:0])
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

// descriptors appends what Run waits on, beginning with wake.
func (o *Observer) descriptors(fds []unix.PollFd) []unix.PollFd {
	add := func(fd int) { fds = append(fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}) }
	add(o.wake)
	add(o.queue.fd)
	for _, s := range o.streams {
		if s.awaited {
			add(s.fd)
		}
	}
	return fds
}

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
	return o.seq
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
	o.seq++
	return probes.Place{At: o.Now(), Seq: o.seq}
}

// here returns the place of the event that is being taken.
func (o *Observer) here() probes.Place { return probes.Place{At: o.at, Seq: o.seq} }

// drain reads the queue and the streams in turn until neither has more, so
// that the bytes read and the writes announced belong together. It reports
// whether it got that far.
func (o *Observer) drain() (settled bool) {
	o.takeQueue()
	for round := 0; round < settleRounds && !settled; round++ {
		streamsEmpty := o.readStreams()
		o.announced = false
		queueEmpty := o.takeQueue()
		settled = streamsEmpty && queueEmpty && !o.announced
	}
	o.placeLines(settled)
	for _, i := range o.loose {
		o.events[i].Spread = o.seq - o.events[i].Seq
	}
	o.loose = o.loose[:0]
	return settled
}

func (o *Observer) takeQueue() (emptied bool) {
	for range batchesAtOnce {
		batch, last := o.queue.read()
		if len(batch) > 0 {
			o.at = o.Now()
		}
		for len(batch) > 0 {
			var e rawEvent
			e, batch = nextEvent(batch)
			o.seq++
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
		o.blindAll("the kernel's event queue overflowed (see the sysctl fs.inotify.max_queued_events)")
	case e.watch == o.queue.opening.watch && len(o.fenced) > 0:
		o.openFence()
	case e.watch == o.queue.closing.watch && len(o.fenced) > 0:
		o.closeFence()
	case o.piped[e.watch] != nil:
		o.announce(o.piped[e.watch])
	case o.sockets[e.watch] != nil:
		o.sockets[e.watch].lose(e.watch, o.here())
	default:
		o.takeFileEvent(e)
	}
}

func (o *Observer) blindAll(why string) {
	for _, w := range o.watches {
		w.blind = why
	}
}

// Finish puts what was seen into the trial. Run must have returned.
func (o *Observer) Finish(t *probes.Trial) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.audit()
	o.flushLines(o.streams...)
	for len(o.fenced) > 0 { // lost to an overflow
		o.closeFence()
	}
	slices.SortStableFunc(o.events, func(a, b probes.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	if o.flooded {
		o.blindAll(fmt.Sprintf("the trial had more than %d events", maxEvents))
		o.dropFlood()
	}
	t.Epoch = o.epoch
	t.Events = o.events
	t.WatchedLate = o.unheld
	o.reportWatches(t)
	o.reportStreams(t)
}

// dropFlood keeps the first events of each name: from the launch, from the signal, and
// from the sentinel. So what broke a rule is among them.
func (o *Observer) dropFlood() {
	counted := map[probes.Name]int{}
	o.events = slices.DeleteFunc(o.events, func(e probes.Event) bool {
		if e.Name == probes.Stopped || e.Name == probes.Sentinel && counted[e.Name] == 0 {
			clear(counted)
		}
		counted[e.Name]++
		return counted[e.Name] > keptOnFlood
	})
}

// Close leaves the queue empty for the next trial. The sandbox must still be there,
// or its end would flood the queue.
func (o *Observer) Close() {
	for id := range o.folders {
		o.queue.remove(id)
	}
	for id := range o.sockets {
		o.queue.remove(id)
	}
	o.closeStreams()
	for emptied := false; !emptied; {
		_, emptied = o.queue.read()
	}
	_ = unix.Close(o.wake)
}
