//go:build linux

package files

import (
	"encoding/binary"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// opens finds out what a life first does with each of some files.
type opens struct {
	queue   int // an inotify descriptor
	watched map[uint32]string
}

// watchOpens returns nil if the kernel has no queue to spare. Nothing then seems to be done with any file.
func watchOpens(names []string, events uint32) *opens {
	queue, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	o := &opens{queue: queue, watched: map[uint32]string{}}
	for _, name := range names {
		if watch, err := unix.InotifyAddWatch(queue, name, events|unix.IN_ONESHOT); err == nil {
			o.watched[uint32(watch)] = name
		}
	}
	return o
}

// end returns the files whose first event was one of these.
func (o *opens) end(events uint32) map[string]bool {
	if o == nil {
		return nil
	}
	defer unix.Close(o.queue)
	seen := map[string]bool{}
	// An event on a file has no name, and so is of one size: its watch, and then its mask.
	var event [unix.SizeofInotifyEvent]byte
	for {
		if _, err := unix.Read(o.queue, event[:]); err != nil {
			return seen
		}
		if binary.NativeEndian.Uint32(event[4:])&events != 0 {
			seen[o.watched[binary.NativeEndian.Uint32(event[:])]] = true
		}
	}
}

// WatchRereads is called before a second life, and what it returns after that. It marks the emptied files that the
// life relies on: it reads them before it writes them.
func WatchRereads(losses []probes.Loss, base string) (mark func()) {
	const reads, writes = unix.IN_ACCESS | unix.IN_CLOSE_NOWRITE, unix.IN_MODIFY | unix.IN_CLOSE_WRITE
	var names []string
	emptied := map[string]*probes.Loss{}
	for i, loss := range losses {
		if name := loss.Path; loss.Emptied {
			if !filepath.IsAbs(name) {
				name = filepath.Join(base, name)
			}
			names, emptied[name] = append(names, name), &losses[i]
		}
	}
	if len(names) == 0 {
		return func() {}
	}
	watch := watchOpens(names, reads|writes)
	return func() {
		for name := range watch.end(reads) {
			emptied[name].Reread = true
		}
	}
}
