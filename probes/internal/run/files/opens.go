//go:build linux

package files

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// opens finds out which files a life opens. One that it removes unopened was only cleared away.
type opens struct {
	queue   int // an inotify descriptor
	watched map[uint32]*probes.FileState
}

// watchOpens returns nil if the kernel has no queue to spare. Every file then counts as unopened.
func watchOpens(files map[string]*probes.FileState) *opens {
	queue, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	o := &opens{queue: queue, watched: map[uint32]*probes.FileState{}}
	for name, file := range files {
		if watch, err := unix.InotifyAddWatch(queue, name, unix.IN_OPEN|unix.IN_ONESHOT); err == nil {
			o.watched[uint32(watch)] = file
		}
	}
	return o
}

// record marks the files that were opened, and ends the watch.
func (o *opens) record() {
	defer unix.Close(o.queue)
	// An event on a file has no name, and so is of one size: its watch, and then its mask.
	var event [unix.SizeofInotifyEvent]byte
	for {
		if _, err := unix.Read(o.queue, event[:]); err != nil {
			return
		}
		if binary.NativeEndian.Uint32(event[4:])&unix.IN_OPEN != 0 {
			o.watched[binary.NativeEndian.Uint32(event[:])].Opened = true
		}
	}
}
