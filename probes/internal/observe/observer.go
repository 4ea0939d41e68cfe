//go:build linux

// Package observe records a trial's evidence in the order of one inotify queue.
//
// File events, writes to the target's output and the fences around the signal
// all pass through that queue, so their order is the kernel's and does not
// depend on when the probe woke. All methods but [New] resolve paths, and must
// be called from a thread inside the trial.
package observe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/mono"
)

const (
	maxEvents     = 200_000
	keptOnFlood   = 1_000 // a flooded trial proves nothing, so little of it is worth storing
	settleRounds  = 8     // how often to read again for a busy writer to fall silent
	batchesAtOnce = 32    // more than a full queue
)

type watch struct {
	probes.Watch
	glob    probes.Glob
	regexp  *regexp.Regexp
	present map[string]bool // for Gone, the matches that exist; for File, those left from before the launch
	seen    chan struct{}   // closed at the first event
	fired   bool
}

// Observer records one trial.
type Observer struct {
	queue   *Queue
	watches []*watch
	wake    int // an eventfd that ends Run
	fencing sync.Mutex

	mu        sync.Mutex
	epoch     time.Duration
	seq       int           // the position of the latest event
	at        time.Duration // when it was read
	events    []probes.Event
	loose     []int // events found by a scan, whose range is open until the queue is empty
	fenced    []probes.Event
	blind     map[probes.Name]string
	stale     map[probes.Name]string
	unheld    bool
	flooded   bool
	signalled bool
	sentinel  bool // seen since the signal
	intents   map[int]Intent
	tree
	output
}

// New prepares to watch. Relative paths start at base.
func New(queue *Queue, base string, watches []probes.Watch) (*Observer, error) {
	o := &Observer{
		queue: queue, blind: map[probes.Name]string{}, stale: map[probes.Name]string{}, intents: map[int]Intent{},
		tree:   tree{folders: map[int32][]string{}, scanned: map[string]bool{}},
		output: output{piped: map[int32]*stream{}, logs: map[string]*stream{}},
	}
	var err error
	for _, spec := range watches {
		w := &watch{Watch: spec, present: map[string]bool{}, seen: make(chan struct{})}
		if w.glob, err = probes.ParseGlob(base, spec.Path); err != nil {
			return nil, err
		}
		if w.regexp, err = regexp.Compile(spec.Regexp); err != nil {
			return nil, err
		}
		o.watches = append(o.watches, w)
		if spec.Path != "" {
			o.onPaths = append(o.onPaths, w)
		}
	}
	if o.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return nil, fmt.Errorf("make an eventfd: %w", err)
	}
	return o, nil
}

// Arm watches the folders that exist. It reports whether evidence may also
// appear in folders that do not exist yet.
func (o *Observer) Arm() (newFolders bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.watchFolder("/", existing)
	return slices.ContainsFunc(o.onPaths, func(w *watch) bool {
		dir, single := w.glob.Folder()
		return !single || unix.Access(dir, unix.F_OK) != nil
	})
}

// Begin starts the trial's clock, and returns its zero.
func (o *Observer) Begin() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.epoch = mono.Now()
	return o.epoch
}

// Now reads the trial's clock.
func (o *Observer) Now() time.Duration { return mono.Now() - o.epoch }

// Seen is closed once the named evidence has been seen. It is nil if there is
// no such watch.
func (o *Observer) Seen(name probes.Name) <-chan struct{} {
	if w := o.watch(name); w != nil {
		return w.seen
	}
	return nil
}

func (o *Observer) watch(name probes.Name) *watch {
	if i := slices.IndexFunc(o.watches, func(w *watch) bool { return w.Name == name }); i >= 0 {
		return o.watches[i]
	}
	return nil
}

// When returns the time of the first event of a name, or 0.
func (o *Observer) When(name probes.Name) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := slices.IndexFunc(o.events, func(e probes.Event) bool { return e.Name == name }); i >= 0 {
		return o.events[i].At
	}
	return 0
}

// Stale reports whether a file awaited under this name was there before the
// launch, and has not been removed since.
func (o *Observer) Stale(name probes.Name) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.stale[name] != ""
}

// Run takes events as they come, until [Observer.Stop].
func (o *Observer) Run() {
	fds := []unix.PollFd{{Fd: int32(o.wake), Events: unix.POLLIN}, {Fd: int32(o.queue.fd), Events: unix.POLLIN}}
	// A write larger than its pipe blocks before it is announced, so the pipes are polled too.
	for _, s := range o.piped {
		fds = append(fds, unix.PollFd{Fd: int32(s.fd), Events: unix.POLLIN})
	}
	for timeout := -1; fds[0].Revents == 0; {
		_, _ = unix.Poll(fds, timeout) // after EINTR there is simply nothing to take
		o.mu.Lock()
		timeout = -1
		if !o.drain() {
			timeout = 0
		}
		o.mu.Unlock()
	}
}

