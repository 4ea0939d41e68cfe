//go:build linux

package observe

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"sync/atomic"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/mono"
	"github.com/racewindow/racewindow/probes/wire/secrets"
)

const (
	maxEvents       = 200_000
	maxEventsOfWork = 250_000 // of each kind
	keptOnFlood     = 300     // a flooded trial keeps no rule, so little of it is worth storing
	maxText         = 1 << 10 // that is kept of a line
)

// journal is the events of a trial, and the place that the queue has been read to.
type journal struct {
	clock   *clock
	secrets secrets.Redactor
	intents intents

	seq      int           // the position of the latest event
	at       time.Duration // when it was read
	caughtUp time.Duration // all that had happened by then has been taken
	events   []probes.Event
	loose    []int // events found by a scan, whose range is open until the queue is empty
	ofWork   int   // how many of the events are; see [watch.isOfWork]
	flooded  bool
	muted    int // how many lives are muted, and still run

	fenced       []probes.Event // acts whose closing fence has not been taken from the queue
	signalled    bool           // the opening fence of a stop has been taken
	sentinelRead atomic.Int64   // when the first since then was; any thread may ask
}

// here returns the place of the event that is being taken.
func (j *journal) here() probes.Place { return probes.Place{At: j.at, Seq: j.seq}.Since(j.caughtUp) }

// next returns a place after all that has been taken, for something that the queue does not carry.
func (j *journal) next() probes.Place {
	j.seq++
	return probes.Place{At: j.clock.Now(), Seq: j.seq}.Since(j.caughtUp)
}

func (j *journal) closeLoose() {
	for _, i := range j.loose {
		j.events[i].Spread = j.seq - j.events[i].Seq
	}
	j.loose = j.loose[:0]
}

// finish returns the events in order.
func (j *journal) finish() []probes.Event {
	for len(j.fenced) > 0 { // lost to an overflow
		j.closeFence()
	}
	slices.SortStableFunc(j.events, func(a, b probes.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	if j.flooded {
		j.dropFlood()
	}
	return j.events
}

// dropFlood keeps the first events of each name: from the launch, from the signal, and
// from the sentinel. So what broke a rule is among them.
func (j *journal) dropFlood() {
	counted := map[probes.Name]int{}
	j.events = slices.DeleteFunc(j.events, func(e probes.Event) bool {
		if e.Name == probes.Stopped || e.Name == probes.Sentinel && counted[e.Name] == 0 {
			clear(counted)
		}
		counted[e.Name]++
		return counted[e.Name] > keptOnFlood
	})
}

func (j *journal) shorten(line []byte) string {
	if len(line) <= maxText {
		return string(line)
	}
	return j.secrets.OnlyKnown().Head(string(line[:maxText]))
}

// idOf returns what a pattern has captured in a text, as it is stored. Ids stay apart that
// differ only towards their end, or within a secret.
func (j *journal) idOf(captured, text string) string {
	const longest = 200
	id, isAmbiguous := j.secrets.Part(captured, text)
	if isAmbiguous {
		id = fmt.Sprintf("%s…%08x", id, crc32.ChecksumIEEE([]byte(captured)))
	}
	if len(id) <= longest {
		return id
	}
	return fmt.Sprintf("%.*s…%08x", longest/4, id, crc32.ChecksumIEEE([]byte(id)))
}

// clock is the trial's. It is set once, before any other thread has it.
type clock struct {
	epoch time.Duration
	date  time.Time
}

// Begin starts the trial's clock. It must be called before any other thread
// uses the observer.
func (c *clock) Begin() {
	c.epoch = mono.Now()
	c.date = time.Now()
}

// Now reads the trial's clock.
func (c *clock) Now() time.Duration { return mono.Now() - c.epoch }

// Epoch returns what the probe's clock read when the trial's read zero.
func (c *clock) Epoch() time.Duration { return c.epoch }

// Date returns what the wall clock read then.
func (c *clock) Date() time.Time { return c.date }

// SleepUntil blocks the calling thread until the trial's clock reads at.
func (c *clock) SleepUntil(at time.Duration) { mono.SleepUntil(c.epoch + at) }
