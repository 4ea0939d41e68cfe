//go:build linux

package observe

import (
	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const readsPerRound = 64 // a full pipe

// stream is stdout, stderr, a terminal or a log file. It is guarded by the
// observer's lock.
type stream struct {
	name    string // never shared with another stream
	fd      int
	life    *Life // whose output it is; nil for a log
	watches []*watch
	log     *logFile // nil for a pipe or a terminal
	awaited bool     // Run waits on its descriptor too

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

// output is all that is read for lines. It is guarded by the observer's lock.
type output struct {
	streams   []*stream
	piped     map[int32]*stream  // the pipes and terminals, by inotify's id
	logs      map[string]*stream // the files, by path
	writeEnds []int              // kept open, so that a pipe never reports a hang-up
	announced bool               // a write was announced since the streams were last read
	buf       [16 << 10]byte
	muted     int // how many lives are muted, and still run
}

// announce notes that a write to the stream lies at this place in the queue.
func (o *Observer) announce(s *stream) {
	s.marks = append(s.marks, o.here())
	o.announced = true
	if s.log != nil {
		s.log.unread = true
	}
}

// readStreams reports whether it came to the end of every stream.
func (o *Observer) readStreams() (emptied bool) {
	emptied = true
	for _, s := range o.streams {
		if s.log == nil || s.log.unread {
			emptied = o.readStream(s) && emptied
		}
	}
	return emptied
}

func (o *Observer) readStream(s *stream) (emptied bool) {
	if len(s.data) == 0 {
		s.since = s.caughtUp
	}
	read := o.readPipe
	if s.log != nil {
		read = o.readLog
	}
	for range readsPerRound {
		if more := read(s); !more {
			s.caughtUp = o.seq
			return true
		}
	}
	return false
}

func (o *Observer) readPipe(s *stream) (more bool) {
	n, _ := unix.Read(s.fd, o.buf[:]) // EAGAIN is the end for now
	s.data = append(s.data, o.buf[:max(n, 0)]...)
	return n > 0
}

// blind tells the stream's watches why they may have missed a line.
func (s *stream) blind(why string) {
	for _, w := range s.watches {
		w.blind = s.name + " " + why
	}
}

func (o *Observer) closeStreams() {
	for id := range o.piped {
		o.queue.remove(id)
	}
	for _, s := range o.streams {
		_ = unix.Close(s.fd)
	}
	for _, fd := range o.writeEnds {
		_ = unix.Close(fd)
	}
}
