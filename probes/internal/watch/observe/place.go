//go:build linux

package observe

import (
	"bytes"
	"slices"

	"github.com/racewindow/racewindow/probes"
)

// This file gives the bytes that were read their places in the queue.
//
// inotify announces a write with no byte count, and merges announcements that are
// neighbours; a pipe or a file merges the bytes. While the observer keeps up, a stream has
// one announcement at a time, and that is the place of all its bytes. With several, only
// the first byte and the last have a certain place, and a line between them gets the range.
//
// A write's bytes can be read just before it is announced. Its announcement then comes with
// the next bytes, or with none, and the lines that were placed too early get a wider range.

func (ss *streams) place(settled bool) {
	for _, s := range ss.all {
		if s.log != nil {
			s.checkOpenings()
		}
		s.place(settled)
	}
}

// place takes the stream's bytes. Unless settled, some of them may not be announced yet.
func (s *stream) place(settled bool) {
	switch {
	case len(s.data) > 0:
		s.placeData(settled)
	case len(s.marks) == 0, !settled:
		return
	case s.owed && s.log == nil:
		s.owed = false
	default: // the last write was still under way when its bytes were read
		if s.log != nil { // or it has written the same again, in the same place, which an owed announcement looks like too
			s.placedAt, s.owed = s.marks[0].Seq, false
		}
		s.widenLastPlaced()
		s.doubted = 0
	}
	s.data = s.data[:0]
	// What was announced after the last read is of bytes that are still to come.
	s.marks = slices.DeleteFunc(s.marks, func(mark probes.Place) bool { return settled || mark.Seq <= s.caughtUp })
	s.owed = s.owed || len(s.marks) > 0
}

// widenLastPlaced lets the latest lines reach up to the moment at which they were read.
func (s *stream) widenLastPlaced() {
	events := s.journal.events
	for _, i := range s.lastPlaced {
		events[i].Spread = max(events[i].Spread, s.placedAt-events[i].Seq)
	}
	s.lastPlaced = s.lastPlaced[:0]
}

func (s *stream) placeData(settled bool) {
	if len(s.marks) == 0 && (s.owed || s.log != nil) {
		s.unannounced = true
	}
	mayBeOwed := s.owed || s.doubted > 0
	if s.doubted > 0 {
		s.widenLastPlaced()
	}
	s.lastPlaced = s.lastPlaced[:0]
	s.placedAt = s.journal.seq
	s.noteOutrun(mayBeOwed)
	s.stats.Last = 0
	announced := len(s.marks) > 0 && !s.unannounced
	first := probes.Place{Seq: s.since + 1}
	if announced {
		first = s.marks[0]
	}
	if !announced || !settled {
		s.owed = true
		s.awaited = s.log == nil // it may be one write, and larger than its pipe
		s.takeBytes(s.data, between(first, s.journal.next()), nil)
		return
	}

	// The first announcement may also be of an earlier write, or of a log being emptied.
	var firstByte *probes.Place
	if !mayBeOwed && len(s.partial) == 0 && (s.log == nil || s.log.offset > int64(len(s.data))) {
		firstByte = &first
	}
	s.owed = false
	last := s.marks[len(s.marks)-1]
	lastLine := bytes.LastIndexByte(s.data[:len(s.data)-1], '\n') + 1
	s.takeBytes(s.data[:lastLine], between(first, last), firstByte)
	s.takeBytes(s.data[lastLine:], last, nil)
}

// noteOutrun tells whether the last of the bytes may be of a write that is not yet announced.
// A writer that is busy on several streams can be caught so a few times in a row.
func (s *stream) noteOutrun(firstMayBeLate bool) {
	const whileBusy = 3
	lines := 1 + bytes.Count(s.data[:len(s.data)-1], []byte("\n"))
	s.doubted = max(0, s.doubted-1)
	switch marks := len(s.marks); {
	case marks > 1 && (lines > marks || firstMayBeLate):
		s.doubted = whileBusy
	case marks == 1 && lines > 1:
		s.doubted = max(s.doubted, 1)
	}
}

func between(first, last probes.Place) probes.Place {
	return probes.Place{At: last.At, Late: last.Late, Seq: first.Seq, Spread: last.Seq - first.Seq}
}
