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
	return between(h.Trial, h.Life(h.Signal.Program, firstLife), h.Signal.At, from, to)
}

// between counts the pauses of all programs, as one may wait for another, and what tracing cost
// one life, from its signal on.
func between(t *probes.Trial, life *probes.Life, signal, from, to time.Duration) Took {
	took := Took{Whole: max(0, to-from), Ours: slowedBetween(life, from-signal, to-signal)}
	for _, pause := range t.Pauses() {
		took.Ours += max(0, min(to, pause.To)-max(from, pause.From))
	}
	return took
}

// SinceSignal measures from the signal to a moment.
func (h *History) SinceSignal(at time.Duration) Took { return h.Between(h.Signal.At, at) }

// slowedBetween takes two times from the signal.
func slowedBetween(life *probes.Life, from, to time.Duration) (total time.Duration) {
	begins := time.Duration(0)
	for i, cost := range life.Trace.Slowed {
		ends := time.Millisecond << i
		total += min(cost, max(0, min(to, ends)-max(from, begins)))
		begins = ends
	}
	return total
}

// SlowedToDeath reports whether the main program was killed after tracing had cost it much of its grace.
func SlowedToDeath(t *probes.Trial) bool {
	main := t.Main()
	return main.AtKill != nil && 4*slowedBetween(main, 0, StopTook(t)) > StopTook(t)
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
