//go:build linux

package node

import (
	"encoding/binary"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/trace/runtimes"
)

// To stop Node's one thread would stop its signal listeners too. So a hold lets it run, and makes
// its I/O late, as a slow disk or peer does: the loop's poll then reports only the pipe by which
// signals come. The kernel is not asked, so it loses no event, and timers run as ever.

const (
	epollArgument, eventsArgument, roomArgument = 0, 1, 2
	// pollTakes keeps the loop from spinning.
	pollTakes = 300 * time.Microsecond
)

type poll struct {
	isHeld     bool
	signalPipe uint64 // 0 until it is found
	room       uint64 // the argument that the call under way was given, if it is one of these
}

// enter makes a poll fail at once, and reports whether the call is one.
func (p *poll) enter(c runtimes.Call, of runtimes.Process) bool {
	if !strings.HasPrefix(c.Name(), "epoll_") || !strings.Contains(c.Name(), "wait") {
		return false
	}
	// execSync has a loop of its own, which must not be held.
	watched := of.Procs.Polled(of.ID, c.Argument(epollArgument))
	if p.signalPipe == 0 {
		p.signalPipe = signalPipeAmong(watched, of)
	}
	if p.signalPipe == 0 || !watched[p.signalPipe] {
		return false
	}
	p.room = c.Argument(roomArgument)
	c.SetArgument(roomArgument, 0)
	return true
}

// leave has that poll report the pipe. libuv takes it in its stride if that is empty.
func (p *poll) leave(c runtimes.Call) {
	if p.room == 0 {
		return
	}
	event, _ := binary.Append(nil, binary.NativeEndian, unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(p.signalPipe)})
	_ = proc.Poke(c.Thread(), c.Argument(eventsArgument), event) // it may have died
	c.SetArgument(roomArgument, p.room)
	c.SetResult(1)
	p.room = 0
	time.Sleep(pollTakes)
}

// signalPipeAmong returns the first pipe whose other end is the next descriptor.
func signalPipeAmong(watched map[uint64]bool, of runtimes.Process) (first uint64) {
	for fd := range watched {
		file := of.Procs.Descriptor(of.ID, fd)
		if fd > 2 && strings.HasPrefix(file, "pipe:") && file == of.Procs.Descriptor(of.ID, fd+1) && (first == 0 || fd < first) {
			first = fd
		}
	}
	return first
}
