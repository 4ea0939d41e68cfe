//go:build linux

package trace

import (
	"strings"

	"github.com/racewindow/racewindow/probes"
)

// subject is what a call's telling argument is.
type subject int

const (
	nothing   subject = iota
	aPath             // relative to the working folder
	aPathAt           // relative to the descriptor in the argument before it
	aFile             // a descriptor
	aSignal           // a signal number
	anAddress         // a socket address
)

// signature is what the tracer knows of a system call.
type signature struct {
	class   probes.Class
	subject subject
	arg     int
	action  probes.Action
	flags   int  // the argument with the open flags, if not 0
	folder  bool // it can make a folder appear
	noise   bool // in a threaded program it belongs to the runtime, not to the program
}

// signatures is by name, which unlike the number is the same on every architecture.
var signatures = func() map[string]signature {
	table := map[string]signature{}
	add := func(names string, s signature) {
		for name := range strings.FieldsSeq(names) {
			table[name] = s
		}
	}
	change := func(what subject, arg int, action probes.Action, folder bool) signature {
		return signature{class: probes.ChangeCall, subject: what, arg: arg, action: action, folder: folder}
	}
	lookup := func(what subject, arg, flags int) signature {
		return signature{
			class: probes.LookupCall, subject: what, arg: arg, action: probes.LookedFor, flags: flags,
		}
	}
	add("clone clone3 fork vfork exit_group setsid setpgid", signature{class: probes.ForkCall})
	add("execve", signature{class: probes.ForkCall, subject: aPath})
	add("execveat", signature{class: probes.ForkCall, subject: aPathAt, arg: 1})

	add("mkdir", change(aPath, 0, probes.MadeDir, true))
	add("mkdirat", change(aPathAt, 1, probes.MadeDir, true))
	add("rename symlink", change(aPath, 1, probes.Created, true))
	add("renameat renameat2", change(aPathAt, 3, probes.Created, true))
	add("symlinkat", change(aPathAt, 2, probes.Created, true))
	add("creat mknod", change(aPath, 0, probes.Created, false))
	add("mknodat", change(aPathAt, 1, probes.Created, false))
	add("link", change(aPath, 1, probes.Created, false))
	add("linkat", change(aPathAt, 3, probes.Created, false))
	add("unlink rmdir", change(aPath, 0, probes.Removed, false))
	add("unlinkat", change(aPathAt, 1, probes.Removed, false))
	add("write writev pwrite64 pwritev pwritev2", change(aFile, 0, probes.Wrote, false))
	add("bind", change(anAddress, 1, probes.Bound, false))
	add("connect", change(anAddress, 1, "", false))
	add("flock ftruncate fsync fdatasync listen shutdown sendto sendmsg", change(aFile, 0, "", false))

	add("open", lookup(aPath, 0, 1))
	add("openat", lookup(aPathAt, 1, 2))
	add("stat lstat access", lookup(aPath, 0, 0))
	add("newfstatat fstatat statx faccessat faccessat2 openat2", lookup(aPathAt, 1, 0))

	add("rt_sigaction", signature{class: probes.SignalCall, subject: aSignal})
	add("kill tkill pidfd_send_signal", signature{class: probes.SignalCall, subject: aSignal, arg: 1})
	add("tgkill", signature{class: probes.SignalCall, subject: aSignal, arg: 2})

	add("wait4 waitid pause rt_sigsuspend rt_sigtimedwait select pselect6 poll ppoll accept accept4",
		signature{class: probes.WaitCall})
	add("read readv recvfrom recvmsg", signature{class: probes.WaitCall, subject: aFile})
	add("futex nanosleep clock_nanosleep epoll_wait epoll_pwait epoll_pwait2 io_uring_enter",
		signature{class: probes.WaitCall, noise: true})

	add("close", signature{class: probes.MinorCall, subject: aFile})
	add(`mmap munmap mremap mprotect madvise brk membarrier sched_yield sched_getaffinity
		rt_sigprocmask sigaltstack getpid gettid getrandom clock_gettime clock_getres gettimeofday
		time epoll_ctl epoll_create1 eventfd2 fcntl prctl rseq set_robust_list pkey_alloc
		pkey_mprotect exit`,
		signature{class: probes.MinorCall, noise: true})
	return table
}()

func signatureOf(name string) signature {
	if s, ok := signatures[name]; ok {
		return s
	}
	return signature{class: probes.MinorCall}
}
