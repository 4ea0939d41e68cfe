//go:build linux

package observe

import (
	"bytes"
	"fmt"
	"hash/crc32"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// logOverlap is how many bytes are read twice, to notice a log that was emptied.
const logOverlap = 64

// logFile is how far a file that line evidence is in has been followed. That is done by
// its descriptor, so a log that is rotated is read to its end.
type logFile struct {
	path    string
	inode   uint64
	arrived int // the position of the event that brought it

	from, offset int64  // the stretch that has been read
	sum          uint32 // of that stretch
	recent       []byte // its end
	unread       bool

	openings
	firstLine int            // how many lines the stream had when the file was last emptied
	matched   map[int]uint32 // the sums of the lines that were evidence, by their place in the file
	former    map[int]uint32 // likewise, before it was last emptied or replaced
}

// openLog begins to follow a file, for those of the watches that want its lines.
func (ss *streams) openLog(found evidence.Sighting, onPaths watches) {
	file := found.Path
	s := &stream{name: file, log: &logFile{path: file, arrived: ss.journal.seq, matched: map[int]uint32{}}}
	for _, w := range onPaths {
		if _, matches := w.Glob.Match(file); matches && w.Traits.Lines {
			s.watches = append(s.watches, w)
		}
	}
	predecessor := ss.logs[file]
	delete(ss.logs, file)
	stat, isLog := s.inspect()
	if !isLog || ss.knowsLog(found, stat.Ino) {
		return
	}
	if predecessor != nil { // whose lines are numbered apart
		s.name = fmt.Sprintf("%s (%d)", file, len(ss.all))
		s.log.former = predecessor.log.matched
	}
	var err error
	if s.fd, err = unix.Open(file, unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err != nil {
		s.blind("could not be read: " + err.Error())
		return
	}
	s.log.inode = stat.Ino
	ss.add(s)
	ss.logs[file] = s
	switch {
	case found.How == evidence.Existing:
		s.skipOldLines(stat.Size)
	case found.How == evidence.Scanned, found.Moved:
		ss.announce(s)
	default:
		s.log.unread = true
	}
}

// inspect reports whether the file is one that can be followed.
func (s *stream) inspect() (stat unix.Stat_t, isLog bool) {
	if err := unix.Lstat(s.log.path, &stat); err != nil {
		s.blind("could not be read: " + err.Error())
		return stat, false
	}
	kind := stat.Mode & unix.S_IFMT
	if kind != unix.S_IFREG && kind != unix.S_IFDIR {
		// Opening a FIFO would release its writer and steal from its reader, and
		// writes through a link are announced in another folder.
		s.blind("is a link, FIFO or device, whose lines cannot be followed; name the real file")
	}
	return stat, kind == unix.S_IFREG
}

// knowsLog reports whether the file is followed already: for another watch, or under the
// name that it had before a rotation.
func (ss *streams) knowsLog(found evidence.Sighting, inode uint64) bool {
	for _, known := range ss.all {
		if known.log == nil || known.log.inode != inode {
			continue
		}
		ss.logs[found.Path] = known
		madeTwice := known.log.path == found.Path && known.log.arrived != ss.journal.seq && found.From == ""
		if madeTwice && found.How == evidence.Announced {
			known.blind("was replaced before it could be read")
		}
		return true
	}
	return false
}

// skipOldLines passes over what a log had before the launch, but for room that is kept
// at its end as zeros.
func (s *stream) skipOldLines(end int64) {
	for end > 0 {
		start := max(0, end-int64(len(s.buf)))
		text := bytes.TrimRight(s.readAt(s.buf[:end-start], start), "\x00")
		end = start + int64(len(text))
		if len(text) > 0 {
			s.log.recent = bytes.Clone(text[max(0, len(text)-logOverlap):])
			break
		}
	}
	s.log.from = end
	s.log.offset = end
}

func (s *stream) readAt(buf []byte, offset int64) []byte {
	n, _ := unix.Pread(s.fd, buf, offset) // on failure it reads as emptied
	return buf[:max(n, 0)]
}

func (s *stream) readLog() (more bool) {
	log := s.log
	data := s.readAt(s.buf, log.offset-int64(len(log.recent)))
	fresh, continues := bytes.CutPrefix(data, log.recent)
	if !continues {
		s.startOver()
		return true
	}
	var stat unix.Stat_t
	if len(fresh) > 0 && unix.Fstat(s.fd, &stat) == nil && stat.Nlink > 1 {
		s.unannounced = true // a write by another name is announced in that name's folder
	}
	// Zeros at the end are room that has not been written to, as in a mapped file. Only
	// if text follows them are they a hole.
	text := bytes.TrimRight(fresh, "\x00")
	if len(text) == 0 && len(fresh) > 0 && !bytes.Equal(s.readAt(make([]byte, 1), stat.Size-1), []byte{0}) {
		text = fresh
	}
	known := data[:len(log.recent)+len(text)]
	s.data = append(s.data, text...)
	log.offset += int64(len(text))
	log.sum = crc32.Update(log.sum, crc32.IEEETable, text)
	log.recent = append(log.recent[:0], known[max(0, len(known)-logOverlap):]...)
	log.unread = len(text) > 0
	return log.unread
}

// startOver reads a log from its beginning, as it was emptied and perhaps written again.
func (s *stream) startOver() {
	if len(s.data) > 0 {
		s.place(false)
	}
	flushLines(s)
	s.lastPlaced = nil
	log := s.log
	log.noteEmptied()
	log.from = 0
	log.offset = 0
	log.sum = 0
	log.recent = nil
	log.firstLine = s.stats.Lines
	log.former = log.matched
	log.matched = map[int]uint32{}
}

// repeats notes a line that is evidence, and reports whether the file had the same one
// in the same place before it was emptied or replaced.
func (log *logFile) repeats(number int, line []byte) bool {
	place := number - log.firstLine
	log.matched[place] = crc32.ChecksumIEEE(line)
	former, had := log.former[place]
	return had && former == log.matched[place]
}
