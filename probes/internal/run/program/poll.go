//go:build linux

package program

import (
	"context"
	"fmt"
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/isolate"
	"github.com/racewindow/racewindow/probes/internal/sandbox/latch"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// poller polls for one piece of evidence that no event announces. It has a thread of its own.
type poller struct {
	events  *observe.Life
	name    probes.Name
	matcher *evidence.Matcher

	since    int           // the position in the queue at which the last miss began
	missedAt time.Duration // and the time
	missed   bool          // since the last hit, or at all
}

// run records when the evidence comes to hold. A sentinel that does so before the stop
// is looked for again, as it may go and come back.
func (p *poller) run(scene networkScene, over *latch.Latch) {
	seen := false
	for last := false; !last; sleepALittle(p.events) {
		last = over.IsSet()
		began, beganAt := p.events.Observer.Sync(), p.events.Now()
		holds := p.matcher.Holds(context.Background(), scene) // a look has its own timeout
		switch {
		case !holds:
			p.since, p.missedAt = began, beganAt
			p.missed = true
		case p.missed || !seen && p.couldBeNews():
			seen = true
			p.missed = false
			if p.record(); p.name != probes.Sentinel || p.events.Observer.Stopping() {
				return
			}
		}
		if last && !seen {
			p.recordAbsence()
			return
		}
	}
}

// AwaitPolled returns once the polled evidence that holds now has been recorded. So what a
// hook has brought about is not taken for an effect of the signal. A port has its call.
func (l *Life) AwaitPolled() {
	const longestLook = time.Second
	for name, matcher := range l.events.Polled() {
		seen := l.events.Seen(name)
		if seen.IsSet() || matcher.Traits.Port != 0 || !matcher.Holds(context.Background(), l.program.scene()) {
			continue
		}
		select {
		case <-seen.Done():
		case <-time.After(longestLook): // it has gone again
		}
	}
}

// couldBeNews reports whether evidence that has held at every look counts. A port is
// closed only after it was open.
func (p *poller) couldBeNews() bool {
	_, closed := p.turn()
	return p.matcher.Traits.Port != evidence.PortCloses || closed
}

// turn returns the place of the call that made the evidence hold, if that is known.
func (p *poller) turn() (place probes.Place, known bool) {
	if p.matcher.Traits.Port == 0 {
		return probes.Place{}, false
	}
	return p.events.Observer.PortTurn(p.matcher.Spec.Port(), p.matcher.Traits.Port)
}

// record places the evidence by its call or, failing that, between its last miss and now.
func (p *poller) record() {
	place, known := p.turn()
	if !known || place.Seq+place.Spread < p.since {
		now := p.events.Mark()
		place = probes.Place{At: now.At, Seq: p.since, Spread: now.Seq - p.since}
		if p.missedAt != 0 {
			place = place.Since(p.missedAt)
		}
	}
	p.events.NoteAt(p.name, p.matcher.Spec.Address, place)
}

// recordAbsence tells evidence that never came from what came and went between two looks,
// and from what could not come.
func (p *poller) recordAbsence() {
	if place, known := p.turn(); known && p.name != probes.Ready {
		p.events.NoteAt(p.name, p.matcher.Spec.Address, place)
	} else if !p.missed {
		p.events.Blind(p.name, fmt.Sprintf("port %d was never seen open", p.matcher.Spec.Port()))
	}
}

// networkScene has no output: a program's lines are announced, and never polled for.
type networkScene struct{ isolate.Dialer }

func (p *Program) scene() networkScene {
	return networkScene{p.setting.Sandbox.From(p.site.Network)}
}

func (networkScene) Output() string { return "" }
