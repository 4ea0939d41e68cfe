//go:build linux

package proc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Activity is what the threads of some processes are doing. The zero value is that of a program which sleeps.
type Activity struct {
	// Ran and Queued are how long they have had a processor, and have waited for one, so far. A wait
	// that is still going on is not yet counted.
	Ran, Queued time.Duration
	Busy        int // those that run, or wait for the machine
	Stopped     int // those that a tracer or STOP keeps
	// Reading is the inodes of the files in whose read a thread is stopped.
	Reading []uint64

	// Tracing is what their tracer has computed so far, if they have one.
	Tracing time.Duration
}

// Activity looks at every thread of some processes.
func (p FS) Activity(pids []int) (a Activity) {
	for _, pid := range pids {
		for _, tid := range p.Threads(pid) {
			task := "task/" + strconv.Itoa(tid)
			stat := p.read(pid, task+"/stat")
			switch state, _, _ := strings.Cut(strings.TrimSpace(stat[strings.LastIndexByte(stat, ')')+1:]), " "); state {
			case "R", "D":
				a.Busy++
			case "t", "T":
				a.Stopped++
				a.Reading = append(a.Reading, p.fileBeingRead(pid, task)...)
			default:
				if p.IsKeptWaiting(tid) {
					a.Busy++
				}
			}
			var ran, queued time.Duration
			_, _ = fmt.Sscan(p.read(pid, task+"/schedstat"), &ran, &queued) // the thread may have ended
			a.Ran += ran
			a.Queued += queued
		}
	}
	return a
}

// fileBeingRead returns no inode unless the thread is within a call that reads.
func (p FS) fileBeingRead(pid int, task string) []uint64 {
	var call, fd int
	_, err := fmt.Sscan(p.read(pid, task+"/syscall"), &call, &fd)
	if err != nil || !slices.Contains([]int{unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG}, call) {
		return nil
	}
	stat, _ := p.Stat(pid, "fd/"+strconv.Itoa(fd))
	return []uint64{stat.Ino}
}

// IsAsleep reports whether every thread sleeps of its own accord.
func (a Activity) IsAsleep() bool { return a.Busy == 0 && a.Stopped == 0 }

// OwnTime returns how much of the time since an earlier look was, at the least, the program's own: that
// in which it computed or slept, and was not kept waiting by the machine or by racewindow.
func (a Activity) OwnTime(earlier Activity, passed time.Duration) time.Duration {
	// A stop costs the program about as much as it costs the tracer.
	tracing := a.Tracing - earlier.Tracing
	// Threads that would run side by side on an idle machine get on only by their share.
	computed := min(passed, max(0, a.Ran-earlier.Ran-tracing)/time.Duration(max(1, a.Busy, earlier.Busy)))
	switch {
	case a.Stopped > 0, earlier.Stopped > 0:
		return 0
	case a.Busy > 0, tracing > 0 && a.Ran != earlier.Ran:
		return computed
	default:
		return max(computed, passed-max(0, a.Queued-earlier.Queued))
	}
}
