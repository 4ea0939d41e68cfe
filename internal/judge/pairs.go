package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/racewindow/racewindow/internal/plan"
	"github.com/racewindow/racewindow/probes"
)

// Programs buffer on a pipe and not on a terminal, so whether one does is found out by a pair
// of traced trials, one on each. They are compared by what the program did around the line's
// write, and never by when. A difference could be chance, so it must show in several pairs.

const (
	// agreeingPairs must show a difference before it is taken for more than chance.
	agreeingPairs = 4
	// mostPairs are run in search of those, as not every trial comes to its line.
	mostPairs = 8
	// pairsForUnseenLine are enough for a line that no measured trial had either.
	pairsForUnseenLine = 2
	// firstPairDelay is long enough for most lines. If one does not show, it gets longer.
	firstPairDelay = time.Second
	tracedSlowdown = 10
)

// pair is how a line that showed on a terminal was written there, and on a pipe.
type pair struct {
	terminal           probes.Carrier
	pipe               *probes.Carrier // nil if it did not show
	onTerminal, onPipe lineCounts
}

// lineCounts is how many lines of some evidence a trial had.
type lineCounts struct {
	all        int
	fromSignal int
}

func countLines(t *probes.Trial, name probes.Name) (counts lineCounts) {
	signal, stopped := t.First(probes.Stopped)
	for _, line := range t.Named(name) {
		counts.all++
		if stopped && !line.Before(signal.Place) {
			counts.fromSignal++
		}
	}
	return counts
}

// addPair takes in the second trial of a pair.
func (v *Survey) addPair(onTerminal *probes.Trial) {
	onPipe := v.onPipe
	v.pairs++
	piped, pipeTraced := activityOf(cmp.Or(onPipe, &probes.Trial{}))
	typed, terminalTraced := activityOf(onTerminal)
	if !pipeTraced || !terminalTraced {
		return
	}
	if ranToItsEnd := v.Model.Finishes && v.Model.Escaped(onPipe); onPipe.Ending != probes.Complete && !ranToItsEnd {
		return
	}
	for _, e := range v.Model.Evidence {
		terminal, carried := typed.Carriers[e.Name]
		pipe, carriedOnPipe := piped.Carriers[e.Name]
		_, showedOnPipe := onPipe.First(e.Name)
		seen := pair{terminal: terminal, onTerminal: countLines(onTerminal, e.Name), onPipe: countLines(onPipe, e.Name)}
		if carriedOnPipe {
			seen.pipe = &pipe
		}
		switch s := v.sightings[e.Name]; {
		case s.tellingPairs() >= agreeingPairs:
			// This pair was run for another line, with a delay that need not suit this one.
		case carried && (carriedOnPipe || !showedOnPipe):
			s.pairs = append(s.pairs, seen)
		case showedOnPipe && seen.onTerminal.all == 0:
			s.onPipeAlone = true
		}
	}
}

// needsPairs reports whether the evidence is a line whose time counts, on a pipe.
func (v *Survey) needsPairs(e Evidence) bool {
	return e.InOutput() && !v.Model.OnTerminal && e.Name != probes.Ready
}

// NextPair describes the next pair of trials, if it is not yet known whether the target buffers.
func (v *Survey) NextPair() (d plan.Diagnosis, wanted bool) {
	d = plan.Diagnosis{GraceLimit: diagnosisWait}
	for _, e := range v.Model.Evidence {
		if s := v.sightings[e.Name]; v.needsPairs(e) && v.stops > 0 && v.wantsPair(s) {
			d.Delay = max(d.Delay, v.pairDelay(s))
			wanted = true
		}
	}
	return d, wanted
}

// wantsPair reports whether another pair is worth running for a line.
func (v *Survey) wantsPair(s *sightings) bool {
	switch {
	case s.differences() != "":
		return s.tellingPairs() < agreeingPairs && v.pairs < mostPairs
	case len(s.pairs) > 0:
		return false
	case s.seen > 0:
		return v.pairs < mostPairs
	default:
		return v.pairs < pairsForUnseenLine
	}
}

