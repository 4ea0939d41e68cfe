//go:build linux

package isolate

import (
	"fmt"
	"net/netip"
	"runtime"

	"golang.org/x/sys/unix"
)

// A sandbox's network, IPC and UTS namespaces owe nothing to the workspace, and take a tenth of a
// short trial to make. So the next sandbox's are made as soon as one has ended, while the harness
// takes in its result.

// firstThread is a thread in new such namespaces. It runs one function, with the error of making
// them, and ends.
type firstThread chan<- func(error)

func (w *Workspace) takeThread(sharesNetwork bool) firstThread {
	if !sharesNetwork {
		select {
		case thread := <-w.spare:
			return thread
		default:
		}
	}
	return w.startThread(sharesNetwork, make(chan func(error), 1))
}

func (w *Workspace) keepSpare() {
	job := make(chan func(error), 1)
	select {
	case w.spare <- job:
		w.startThread(false, job)
	default:
	}
}

func (w *Workspace) startThread(sharesNetwork bool, job chan func(error)) firstThread {
	go func() {
		runtime.LockOSThread() // never unlocked: the thread must end with the goroutine
		err := w.leaveProbe(sharesNetwork)
		(<-job)(err)
	}()
	return job
}

func (w *Workspace) leaveProbe(sharesNetwork bool) error {
	err := unix.Unshare(unix.CLONE_NEWIPC | unix.CLONE_NEWUTS)
	if err == nil && !sharesNetwork {
		err = w.unshareNetwork()
	}
	if err != nil {
		return fmt.Errorf("make the trial's namespaces (needs SYS_ADMIN): %w", err)
	}
	if !sharesNetwork {
		if err := raise("lo", netip.Addr{}); err != nil {
			return fmt.Errorf("bring up the trial's loopback (needs NET_ADMIN): %w", err)
		}
	}
	return unix.Sethostname([]byte(hostname))
}
