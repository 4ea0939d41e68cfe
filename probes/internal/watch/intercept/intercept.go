//go:build linux

// Package intercept pauses a program at a few rare system calls, without ptrace.
//
// A folder has no watch until it exists, and a socket none until it listens. So a seccomp filter
// hands the calls that make them to the interceptor. The kernel asks before a call and not after
// it; therefore the interceptor makes the call itself, as the program, has the observer take it
// in, and only then lets the program go on with the result. What it cannot do, or fails at, it
// leaves to the kernel.
//
// It can disturb a program in one way: a signal that comes in the microseconds before it has taken
// a call makes that call fail with EINTR, which mkdir never does. See [Interceptor.Interrupted].
package intercept

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
	"github.com/racewindow/racewindow/probes/internal/sandbox/seccomp"
	"github.com/racewindow/racewindow/probes/internal/watch/observe"
)

// Options say which calls are intercepted.
type Options struct {
	Folders bool  // those that can make a folder appear
	Ports   []int // those that open or shut a listener on one of these
	// Hops, if not 0, is given to each socket that connects as its hop limit. That shows whose its
	// packets are, where programs share an address.
	Hops int
}

// Needed reports whether there is anything to intercept.
func (o Options) Needed() bool { return o.Folders || len(o.Ports) > 0 || o.Hops != 0 }

// Interceptor is the filter of one life, and its listener. Each method says which thread calls it.
type Interceptor struct {
	Options
	observer *observe.Observer
	procs    proc.FS // the probe's
	listener int
	keeper   int // the thread that installed the filter

	interrupted atomic.Bool
	missedTag   atomic.Bool

	// Dialled has the times of the attempts to connect to each Unix socket. It belongs to Serve until that returns.
	Dialled map[string][]time.Duration
}

// notification is struct seccomp_notif, and response is struct seccomp_notif_resp.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id     uint64
	result int64
	errno  int32
	flags  uint32
}

// Install puts the filter on the calling thread, which is locked and never serves another
// goroutine; the program that it launches inherits it. It needs Linux 5.19, and fails
// under another listener's filter.
func Install(options Options, observer *observe.Observer, procs proc.FS) (*Interceptor, error) {
	var picks []seccomp.Pick
	if options.Folders {
		picks = append(picks, folderPicks()...)
	}
	if len(options.Ports) > 0 {
		picks = append(picks, portPicks...)
	}
	if options.Hops != 0 {
		picks = append(picks, seccomp.Pick{Call: "connect"})
	}
	filter, err := seccomp.Filter(unix.SECCOMP_RET_USER_NOTIF, picks)
	if err != nil {
		return nil, err
	}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	listener, _, errno := unix.Syscall(
		unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(filter)))
	if errno != 0 {
		return nil, fmt.Errorf("install a seccomp listener: %w", errno)
	}
	return &Interceptor{
		Options:  options,
		observer: observer,
		procs:    procs,
		listener: int(listener),
		keeper:   unix.Gettid(),
		Dialled:  map[string][]time.Duration{},
	}, nil
}

// Serve answers calls until [Interceptor.Close]. It has a thread of its own in the sandbox.
func (in *Interceptor) Serve() {
	defer unix.Close(in.listener)
	for {
		var call notification
		switch err := in.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)); {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.ENOENT): // there was a call, and it has been withdrawn
			in.interrupted.Store(true)
		case err != nil || int(call.thread) == in.keeper:
			return // closing the listener fails whatever call is waiting
		default:
			in.answer(call)
		}
	}
}

func (in *Interceptor) answer(call notification) {
	name := seccomp.Native.SyscallNumbers[int(call.number)]
	var made bool
	switch layout, onFolder := folderCalls[name]; {
	case onFolder:
		made = in.makeFolder(int(call.thread), layout, call.args)
	case name == "connect":
		in.tag(int(call.thread), call.args)
		in.noteUnix(int(call.thread), call.args)
	default:
		made = in.changeListener(int(call.thread), name, call.args)
	}
	answer := response{id: call.id}
	if !made {
		answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) { // any other failure means that the caller was killed
		err = in.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
	}
}

func (in *Interceptor) control(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(in.listener), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// Close ends Serve. It is called by the thread that installed the filter, once no process
// of the program is left. Nothing but an intercepted call wakes Serve, so this makes one.
func (in *Interceptor) Close() {
	switch {
	case in.Folders:
		_ = unix.Mkdirat(-1, "", 0)
	case in.Hops != 0:
		_ = unix.Connect(-1, &unix.SockaddrInet4{})
	default:
		_ = unix.Listen(-1, 0)
	}
}

// Interrupted reports whether a signal may have made an intercepted call fail. Any thread may ask.
func (in *Interceptor) Interrupted() bool { return in.interrupted.Load() }
