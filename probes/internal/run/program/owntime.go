//go:build linux

package program

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire"
)

// A sweep is to reach as far as the program gets in a span when it is untraced and has the
// machine to itself. Tracing, and a busy machine, can make that take many times as long. So
// a span is measured in the program's own time: that in which all its threads sleep, and
// that in which it computes. Where this errs, it errs towards reaching further.

const (
	ownTimeSample = time.Millisecond
	// Of the time that a traced program computes, at least this part is its own.
	leastOwnPart = 30
	// A span is given up if it would take more than so many times its length, and some more.
	mostSlowdown = 10
	mostExtra    = 15 * time.Second
	// The pace at which it goes is first judged after this long, in time and in work. That of
	// a program which has hardly had a processor yet says nothing of the rest.
	firstStretch = 2 * time.Second
	// A wait that hundreds of trials make is given up at so many times its length.
	mostBriefSlowdown = 20
	longestRun        = time.Hour
)

// ownClock measures a life's own time. It belongs to the thread that takes its actions.
type ownClock struct {
	events    *observe.Life
	processes *processes
	began     time.Duration

	sampled  time.Duration // when it last looked
	sleepers string        // what it saw then
	asleep   time.Duration
	awake    time.Duration

	used        time.Duration // by the program's processes, at that look
	computed    time.Duration // the growth of that
	tracerBegan time.Duration
}

func (w *Waits) newOwnClock() *ownClock {
	return &ownClock{
		events:      w.events,
		processes:   w.processes,
		sampled:     w.events.Now(),
		used:        w.processes.cpuTime(),
		tracerBegan: w.processes.tracer.CPUTime(),
		began:       w.events.Now(),
	}
}

// read takes a sample, and returns the progress since the clock was made.
func (c *ownClock) read() progress {
	now := c.events.Now()
	passed := now - c.sampled
	sleepers := c.processes.sleepers()
	switch sleepers {
	case "":
		c.awake += passed
	case c.sleepers: // none of them ran
		c.asleep += passed
	default:
		c.asleep += min(passed, 2*ownTimeSample)
	}
	c.sampled = now
	c.sleepers = sleepers

	used := c.processes.cpuTime()
	c.computed += max(0, used-c.used)
	c.used = used
	// A stop costs the program about as much as it costs the tracer.
	tracing := c.processes.tracer.CPUTime() - c.tracerBegan
	return progress{
		spent: c.events.Now() - c.began,
		work:  c.computed + tracing,
		own:   c.asleep + min(c.awake, max(c.computed-tracing, c.computed/leastOwnPart)),
	}
}

// progress is how far a wait for own time has come.
type progress struct {
	spent time.Duration // on the clock
	work  time.Duration // of a processor, by the program and its tracer
	own   time.Duration
}

// isHopeless reports whether a span has taken too long, or will at this pace.
func (p progress) isHopeless(span time.Duration) bool {
	limit := mostSlowdown*span + mostExtra
	paceIsKnown := p.spent > mostSlowdown*span+firstStretch && p.work > firstStretch
	tooSlow := p.spent.Seconds()*span.Seconds() > limit.Seconds()*p.own.Seconds()
	return p.spent > limit || paceIsKnown && tooSlow
}

// repeatsItself reports whether a server has shown all that it does in a span. Its timers go by the
// clock, so those have all fired, and the rest is more of the same requests.
func (p progress) repeatsItself(span, sinceNews time.Duration) bool {
	const spans, least = 3, time.Second
	return p.spent > max(spans*span, least) && 2*sinceNews > p.spent
}

// RunFor lets a traced life run for the point's span of its own time, or for as long as its limit allows.
func (w *Waits) RunFor(ctx context.Context, point wire.Point) (Wake, error) {
	span := point.Own
	overBudget, repeats := false, false
	own, wake, err := w.runOwn(ctx, span, func(p progress) bool {
		overBudget = point.Limit > 0 && p.spent > point.Limit
		repeats = point.Loaded && p.repeatsItself(span, w.processes.tracer.SinceNews())
		return overBudget || repeats || p.isHopeless(span)
	})
	if err != nil || wake != Due || !w.isProfile {
		return wake, err
	}
	covered := fmt.Sprintf("it got through only about %v of %v", own.Round(time.Millisecond), span)
	switch {
	case own >= span, repeats:
	case overBudget:
		w.spanCut = "in its share of the budget " + covered + "; shorten stop.delay, or raise --budget"
	default:
		w.spanCut = "tracing slowed it so much that " + covered + "; shorten stop.delay"
	}
	w.spanTook = w.processes.tracer.TimeInPhase()
	return Due, nil
}

// RunToEnd lets a traced life run until it ends, or the point's limit does. One that sleeps on for
// far longer than it takes is left as hung.
func (w *Waits) RunToEnd(ctx context.Context, point wire.Point) (Wake, error) {
	const slowdown, leeway, look = 5, 2 * time.Second, 20 * time.Millisecond
	var clock sleepClock
	deadline := w.events.Now() + cmp.Or(point.Limit, longestRun)
	for clock.asleep < slowdown*point.Own+leeway {
		if wake, err := w.Until(ctx, w.events.Now()+look); err != nil || wake != Due {
			return wake, err
		}
		if clock.look(w.events.Now(), w.processes); clock.wall > deadline {
			w.spanCut = "it had not ended when its share of the budget did; raise --budget"
			return Due, nil
		}
	}
	return Due, &Halt{Ending: probes.Failed, Problem: "with no signal, it hung"}
}

// RunBriefly is RunFor with a short span, which need not be covered to its end.
func (w *Waits) RunBriefly(ctx context.Context, span time.Duration) (Wake, error) {
	_, wake, err := w.runOwn(ctx, span, func(p progress) bool {
		return p.spent >= mostBriefSlowdown*span
	})
	return wake, err
}

// runOwn waits out a span of own time, and returns how much of it has passed. That is less
// if something else woke it, or if giveUp said so.
func (w *Waits) runOwn(
	ctx context.Context, span time.Duration, giveUp func(progress) bool,
) (own time.Duration, wake Wake, err error) {
	clock := w.newOwnClock()
	var made progress
	for made.own < span && !giveUp(made) {
		if wake, err := w.Until(ctx, w.events.Now()+ownTimeSample); err != nil || wake != Due {
			return made.own, wake, err
		}
		made = clock.read()
	}
	return made.own, Due, nil
}
