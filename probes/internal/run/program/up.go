//go:build linux

package program

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// A program that does not say when it is up shows it by its traits: its processes, threads, handlers
// and listeners. One launch is watched until they have stopped changing. A later one is up when it
// has them all.

// stopSignals are those whose handlers are traits.
var stopSignals = []probes.Signal{"TERM", "INT", "QUIT", "HUP", "USR1", "USR2"}

var digits = regexp.MustCompile(`\d+`)

// trait is one thing that a life has.
type trait struct {
	owner    int    // a thread, a process or a port, whose number may differ in another launch
	text     string // the same in any launch
	isThread bool
	// firm words one that no launch lacks by chance, and is empty for any other.
	firm string
}

func (p *processes) traits() (all []trait) {
	pids := p.pids()
	for _, pid := range pids {
		process := p.inner.Describe(pid)
		if process == nil {
			continue
		}
		name := digits.ReplaceAllString(process.Name, "")
		all = append(all, trait{owner: pid, text: name})
		for _, signal := range stopSignals {
			if (process.Handled | process.Ignored | process.Blocked).Has(signal) {
				all = append(all, trait{owner: pid, text: name + " takes " + string(signal)})
				if pid == p.firstPID && signal == "TERM" {
					all[len(all)-1].firm = "did not handle TERM"
				}
			}
		}
		if process.IsGo() { // which makes threads as it sees fit
			continue
		}
		for _, tid := range p.inner.Threads(pid) {
			all = append(all, trait{owner: tid, text: name + " runs " + digits.ReplaceAllString(p.inner.Name(tid), ""), isThread: true})
		}
	}
	if p.inner.HasSocket(pids) { // the kernel's tables are slow to read
		for _, port := range p.inner.ListeningPorts(pids) {
			all = append(all, trait{owner: port, text: "listens", firm: "did not listen"})
		}
	}
	return all
}

func countTraits(all []trait) map[string]int {
	counts := map[string]int{}
	for _, t := range all {
		counts[t.text]++
	}
	return counts
}

// hasTraits reports whether there are at least so many of each.
func hasTraits(counts, wanted map[string]int) bool {
	for text, n := range wanted {
		if counts[text] < n {
			return false
		}
	}
	return true
}

// moment is a time by two clocks. The second runs only while all of a life's threads sleep, so a
// busy machine does not make it run out sooner.
type moment struct{ wall, asleep time.Duration }

// sleepClock keeps those.
type sleepClock struct {
	moment
	sleepers string
}

// look reports whether no thread has run since the last look.
func (c *sleepClock) look(now time.Duration, p *processes) (idle bool) {
	sleepers := p.sleepers()
	if sleepers != "" && c.sleepers != "" {
		c.asleep += now - c.wall
	}
	idle = sleepers != "" && sleepers == c.sleepers
	c.wall, c.sleepers = now, sleepers
	return idle
}

// silences finds a wait at the start of a life, after which it is at work for good. That shows even
// where it gains no trait.
type silences struct {
	began               time.Duration // the present one, by the sleep clock
	longest, nextToThat time.Duration
	longestEnded        time.Duration
}

// end takes in that some thread has run.
func (s *silences) end(asleep time.Duration) {
	length := asleep - s.began
	if length > s.longest {
		length, s.longest, s.longestEnded = s.longest, length, asleep
	}
	s.nextToThat, s.began = max(s.nextToThat, length), asleep
}

// waitEnded returns 0 if there was no such wait.
func (s silences) waitEnded(asleep time.Duration) time.Duration {
	const shortest, ratio = 50 * time.Millisecond, 3
	if s.end(asleep); s.longest < max(shortest, ratio*s.nextToThat) || asleep-s.longestEnded < s.longest {
		return 0
	}
	return s.longestEnded
}

