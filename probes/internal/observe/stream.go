//go:build linux

package observe

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

const (
	pipeBytes     = 1 << 20
	readsPerRound = 256 // a full pipe
	logOverlap    = 64  // bytes read twice, to notice a log that was rewritten
)

// stream is stdout, stderr, a terminal or a log file.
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

// output is all that is read for lines.
type output struct {
	streams   []*stream
	piped     map[int32]*stream
	logs      map[string]*stream
	writeEnds []int // kept open, so that a pipe never reports a hang-up
	announced bool
	buf       [16 << 10]byte
	kept      excerpt
}

// Pipe makes the pipe for stdout or stderr, and returns the target's end. It
// must be called from outside the trial.
func (o *Observer) Pipe(name string) (int, error) {
	// In packet mode writes stay apart, so each can be matched with its event.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_DIRECT); err != nil {
		return 0, fmt.Errorf("make a pipe: %w", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, pipeBytes) // over quota, it stays small
	// The target may reopen it, as /dev/stdout, under another uid.
	if err := unix.Fchmod(ends[1], 0o666); err != nil {
		return 0, fmt.Errorf("share a pipe: %w", err)
	}
	return ends[1], o.addOutput(&stream{name: name, fd: ends[0], packets: true}, ends[1], fmt.Sprintf("/proc/self/fd/%d", ends[1]))
}

// Terminal makes a pseudo-terminal, and returns the target's end.
func (o *Observer) Terminal() (int, error) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("open /dev/ptmx: %w", err)
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	name := fmt.Sprintf("/dev/pts/%d", number)
	err = errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0), unix.Chmod(name, 0o666),
		unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 200}))
	slave, openErr := unix.Open(name, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err = errors.Join(err, openErr); err != nil {
		return 0, fmt.Errorf("set up a terminal: %w", errors.Join(err, unix.Close(master)))
	}
	return slave, o.addOutput(&stream{name: "tty", fd: master}, slave, name)
}

func (o *Observer) addOutput(s *stream, writeEnd int, path string) error {
	o.streams, o.writeEnds = append(o.streams, s), append(o.writeEnds, writeEnd)
	for _, w := range o.watches {
		if w.Kind == probes.Line && w.Path == "" {
			s.watches = append(s.watches, w)
		}
	}
	id, err := o.queue.add(path, unix.IN_MODIFY)
	if err != nil {
		return err
	}
	o.piped[id] = s
	return unix.SetNonblock(s.fd, true)
}

// openLog begins to follow a file that line evidence is in.
func (o *Observer) openLog(file string, how arrival) {
	s := &stream{name: file, file: file, isLog: true}
	for _, w := range o.onPaths {
		if _, ok := w.glob.Match(file); ok && w.Kind == probes.Line {
			s.watches = append(s.watches, w)
		}
	}
	giveUp := func(why string) {
		delete(o.logs, file)
		for _, w := range s.watches {
			o.blind[w.Name] = file + " " + why
		}
	}
	// Opening a FIFO would release its writer and steal from its reader, and
	// writes through a link are announced in another folder.
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	if kind := stat.Mode & unix.S_IFMT; err == nil && kind != unix.S_IFREG {
		if kind != unix.S_IFDIR {
			giveUp("is a link, FIFO or device, whose lines cannot be followed; name the real file")
		}
		return
	}
	for _, known := range o.streams {
		if err == nil && known.isLog && known.inode == stat.Ino { // opened for another watch, or rotated
			o.logs[file] = known
			return
		}
		if known.name == file { // its predecessor, whose lines are numbered apart
			s.name = fmt.Sprintf("%s (%d)", file, len(o.streams))
		}
	}
	if s.fd, err = unix.Open(file, unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err != nil {
		giveUp("could not be read: " + err.Error())
		return
	}
	s.inode = stat.Ino
	o.streams, o.logs[file] = append(o.streams, s), s
	switch how {
	case existing:
		s.offset = stat.Size
		s.recent = make([]byte, min(logOverlap, s.offset))
		_, _ = unix.Pread(s.fd, s.recent, s.offset-int64(len(s.recent))) // on failure it reads as rewritten
	case scanned:
		o.announce(s)
	case announced:
		s.unread = true
	}
}

func (o *Observer) announce(s *stream) {
	s.marks = append(s.marks, probes.Place{At: o.at, Seq: o.seq})
	s.unread, o.announced = true, true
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
		s.offset, s.recent, s.partial = 0, nil, nil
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
