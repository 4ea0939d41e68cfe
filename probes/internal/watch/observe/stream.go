//go:build linux

package observe

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const readsPerRound = 64 // a full pipe

// stream is stdout, stderr, a terminal or a log file.
type stream struct {
	name       string // never shared with another stream
	fd         int
	journal    *journal
	buf        []byte // shared by all streams
	watches    watches
	transcript *transcript // of the life whose output it is; nil for a log
	log        *logFile    // nil for a pipe or a terminal
	awaited    bool        // Run waits on its descriptor too

	marks []probes.Place // writes announced and not yet placed
	data  []byte         // bytes read and not yet placed
	// since is the position in the queue that all of data is known to come after, and
	// caughtUp is the one that all bytes yet to be read are.
	since, caughtUp int
	owed            bool  // some bytes were placed before their announcement came
	unannounced     bool  // some of its bytes come with no announcement at all
	lastPlaced      []int // the events whose write may yet turn out to be a later one
	placedAt        int   // the position in the queue when they were placed
	doubted         int   // for so many more batches of bytes, the last write may be announced late

	partial []byte
	tooLong bool // the line in partial has lost its end
	last    probes.Place
	stats   probes.Stream
}

// streams are all that is read for lines.
type streams struct {
	queue   *Queue
	journal *journal

	all       []*stream
	piped     map[int32]*stream  // the pipes and terminals, by inotify's id
	logs      map[string]*stream // the files, by path
	writeEnds []int              // kept open, so that a pipe never reports a hang-up
	announced bool               // a write was announced since the streams were last read
	buf       [16 << 10]byte
}

// add begins to read a stream.
func (ss *streams) add(s *stream) {
	s.journal, s.buf, s.caughtUp = ss.journal, ss.buf[:], ss.journal.seq
	ss.all = append(ss.all, s)
}

// awaited appends the descriptors that must be waited on, besides the queue's.
func (ss *streams) awaited(fds []unix.PollFd) []unix.PollFd {
	for _, s := range ss.all {
		if s.awaited {
			fds = append(fds, readable(s.fd))
		}
	}
	return fds
}

// announce notes that a write to the stream lies at this place in the queue.
func (ss *streams) announce(s *stream) {
	s.marks = append(s.marks, ss.journal.here())
	ss.announced = true
	if s.log != nil {
		s.log.unread = true
	}
}

// overrun reports whether a whole pipe's worth has been read of some output, and is not yet placed.
// Such a writer will not fall silent, and to read on would only keep the lock for longer.
func (ss *streams) overrun() bool {
	return slices.ContainsFunc(ss.all, func(s *stream) bool { return s.log == nil && len(s.data) > pipeBytes })
}

// read reports whether it came to the end of every stream.
func (ss *streams) read() (emptied bool) {
	emptied, ss.announced = true, false
	for _, s := range ss.all {
		if s.log == nil || s.log.unread {
			emptied = s.read() && emptied
		}
	}
	return emptied
}

func (s *stream) read() (emptied bool) {
	if len(s.data) == 0 {
		s.since = s.caughtUp
	}
	read := s.readPipe
	if s.log != nil {
		read = s.readLog
	}
	for range readsPerRound {
		if more := read(); !more {
			s.caughtUp = s.journal.seq
			return true
		}
	}
	if s.log == nil { // that was all that its pipe can have held
		s.caughtUp = s.journal.seq
	}
	return false
}

func (s *stream) readPipe() (more bool) {
	n, _ := unix.Read(s.fd, s.buf) // EAGAIN is the end for now
	s.data = append(s.data, s.buf[:max(n, 0)]...)
	return n > 0
}

func (ss *streams) close() {
	for id := range ss.piped {
		ss.queue.remove(id)
	}
	for _, s := range ss.all {
		_ = unix.Close(s.fd)
	}
	for _, fd := range ss.writeEnds {
		_ = unix.Close(fd)
	}
}

// blind tells the stream's watches why they may have missed a line.
func (s *stream) blind(why string) { s.watches.blind(s.name + " " + why) }

func (ss *streams) stats() map[string]probes.Stream {
	stats := map[string]probes.Stream{}
	for _, s := range ss.all {
		if len(s.watches) > 0 && s.stats.Lines > 0 {
			stats[s.name] = s.stats
		}
	}
	return stats
}