// pairDelay is how long a line that wants another pair has the target run in it.
func (v *Survey) pairDelay(s *sightings) time.Duration {
	longest := v.Model.LongestDelay
	suspected := s.differences() != ""
	// Most lines of a target that finishes show if it is left to do so. Those of its shutdown do not.
	leftToFinish := v.pairs == 0 || suspected && s.pairs[0].onTerminal.fromSignal == 0
	// An early stop leaves it to chance whether a trial comes to its line, and how far beyond.
	stoppedTooSoon := (suspected || s.seen > 0) && s.pairsWithLineAfterSignal() < v.pairs
	missedInSomePair := len(s.pairs) < v.pairs
	switch {
	case v.Model.Finishes && leftToFinish:
		return diagnosisWait + tracedSlowdown*longest
	case v.Model.Finishes:
		return longest / 2
	case missedInSomePair && stoppedTooSoon:
		return max(longest, firstPairDelay)
	case missedInSomePair:
		return longest
	case stoppedTooSoon:
		return firstPairDelay
	default:
		return min(longest, firstPairDelay)
	}
}

// pairsWithLineAfterSignal counts the pairs whose pipe had the line in its shutdown.
func (s *sightings) pairsWithLineAfterSignal() (pairs int) {
	for _, p := range s.pairs {
		if p.onPipe.fromSignal > 0 {
			pairs++
		}
	}
	return pairs
}

// tellingPairs counts the pairs whose difference tells of a buffer. Once a line has come on a
// pipe alone, that it comes on a terminal alone does not.
func (s *sightings) tellingPairs() (pairs int) {
	for _, p := range s.pairs {
		if p.pipe != nil || !s.onPipeAlone {
			pairs++
		}
	}
	return pairs
}

// differences says what every pair has shown of a buffer, if anything.
func (s *sightings) differences() string {
	inAll := func(shows func(pair) bool) bool {
		return len(s.pairs) > 0 && !slices.ContainsFunc(s.pairs, func(p pair) bool { return !shows(p) })
	}
	switch {
	case inAll(func(p pair) bool { return p.pipe == nil }) && s.seen == 0:
		return diedInBuffer
	case inAll(func(p pair) bool { return p.pipe != nil && p.pipe.Block }):
		return cameInBlocks
	case inAll(func(p pair) bool { return p.pipe != nil && p.pipe.Lines > p.terminal.Lines }):
		return cameTogether
	case inAll(func(p pair) bool { return p.pipe == nil || p.pipe.Lines > p.terminal.Lines }):
		return cameLater
	case len(s.pairs) == 0:
		return ""
	}
	losesAlike := func(count func(lineCounts) int) bool {
		lost := func(p pair) int { return count(p.onTerminal) - count(p.onPipe) }
		return inAll(func(p pair) bool {
			return lost(p) > 0 && lost(p) == lost(s.pairs[0]) && count(p.onTerminal) > count(s.mostLines)
		})
	}
	if losesAlike(func(c lineCounts) int { return c.all }) || losesAlike(func(c lineCounts) int { return c.fromSignal }) {
		return someDied
	}
	for call := range s.pairs[0].terminal.After {
		if inAll(func(p pair) bool { return p.moved(call, s.pairs[0]) }) {
			return cameLater
		}
	}
	return ""
}

// moved reports whether calls of a name that on a terminal follow the line come before it
// on a pipe. If some still follow it, their numbers must be those of the first pair too, as
// a loop's are not.
func (p pair) moved(call string, first pair) bool {
	if p.pipe == nil || first.pipe == nil {
		return p.terminal.After[call] > 0 && (p.pipe == nil || p.pipe.After[call] == 0)
	}
	fewer := p.pipe.Before[call] > 0 && p.pipe.After[call] < p.terminal.After[call]
	steady := p.pipe.After[call] == first.pipe.After[call] && p.terminal.After[call] == first.terminal.After[call]
	return fewer && (p.pipe.After[call] == 0 || steady)
}
