//go:build linux

// Package spawn starts processes that run a fixed list of system calls.
//
// os/exec cannot mount, install a seccomp filter or wait for a tracer between
// fork and exec, and running a Go helper for that would cost more than the rest
// of a trial. So the child shares the probe's memory, as after vfork, and a few
// lines of assembly walk the list without touching any stack.
package spawn

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is read by the assembly, which knows its layout and size.
type call struct {
	trap     uintptr
	args     [6]uintptr
	optional uintptr
}

// failure is written by the assembly before the child exits.
type failure struct {
	call  uintptr // the address of the call that failed
	errno uintptr
}

// Program is a list of system calls. The last one is repeated for ever, so it
// is an execve or the body of an endless loop. It belongs to the thread that builds
// it and, from Start on, to the child.
type Program struct {
	calls  []call
	labels []string
	pinned []unsafe.Pointer // what the arguments point to
	failed failure
}

// Must adds a call whose failure ends the process; label names it in the error.
func (p *Program) Must(label string, trap uintptr, args ...uintptr) {
	c := call{trap: trap}
	copy(c.args[:], args)
	p.calls = append(p.calls, c)
	p.labels = append(p.labels, label)
}

// Try adds a call that may fail.
func (p *Program) Try(trap uintptr, args ...uintptr) {
	p.Must("", trap, args...)
	p.calls[len(p.calls)-1].optional = 1
}

// Pin keeps v on the heap for as long as the program, and returns its address.
func Pin[T any](p *Program, v *T) uintptr {
	p.pinned = append(p.pinned, unsafe.Pointer(v))
	return uintptr(unsafe.Pointer(v))
}

// String returns the address of s as a C string.
func (p *Program) String(s string) uintptr {
	return Pin(p, &append([]byte(s), 0)[0])
}

// Exec ends the program with an execve, under default signal handling.
func (p *Program) Exec(path string, argv, env []string) {
	const signals, sigsetSize = 64, 8
	defaultAction := Pin(p, new([4]uint64))
	for sig := uintptr(1); sig <= signals; sig++ {
		p.Try(unix.SYS_RT_SIGACTION, sig, defaultAction, 0, sigsetSize) // KILL and STOP refuse
	}
	none := Pin(p, new(uint64))
	p.Must("clear the signal mask", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, none, 0, sigsetSize)
	p.Must("run "+argv[0], unix.SYS_EXECVE, p.String(path), p.strings(argv), p.strings(env))
}

func (p *Program) strings(list []string) uintptr {
	pointers := make([]uintptr, len(list)+1)
	for i, s := range list {
		pointers[i] = p.String(s)
	}
	return Pin(p, &pointers[0])
}
