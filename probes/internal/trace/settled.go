//go:build linux

package trace

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
)

// A longer hold can matter only if, when a short one ends, another thread is still at work or
// will soon wake by itself. This file says when none is.

// soon is longer than any hold that is tried for that reason.
const soon = time.Second

var (
	endlessWaits = strings.Fields("wait4 waitid pause rt_sigsuspend read readv recvfrom recvmsg accept accept4 flock")
	// The argument that points to a call's timeout, which begins with its seconds.
	timeoutPointers = map[string]int{
		"nanosleep": 0, "clock_nanosleep": 2, "futex": 3, "ppoll": 2, "select": 4, "pselect6": 4,
		"rt_sigtimedwait": 2, "epoll_pwait2": 3,
	}
	// The argument that is its timeout in milliseconds.
	timeoutNumbers = map[string]int{"poll": 2, "epoll_wait": 3, "epoll_pwait": 3}
)

func othersAreSettled(threads map[int]*thread, paused *thread, now time.Duration) bool {
	for _, th := range threads {
		if th != paused && !th.isSettled(now) {
			return false
		}
	}
	return true
}

func othersAreBlocked(threads map[int]*thread, paused *thread) bool {
	for _, th := range threads {
		if _, _, blocked := th.process.procs.Waiting(th.id); th != paused && !blocked {
			return false
		}
	}
	return true
}

// isSettled takes a wait to have begun as early as it can have, with the trial.
func (th *thread) isSettled(now time.Duration) bool {
	number, args, blocked := th.process.procs.Waiting(th.id)
	if !blocked {
		return false
	}
	name := seccomp.Native.SyscallNumbers[number]
	if name == "nanosleep" && th.process.code().isGo { // the runtime's monitor, which runs no goroutine
		return true
	}
	shortest := now + soon
	if i, has := timeoutPointers[name]; has {
		seconds := peekWord(th.id, args[i])
		return args[i] == 0 || !endsAtADate(name, args) && float64(seconds) > shortest.Seconds()
	}
	if i, has := timeoutNumbers[name]; has {
		timeout := time.Duration(int32(args[i])) * time.Millisecond
		return timeout < 0 || timeout > shortest
	}
	return slices.Contains(endlessWaits, name)
}

func endsAtADate(name string, args [6]uint64) bool {
	return name == "futex" && args[1]&futexOperations != futexWait || name == "clock_nanosleep" && args[1]&unix.TIMER_ABSTIME != 0
}
