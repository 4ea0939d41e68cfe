package judge

import (
	"time"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire"
)

// Took is the time between two moments, as it was.
type Took struct {
	Whole time.Duration
	// Ours is the part in which racewindow had paused or slowed the target. It may have
	// lengthened the whole by that much, or not at all: a timer runs on through a pause.
	Ours time.Duration
	// Shorter and Longer are by how much the whole can be wrong, as its end or its beginning was seen late.
	Shorter, Longer time.Duration
}

// Between measures from one moment to a later one.
func (h *History) Between(from, to time.Duration) Took {
	return between(h.Trial, h.Life(h.Signal.Program, firstLife), h.Signal.At, from, to)
}

// Elapsed is [History.Between] for two events.
func (h *History) Elapsed(from, to probes.Place) Took {
	took := h.Between(from.At, to.At)
	if from != to {
		took.Shorter, took.Longer = to.Late, from.Late
	}
	return took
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
	return main.AtKill != nil && 4*(slowedBetween(main, 0, StopTook(t))+overheld(t)) > StopTook(t)
}

// overheld returns by how much the hold at its point outlasted what the grace allows for. That is the last of the pauses.
func overheld(t *probes.Trial) time.Duration {
	main := t.Main()
	if t.Aim == nil || main.Trace.Hit == nil || len(main.Paused) == 0 {
		return 0
	}
	signal, _ := t.First(probes.Stopped)
	hold := main.Paused[len(main.Paused)-1]
	return max(0, hold.To-max(hold.From, signal.At)-max(t.Aim.Hold+wire.LongestWitnessWait, wire.LongestPause(*t.Aim)))
}

// OnlyOurs is the ruling on a limit that only racewindow's own part of a time decides.
var OnlyOurs = Paused.Because(
	"a time was over its limit by less than racewindow had paused or slowed the target")

// seenLate is that on one which may lie on either side of the truth.
var seenLate = Paused.Because("racewindow was behind, and cannot tell on which side of the limit a time ended")

// Against rules on a limit. If that is broken, the reason is the one given.
func (t Took) Against(limit time.Duration, reason string) Ruling {
	switch {
	case t.Whole+t.Longer <= limit:
		return Ruling{Outcome: Kept}
	case t.Whole <= limit:
		return seenLate
	case t.Whole-t.Ours <= limit:
		return OnlyOurs
	case t.Whole-t.Ours-t.Shorter <= limit:
		return seenLate
	}
	return Broken.Because(reason).Of(float64(t.Whole))
}
