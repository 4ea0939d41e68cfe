//go:build linux

package observe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Queue is an inotify instance with the two files whose events serve as
// fences. Closing one takes as long as several trials, so it is reused; only
// one Observer may have it at a time.
type Queue struct {
	fd  int
	buf []byte
	// The fences are two files, as equal neighbours in the queue would merge.
	opening fence
	closing fence
}

type fence struct {
	file  *os.File
	watch int32
}

type rawEvent struct {
	watch        int32
	mask, cookie uint32
	name         string
}

// has reports whether the event is of any of the kinds in mask.
func (e rawEvent) has(mask uint32) bool { return e.mask&mask != 0 }

// NewQueue makes a queue whose fence files live in the folder scratch.
func NewQueue(scratch string) (*Queue, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf(
			"make an inotify queue (see the sysctl fs.inotify.max_user_instances): %w", err)
	}
	q := &Queue{fd: fd, buf: make([]byte, 256<<10)}
	for i, f := range []*fence{&q.opening, &q.closing} {
		name := filepath.Join(scratch, fmt.Sprintf("fence-%d-%d", fd, i))
		if f.file, err = os.Create(name); err != nil {
			return nil, err
		}
		if f.watch, err = q.add(f.file.Name(), unix.IN_MODIFY); err != nil {
			return nil, err
		}
	}
	return q, nil
}

func (q *Queue) add(path string, mask uint32) (int32, error) {
	watch, err := unix.InotifyAddWatch(q.fd, path, mask|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("out of inotify watches; raise the sysctl fs.inotify.max_user_watches")
	}
	if err != nil {
		return 0, fmt.Errorf("watch %s: %w", path, err)
	}
	return int32(watch), nil
}

func (q *Queue) remove(watch int32) {
	_, _ = unix.InotifyRmWatch(q.fd, uint32(watch)) // fails if its folder is gone, and the watch with it
}

func (f fence) raise() {
	_, _ = f.file.WriteAt([]byte{0}, 0) // a fence that never arrives is dealt with in Finish
}

// read returns some queued events, and whether those were all.
func (q *Queue) read() (batch []byte, emptied bool) {
	n, _ := unix.Read(q.fd, q.buf) // EAGAIN is an empty queue
	const longestEvent = unix.SizeofInotifyEvent + unix.NAME_MAX + 1
	return q.buf[:max(n, 0)], n < len(q.buf)-longestEvent
}

func nextEvent(batch []byte) (e rawEvent, rest []byte) {
	word := func(i int) uint32 { return binary.NativeEndian.Uint32(batch[4*i:]) }
	end := unix.SizeofInotifyEvent + int(word(3))
	name := bytes.TrimRight(batch[unix.SizeofInotifyEvent:end], "\x00")
	e = rawEvent{watch: int32(word(0)), mask: word(1), cookie: word(2), name: string(name)}
	return e, batch[end:]
}
