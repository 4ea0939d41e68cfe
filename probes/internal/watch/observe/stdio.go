//go:build linux

package observe

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

const pipeBytes = 1 << 20

// Pipes makes the life's stdout and stderr, and returns the program's ends.
func (l *Life) Pipes() (stdout, stderr int, err error) {
	outsideSandbox(func() {
		if stdout, err = l.pipe("stdout"); err == nil {
			stderr, err = l.pipe("stderr")
		}
	})
	return stdout, stderr, err
}

// outsideSandbox calls body on a thread that has the probe's own /proc, by whose paths a
// pipe or a socket is watched. A new goroutine is on such a thread.
func outsideSandbox(body func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		body()
	}()
	<-done
}

func (l *Life) pipe(name string) (writeEnd int, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return 0, fmt.Errorf("make a pipe: %w", err)
	}
	readEnd, writeEnd := ends[0], ends[1]
	// A write is announced when it is over, and one that is larger than its pipe must be
	// read before that. But waiting on the pipe would have the observer woken between a
	// write's bytes and its announcement. So that is done only if the pipe stays small.
	_, overQuota := unix.FcntlInt(uintptr(writeEnd), unix.F_SETPIPE_SZ, pipeBytes)
	s := &stream{name: name, fd: readEnd, awaited: overQuota != nil}
	if err := l.addOutput(s, writeEnd, fmt.Sprintf("/proc/self/fd/%d", writeEnd)); err != nil {
		return 0, err
	}
	// The program may reopen it, as /dev/stdout, under another uid.
	if err := unix.Fchmod(writeEnd, 0o666); err != nil {
		return 0, fmt.Errorf("share a pipe: %w", err)
	}
	return writeEnd, nil
}

// Terminal makes the life a pseudo-terminal, and returns the program's end.
func (l *Life) Terminal() (int, error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	ours, err := unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		return 0, fmt.Errorf("open /dev/ptmx: %w", err)
	}
	number, err := unix.IoctlGetUint32(ours, unix.TIOCGPTN)
	name := fmt.Sprintf("/dev/pts/%d", number)
	err = errors.Join(err,
		unix.IoctlSetPointerInt(ours, unix.TIOCSPTLCK, 0),
		unix.Chmod(name, 0o666),
		unix.IoctlSetWinsize(ours, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 200}))
	theirs, openErr := unix.Open(name, flags, 0)
	if err = errors.Join(err, openErr); err != nil {
		return 0, fmt.Errorf("set up a terminal: %w", errors.Join(err, unix.Close(ours)))
	}
	return theirs, l.addOutput(&stream{name: "tty", fd: ours, awaited: true}, theirs, name)
}

// addOutput has the stream read for lines. Writes to it are announced under path.
func (l *Life) addOutput(s *stream, writeEnd int, path string) error {
	o := l.Observer
	o.mu.Lock()
	defer o.mu.Unlock()
	s.name = l.streamName(s.name)
	s.transcript = &l.transcript
	s.watches = slices.DeleteFunc(slices.Concat(l.watches, l.anyones), func(w *watch) bool { return !w.Spec.InOutput() })
	l.streams = append(l.streams, s)
	defer o.wakeRun()
	return o.streams.addOutput(s, writeEnd, path)
}

func (ss *streams) addOutput(s *stream, writeEnd int, path string) error {
	ss.add(s)
	ss.writeEnds = append(ss.writeEnds, writeEnd)
	if err := unix.SetNonblock(s.fd, true); err != nil {
		return err
	}
	id, err := ss.queue.add(path, unix.IN_MODIFY)
	if err == nil {
		ss.piped[id] = s
	}
	return err
}

// streamName keeps the streams of programs and lives apart, as lines are
// numbered within a stream: "stdout", "db stdout", "db stdout (life 2)".
func (l *Life) streamName(name string) string {
	if l.program != "" {
		name = l.program + " " + name
	}
	if l.number > 0 {
		name = fmt.Sprintf("%s (life %d)", name, l.number+1)
	}
	return name
}
