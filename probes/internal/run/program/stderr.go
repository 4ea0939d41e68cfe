//go:build linux

package program

import (
	"bytes"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/wire/evidence"
)

// A panic is known by what it writes to stderr, which a program may have sent elsewhere.

// mostReadForPanic is how much of the end of such a file is read.
const mostReadForPanic = 4 << 20

// redirection is where a life's stderr led just before the stop, if not to the observer.
type redirection struct {
	elsewhere bool
	file      *os.File // nil unless that is a file that can be read
	size      int64    // as it was then
}

func (l *Life) findStderr() (r redirection) {
	inner, pid := l.processes.inner, l.processes.main().innerPID
	theirs, found := inner.Stat(pid, "fd/2")
	for _, fd := range l.launch.stdio[1:] {
		var ours unix.Stat_t
		if found && unix.Fstat(fd, &ours) == nil && ours.Dev == theirs.Dev && ours.Ino == theirs.Ino {
			return redirection{}
		}
	}
	if theirs.Mode&unix.S_IFMT == unix.S_IFREG {
		r.file = inner.OpenFile(pid, "fd/2")
	}
	r.elsewhere = true
	r.size = theirs.Size
	return r
}

// report looks for a panic in the file, or says that one could not have been seen.
// What it finds is dated by the stop.
func (r redirection) report(record *probes.End, stopped time.Duration) {
	if r.file == nil {
		record.StderrUnseen = r.elsewhere
		return
	}
	defer r.file.Close()
	end, _ := r.file.Seek(0, io.SeekEnd) // a file that cannot be read has no lines
	from := max(0, end-mostReadForPanic)
	if end >= r.size { // else it has been emptied
		from = max(from, r.size)
	}
	text, _ := io.ReadAll(io.NewSectionReader(r.file, from, end-from))
	var panicked evidence.PanicTrace
	var uncaught evidence.Uncaught
	for line := range bytes.Lines(text) {
		if line = bytes.TrimRight(line, "\r\n"); panicked.Wants("", line) {
			panicked.Add("", string(line))
		}
		uncaught.Add(probes.OutputLine{At: stopped, Text: string(line)})
	}
	record.Uncaught = append(record.Uncaught, uncaught.Found()...)
	if record.Panic == "" {
		record.Panic = panicked.First
		record.PanicTrace = panicked.Lines
	}
}
