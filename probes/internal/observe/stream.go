//go:build linux

package observe

import (
	"bytes"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const (
	readsPerRound = 256 // a full pipe
	logOverlap    = 64  // bytes read twice, to notice a log that was rewritten
)

// stream is stdout, stderr, a terminal or a log file. It is guarded by the
// observer's lock.
type stream struct {
	name    string // unlike file, never shared with another stream
	file    string
	fd      int
	packets bool // each read returns one write
	watches []*watch

	isLog  bool
	inode  uint64
	offset int64
	recent []byte // the bytes before offset
	unread bool

	marks   []probes.Place // writes announced and not yet placed
	chunks  [][]byte       // bytes read and not yet placed
	owed    bool           // some bytes were placed before their announcement came
	partial []byte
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
	kept      excerpt
}

// announce notes that a write to the stream lies at this place in the queue.
func (o *Observer) announce(s *stream) {
	s.marks = append(s.marks, o.here())
	s.unread = true
	o.announced = true
}

// readStreams reports whether it came to the end of every stream.
func (o *Observer) readStreams() (emptied bool) {
	emptied = true
	for _, s := range o.streams {
		if s.isLog && !s.unread {
			continue
		}
		s.unread = true
		for range readsPerRound {
			chunk := s.read(o.buf[:])
			if len(chunk) == 0 {
				s.unread = false
				break
			}
			s.chunks = append(s.chunks, bytes.Clone(chunk))
		}
		emptied = emptied && !s.unread
	}
	return emptied
}

func (s *stream) read(buf []byte) []byte {
	if !s.isLog {
		n, _ := unix.Read(s.fd, buf) // EAGAIN is the end for now
		return buf[:max(n, 0)]
	}
	n, _ := unix.Pread(s.fd, buf, s.offset-int64(len(s.recent)))
	data := buf[:max(n, 0)]
	fresh, continues := bytes.CutPrefix(data, s.recent)
	if !continues { // truncated, and perhaps written again
		s.offset = 0
		s.recent = nil
		s.partial = nil
		return s.read(buf)
	}
	s.offset += int64(len(fresh))
	s.recent = append(s.recent[:0], data[max(0, len(data)-logOverlap):]...)
	return fresh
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
