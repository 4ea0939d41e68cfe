//go:build linux

package observe

import (
	"bytes"
	"hash/crc32"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/wire/paths"
)

// This file sets what the events told beside what is there at the end of the trial. A
// write through a mapping or through another name has no event, and a link can come to
// lead to a folder that has no watch. None of that can be placed, but all of it can be said.

// audit takes the last events, and tells each watch what it has missed.
func (o *Observer) audit() {
	// A service may still be writing, so the times are read before their events are.
	changed := o.tree.watches.changeTimes(o.date)
	o.streams.suspectLogs()
	settled := false
	for round := 0; round < settleRounds && !settled; round++ {
		settled = o.drain()
	}
	for _, s := range o.streams.all {
		switch {
		case !settled && s.owed:
			s.blind("was still being written faster than it could be read")
		case s.log != nil && !s.isAsRead():
			s.blind("was written to elsewhere than at its end; have the target only append to it")
		}
	}
	for w, times := range changed {
		w.auditChanges(times)
	}
	o.tree.auditLinks()
}

// mostLogsSwept bounds the logs that are read again and again on the off chance.
const mostLogsSwept = 100

// sweepLogs is suspectLogs, unless there are too many for that to be cheap.
func (ss *streams) sweepLogs() {
	if len(ss.all) <= mostLogsSwept {
		ss.suspectLogs()
	}
}

// suspectLogs has the next drain read every log, announced or not.
func (ss *streams) suspectLogs() {
	for _, s := range ss.all {
		if s.log != nil {
			s.log.unread = true
		}
	}
}

// isAsRead reports whether the log still has the text that was read, and none beyond a hole.
func (s *stream) isAsRead() bool {
	var sum uint32
	for offset := s.log.from; offset < s.log.offset; offset += int64(len(s.buf)) {
		size := min(int64(len(s.buf)), s.log.offset-offset)
		sum = crc32.Update(sum, crc32.IEEETable, s.readAt(s.buf[:size], offset))
	}
	for offset := s.log.offset; ; offset += int64(len(s.buf)) {
		rest := s.readAt(s.buf, offset)
		justAppended := offset == s.log.offset && len(rest) > 0 && rest[0] != 0 // by a service
		if len(rest) == 0 || justAppended {
			return sum == s.log.sum
		}
		if len(bytes.TrimRight(rest, "\x00")) > 0 {
			return false
		}
	}
}

// changeTimes returns, for each watch of changes, when each of its files was last written.
// The kernel's clock for that can lag, and never leads.
func (all watches) changeTimes(epoch time.Time) map[*watch]map[string]time.Duration {
	times := map[*watch]map[string]time.Duration{}
	for _, w := range all {
		if !w.Traits.Merges || w.muted {
			continue
		}
		times[w] = map[string]time.Duration{}
		for _, file := range w.Glob.Find() {
			var stat unix.Stat_t
			if unix.Stat(file, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Size > 0 {
				written := time.Unix(0, min(stat.Mtim.Nano(), stat.Ctim.Nano()))
				times[w][file] = written.Sub(epoch)
			}
		}
	}
	return times
}

func (w *watch) auditChanges(written map[string]time.Duration) {
	const clocksApart = 100 * time.Microsecond
	seen := map[string]time.Duration{}
	for _, e := range w.journal.events {
		if w.made(e, e.Text) {
			seen[e.Text] = e.At
		}
	}
	for file, at := range written {
		if at > seen[file]+clocksApart {
			w.blind = file + " changed with no write to be seen: through a mapping, a link or touch"
		}
	}
}

func (t *tree) auditLinks() {
	for link := range t.links {
		if !paths.IsFolder(link) {
			continue
		}
		id, err := t.queue.add(link, folderEvents)
		if _, watched := t.folders[id]; err != nil || watched {
			continue
		}
		t.queue.remove(id)
		t.watches.below(link).blind(link + " is a link to a folder that was made after it; name the real folder")
	}
}