// WatchStart lets the life run until its traits have stopped changing, and records how it came up.
func (l *Life) WatchStart(ctx context.Context, watch wire.WatchStart) error {
	var clock sleepClock
	var silent silences
	hasLasted := func(since moment) bool {
		return clock.asleep-since.asleep >= watch.Quiet || clock.wall-since.wall >= watch.QuietIfBusy
	}
	born, most := map[trait]moment{}, map[string]int{}
	var traits []trait
	var lastIdle time.Duration // by the sleep clock
	started := l.events.Seen(probes.Start)
	changed := moment{wall: l.Now()}
	for !hasLasted(changed) && l.Now() < l.readyAt+watch.Within {
		if wake, err := l.Waits.Until(ctx, l.Now()+serviceLook); err != nil {
			return err
		} else if wake == Gone {
			return l.ExitedEarly()
		}
		if started != nil && started.IsSet() { // its work has begun, and may soon be over
			l.startup = &wire.Startup{Up: wire.Up{Asleep: clock.asleep}}
			return nil
		}
		if idle := clock.look(l.Now(), l.processes); !idle {
			silent.end(clock.asleep)
		}
		if l.isIdle() {
			lastIdle = clock.asleep
		}
		traits = l.processes.traits()
		for _, t := range traits {
			if _, known := born[t]; !known {
				born[t] = clock.moment
			}
		}
		for text, n := range countTraits(traits) {
			if n > most[text] {
				most[text], changed = n, clock.moment
			}
		}
	}

	up := wire.Up{Traits: map[string]int{}, Firm: map[string]string{}, Asleep: silent.waitEnded(clock.asleep)}
	enough := watch.Quiet / busyShare
	up.Busy = clock.asleep-changed.asleep < enough || clock.asleep-lastIdle > enough
	maps.DeleteFunc(born, func(_ trait, at moment) bool { return !hasLasted(at) })
	for _, t := range traits {
		// The threads with which a runtime begins differ from launch to launch.
		if at, lasts := born[t]; lasts && (!t.isThread || at.asleep > 0) {
			up.Traits[t.text]++
			if t.firm != "" {
				up.Firm[t.text] = t.firm
			}
			up.Asleep, up.Took = max(up.Asleep, at.asleep), max(up.Took, at.wall-l.record.Launched)
		}
	}
	l.startup = &wire.Startup{Up: up, Watched: clock.asleep}
	return nil
}

// A life is waited for until it is idle only if it has slept for one part in busyShare of the quiet time, and was idle
// within the last such part.
const busyShare = 10

// isIdle looks as [startup.waitUntilUp] does. A life can sleep much and never be idle, if its sleeps are short, or its threads many.
func (l *Life) isIdle() bool {
	var clock sleepClock
	clock.look(l.Now(), l.processes)
	sleepALittle(l.events)
	return clock.look(l.Now(), l.processes)
}

// waitUntilUp waits for a life to be as the launch that was watched came to be, and idle. A second life
// that never gets a firm trait is stuck in its start, as behind a stale lock.
func (s *startup) waitUntilUp(ctx context.Context) error {
	// A trait can be missing by chance, as a runtime's spare thread is.
	const slowdown, leeway = 3, 300 * time.Millisecond
	up, began := s.spec.Up, s.events.Now()
	overdue := began + slowdown*up.Took + leeway
	var lack string
	for clock := (sleepClock{}); ; sleepALittle(s.events) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case s.processes.exited.IsSet():
			return errGone
		case s.events.Now() > overdue+up.Asleep+up.Soonest+s.spec.ReadyTimeout:
			return &Halt{Ending: probes.NeverReady, Problem: lack}
		}
		idle := clock.look(s.events.Now(), s.processes)
		if !idle && !up.Busy || clock.asleep < up.Asleep || s.events.Now() < began+up.Soonest {
			continue
		}
		var counts map[string]int
		if len(up.Traits) > 0 {
			counts = countTraits(s.processes.traits())
		}
		if s.events.Number() > 0 {
			lack = firmLack(counts, up)
		}
		if hasTraits(counts, up.Traits) || clock.wall > overdue && lack == "" {
			s.becomeReady(wire.WentIdle)
			return nil
		}
	}
}

// firmLack says which firm trait a second life has not got, if there is one.
func firmLack(counts map[string]int, up wire.Up) string {
	for _, text := range slices.Sorted(maps.Keys(up.Firm)) {
		if counts[text] == 0 {
			return "it " + up.Firm[text] + ", as a first life does; if it need not, say under ready when it is up"
		}
	}
	return ""
}