// Stop makes Run return.
func (o *Observer) Stop() { _, _ = unix.Write(o.wake, []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

// Sync takes all that has happened so far, and returns the position reached.
func (o *Observer) Sync() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	return o.seq
}

// drain reads the queue and the streams in turn until neither has more, so
// that the bytes read and the writes announced belong together. It reports
// whether it got that far.
func (o *Observer) drain() (settled bool) {
	o.takeQueue()
	for round := 0; round < settleRounds && !settled; round++ {
		emptied := o.readStreams()
		o.announced = false
		settled = o.takeQueue() && emptied && !o.announced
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
	case e.mask&unix.IN_Q_OVERFLOW != 0:
		o.blindAll("the kernel's event queue overflowed (see the sysctl fs.inotify.max_queued_events)")
	case e.watch == o.queue.fences[0].watch && len(o.fenced) > 0:
		o.fenced[0].Seq = o.seq
		o.signalled = o.signalled || o.fenced[0].Name == probes.Stopped
	case e.watch == o.queue.fences[1].watch && len(o.fenced) > 0:
		o.closeFence()
	case o.piped[e.watch] != nil:
		o.announce(o.piped[e.watch])
	default:
		o.takeFileEvent(e)
	}
}

func (o *Observer) closeFence() {
	e := o.fenced[0]
	o.fenced = o.fenced[1:]
	e.Spread = o.seq - e.Seq
	o.events = append(o.events, e)
}

// Fence records act as an event, between two fences in the queue. It returns
// the time read just before act.
func (o *Observer) Fence(name probes.Name, text string, act func()) time.Duration {
	o.fencing.Lock()
	defer o.fencing.Unlock()
	// Holding the lock keeps Run from taking the fences before the event is whole.
	o.mu.Lock()
	o.drain()
	o.queue.fences[0].raise()
	at := o.Now()
	o.fenced = append(o.fenced, probes.Event{Name: name, Place: probes.Place{At: at, Seq: o.seq}, Text: text})
	o.mu.Unlock()
	act()
	o.queue.fences[1].raise()
	return at
}

// Mark returns a place after all that has happened so far, for something
// that the queue does not carry.
func (o *Observer) Mark() probes.Place {
	at := o.Now()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	o.seq++
	return probes.Place{At: at, Seq: o.seq}
}

// Note records an event that happened at some moment since the position
// since; with [JustNow], at this one.
func (o *Observer) Note(name probes.Name, text string, since int) time.Duration {
	place := o.Mark()
	if since != JustNow {
		place.Seq, place.Spread = since, place.Seq-since
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	e := probes.Event{Name: name, Place: place, Text: text}
	if w := o.watch(name); w != nil {
		o.record(w, e)
	} else {
		o.events = append(o.events, e)
	}
	return place.At
}

// JustNow is the since of an event whose place is known.
const JustNow = -1

// Exec offers a command line that a process has just begun to run.
func (o *Observer) Exec(by Actor, command string) {
	for _, w := range o.watches {
		if w.Kind != probes.Exec {
			continue
		}
		if id, ok := w.matchText([]byte(command)); ok {
			place := o.Mark()
			o.mu.Lock()
			o.record(w, probes.Event{Place: place, ID: id, Text: command, PID: by.PID, Fork: by.Fork})
			o.mu.Unlock()
		}
	}
}

func (w *watch) matchText(text []byte) (id string, ok bool) {
	match := w.regexp.FindSubmatch(text)
	if group := w.regexp.SubexpIndex("id"); match != nil && group > 0 {
		id = string(match[group])
	}
	return id, match != nil
}

// record adds an event of a watch, and reports whether there was room. There is
// always room for its first, so that a flood of markers cannot hide readiness.
func (o *Observer) record(w *watch, e probes.Event) bool {
	if len(o.events) >= maxEvents && w.fired {
		o.flooded = true
		return false
	}
	e.Name = w.Name
	o.events = append(o.events, e)
	o.sentinel = o.sentinel || w.Name == probes.Sentinel && o.signalled
	if !w.fired {
		w.fired = true
		close(w.seen)
	}
	return true
}

func (o *Observer) blindAll(why string) {
	for _, w := range o.watches {
		o.blind[w.Name] = why
	}
}

// Finish puts what was seen into the trial. Run must have returned.
func (o *Observer) Finish(t *probes.Trial) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.drain()
	o.flushLines()
	for len(o.fenced) > 0 { // lost to an overflow
		o.closeFence()
	}
	if o.flooded {
		o.blindAll(fmt.Sprintf("the trial had more than %d events", maxEvents))
		kept := 0
		o.events = slices.DeleteFunc(o.events, func(e probes.Event) bool {
			kept++
			return kept > keptOnFlood && o.watch(e.Name) != nil
		})
	}
	slices.SortStableFunc(o.events, func(a, b probes.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	t.Epoch, t.Events, t.Blind, t.Stale, t.Unheld = o.epoch, o.events, o.blind, o.stale, o.unheld
	t.Watched = map[probes.Name]string{}
	for _, w := range o.onPaths {
		t.Watched[w.Name] = w.glob.String()
	}
	o.reportOutput(t)
}

// Close leaves the queue empty for the next trial.
func (o *Observer) Close() {
	for watch := range o.folders {
		o.queue.remove(watch)
	}
	o.closeStreams()
	for emptied := false; !emptied; {
		_, emptied = o.queue.read()
	}
	_ = unix.Close(o.wake)
}
