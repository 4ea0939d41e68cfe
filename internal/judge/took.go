package judge

import (
	"time"

	"github.com/racewindow/racewindow/probes"
)

// Took is the time between two moments, as it was.
type Took struct {
	Whole time.Duration
	// Ours is the part in which racewindow had paused or slowed the target. It may have
	// lengthened the whole by that much, or not at all: a timer runs on through a pause.
	Ours time.Duration
}

// Between measures from one moment to a later one.
func (h *History) Between(from, to time.Duration) Took {
	took := Took{Whole: max(0, to-from)}
	for _, pause := range h.Held {
		took.Ours += max(0, min(to, pause.To)-max(from, pause.From))
	}
	took.Ours += slowedBetween(h.Trial, from-h.Signal.At, to-h.Signal.At)
	return took
}

// SinceSignal measures from the signal to a moment.
func (h *History) SinceSignal(at time.Duration) Took { return h.Between(h.Signal.At, at) }

// slowedBetween takes two times from the signal.
func slowedBetween(t *probes.Trial, from, to time.Duration) (total time.Duration) {
	begins := time.Duration(0)
	for i, cost := range t.Slowed {
		ends := time.Millisecond << i
		total += min(cost, max(0, min(to, ends)-max(from, begins)))
		begins = ends
	}
	return total
}

// SlowedToDeath reports whether the target was killed after tracing had cost it much of its grace.
func SlowedToDeath(t *probes.Trial) bool {
	return t.AtKill != nil && 4*slowedBetween(t, 0, StopTook(t)) > StopTook(t)
}

// OnlyOurs is the ruling on a limit that only racewindow's own part of a time decides.
var OnlyOurs = Paused.Because(
	"a time was over its limit by less than racewindow had paused or slowed the target")

// Against rules on a limit. If that is broken, the reason is the one given.
func (t Took) Against(limit time.Duration, reason string) Ruling {
	switch {
	case t.Whole <= limit:
		return Ruling{Outcome: Kept}
	case t.Whole-t.Ours <= limit:
		return OnlyOurs
	}
	return Broken.Because(reason).Of(float64(t.Whole))
}
