//go:build linux

package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

const (
	examplesOfAFate = 3
	// One listed operation in this many is among the trial's very last.
	lastOneIn = 10
)

// sample picks the operations that are listed. Up to its limit, that is all of them. Its
// memory is a few times that limit.
type sample struct {
	limit    int
	examples []*entry // the first of each fate
	idlers   []*entry
	inFlight []*entry
	later    []*entry // the first
	earlier  latest
	last     latest
}

func newSample(limit int) sample {
	return sample{limit: limit, earlier: latest{limit: limit}, last: latest{limit: limit / lastOneIn}}
}

// add takes in the nth operation of its fate.
func (s *sample) add(e *entry, nth int) {
	if nth <= examplesOfAFate {
		s.examples = append(s.examples, e)
	}
	if e.Role == probes.Idler {
		s.idlers = append(s.idlers, e)
	}
	switch {
	case e.Timing == probes.Earlier:
		s.earlier.add(e)
	case e.Timing != probes.Later && len(s.inFlight) < s.limit:
		s.inFlight = append(s.inFlight, e)
	case len(s.later) < s.limit:
		s.later = append(s.later, e)
	}
	s.last.add(e)
}

// list returns them by their ids, with their connections.
func (s *sample) list() (operations []probes.Operation, connections []probes.Connection) {
	picked := map[*entry]bool{}
	pick := func(entries []*entry) {
		for _, e := range entries {
			if len(picked) < s.limit {
				picked[e] = true
			}
		}
	}
	pick(s.examples)
	pick(s.idlers)
	pick(s.inFlight)
	pick(s.last.newestFirst())
	// What room is left goes to both sides of the signal, from there outwards.
	earlier := s.earlier.newestFirst()
	for i := range s.limit {
		pick(s.later[min(i, len(s.later)):min(i+1, len(s.later))])
		pick(earlier[min(i, len(earlier)):min(i+1, len(earlier))])
	}

	used := map[int]probes.Connection{}
	for e := range picked {
		if l := e.attempt.link.Load(); l != nil {
			e.Connection = l.Record().Number
			used[e.Connection] = l.Record()
		}
		operations = append(operations, e.Operation)
	}
	slices.SortFunc(operations, func(a, b probes.Operation) int { return cmp.Compare(a.ID, b.ID) })
	for _, number := range slices.Sorted(maps.Keys(used)) {
		connections = append(connections, used[number])
	}
	return operations, connections
}

// latest keeps the last few entries.
type latest struct {
	limit   int
	entries []*entry
	oldest  int // its index, once there is no more room
}

func (l *latest) add(e *entry) {
	switch {
	case len(l.entries) < l.limit:
		l.entries = append(l.entries, e)
	case l.limit > 0:
		l.entries[l.oldest] = e
		l.oldest = (l.oldest + 1) % l.limit
	}
}

func (l *latest) newestFirst() []*entry {
	entries := slices.Concat(l.entries[l.oldest:], l.entries[:l.oldest])
	slices.Reverse(entries)
	return entries
}
