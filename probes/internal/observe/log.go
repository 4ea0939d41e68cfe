//go:build linux

package observe

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/internal/evidence"
)

// openLog begins to follow a file that line evidence is in. It is followed by
// its descriptor, so a log that is rotated is read to its end.
func (o *Observer) openLog(file string, how evidence.Arrival) {
	s := &stream{name: file, file: file, isLog: true}
	for _, w := range o.onPaths {
		if _, matches := w.Glob.Match(file); matches && w.Traits.Lines {
			s.watches = append(s.watches, w)
		}
	}
	var stat unix.Stat_t
	if err := unix.Lstat(file, &stat); err != nil {
		o.giveUpLog(s, "could not be read: "+err.Error())
		return
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		return
	default:
		// Opening a FIFO would release its writer and steal from its reader, and
		// writes through a link are announced in another folder.
		o.giveUpLog(s, "is a link, FIFO or device, whose lines cannot be followed; name the real file")
		return
	}
	for _, known := range o.streams {
		if known.isLog && known.inode == stat.Ino { // opened for another watch, or rotated
			o.logs[file] = known
			return
		}
		if known.name == file { // its predecessor, whose lines are numbered apart
			s.name = fmt.Sprintf("%s (%d)", file, len(o.streams))
		}
	}
	var err error
	if s.fd, err = unix.Open(file, unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err != nil {
		o.giveUpLog(s, "could not be read: "+err.Error())
		return
	}
	s.inode = stat.Ino
	o.streams = append(o.streams, s)
	o.logs[file] = s
	switch how {
	case evidence.Existing:
		s.skipTo(stat.Size)
	case evidence.Scanned:
		o.announce(s)
	case evidence.Announced:
		s.unread = true
	}
}

func (o *Observer) giveUpLog(s *stream, why string) {
	delete(o.logs, s.file)
	for _, w := range s.watches {
		w.blind = s.file + " " + why
	}
}

// skipTo passes over the lines that a log had before the launch.
func (s *stream) skipTo(end int64) {
	s.offset = end
	s.recent = make([]byte, min(logOverlap, end))
	_, _ = unix.Pread(s.fd, s.recent, end-int64(len(s.recent))) // on failure it reads as rewritten
}
