//go:build linux

package spawn

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
)

// cloneAndRun returns the child's pid, or a negated errno.
func cloneAndRun(flags uintptr, pidfd *int32, first, last *call, failed *failure) int

// Process is a started program. It is named by a pidfd, so a signal can never
// reach another process that was given the same pid. It is safe for concurrent use.
type Process struct {
	PID     int // in the probe's PID namespace
	program *Program

	mu    sync.Mutex
	pidfd int // -1 once released
}

// Start runs the program in a child of the calling thread, which must be
// locked. The child begins with every signal blocked. With CLONE_VFORK in
// flags, Start returns once it has reached its exec or failed.
func (p *Program) Start(flags uintptr) (*Process, error) {
	var all, old unix.Sigset_t
	all.Val[0] = ^uint64(0)
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &old); err != nil {
		return nil, fmt.Errorf("block signals: %w", err)
	}
	pidfd := new(int32)
	flags |= unix.CLONE_VM | unix.CLONE_PIDFD | uintptr(unix.SIGCHLD)
	pid := cloneAndRun(flags, pidfd, &p.calls[0], &p.calls[len(p.calls)-1], &p.failed)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil) // worked a moment ago
	if pid < 0 {
		return nil, fmt.Errorf("start a process: %w", unix.Errno(-pid))
	}
	return &Process{PID: pid, program: p, pidfd: int(*pidfd)}, nil
}

// Find returns a process that is no child of the probe's. It must be released.
func Find(pid int) (*Process, error) {
	pidfd, err := unix.PidfdOpen(pid, 0)
	return &Process{PID: pid, pidfd: pidfd}, err
}

// Outlive waits for the end of one that was found, and releases it. Before Linux 6.15 the kernel does
// not say how that was, and it counts as an exit with 0.
func (p *Process) Outlive() (status probes.Status) {
	const longestReaping, pause = 100 * time.Millisecond, 100 * time.Microsecond
	defer p.Release()
	for !p.Ended() {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.pidfd), Events: unix.POLLIN}}, -1) // a signal may cut it short
	}
	for began := time.Now(); time.Since(began) < longestReaping; time.Sleep(pause) {
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		if unix.IoctlPidfdInfo(p.pidfd, &info) != nil {
			break
		} else if info.Mask&unix.PIDFD_INFO_EXIT != 0 {
			return StatusOf(unix.WaitStatus(info.Exit_code))
		}
	}
	return status
}

// Err returns the call that ended the process before its exec, if one did.
func (p *Process) Err() error {
	failed := p.program.failed
	if failed.call == 0 {
		return nil
	}
	index := (failed.call - uintptr(unsafe.Pointer(&p.program.calls[0]))) / unsafe.Sizeof(call{})
	return fmt.Errorf("%s: %w", p.program.labels[index], unix.Errno(failed.errno))
}

func (p *Process) withPidfd(use func(fd int) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pidfd < 0 {
		return unix.ESRCH
	}
	return use(p.pidfd)
}

// Signal sends sig to the process. One that has ended is left in peace.
func (p *Process) Signal(sig unix.Signal) {
	_ = p.withPidfd(func(fd int) error { return unix.PidfdSendSignal(fd, sig, nil, 0) })
}

// Ended reports whether all threads of the process have exited.
func (p *Process) Ended() bool {
	ended := true
	_ = p.withPidfd(func(fd int) error {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		ended = n > 0
		return err
	})
	return ended
}

// Adopt makes the calling thread's next children join the process's PID namespace.
func (p *Process) Adopt() error {
	return p.withPidfd(func(fd int) error { return unix.Setns(fd, unix.CLONE_NEWPID) })
}

// Wait reaps the process and releases it.
func (p *Process) Wait() probes.Status {
	defer p.Release()
	for {
		var status unix.WaitStatus
		// A stop is reported if another thread of the probe is tracing it.
		if _, err := unix.Wait4(p.PID, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) && !status.Stopped() {
			return StatusOf(status)
		}
	}
}

// Release closes the pidfd of a process that has been reaped.
func (p *Process) Release() {
	_ = p.withPidfd(func(fd int) error {
		p.pidfd = -1
		return unix.Close(fd)
	})
}

// StatusOf converts the wait status of a process that has ended.
func StatusOf(status unix.WaitStatus) probes.Status {
	if status.Signaled() {
		return probes.Status{Signal: probes.SignalOf(int(status.Signal()))}
	}
	return probes.Status{Code: status.ExitStatus()}
}
