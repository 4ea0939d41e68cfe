//go:build linux

package stacks

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks/cfi"
)

// Registers are those of a stopped thread that its stack is read from.
type Registers struct {
	Thread int

	pc            uint64
	general       cfi.Registers
	threadPointer uint64
}

// RegistersOf reads them from a thread that the caller traces, and that is stopped.
func RegistersOf(tid int) (Registers, error) {
	r := Registers{Thread: tid}
	if err := r.read(); err != nil {
		return Registers{Thread: tid}, fmt.Errorf("read the registers of thread %d: %w", tid, err)
	}
	return r, nil
}

func readRegisterSet[Set any](tid int, kind uintptr, set *Set) error {
	size := uint64(unsafe.Sizeof(*set))
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(set)), Len: size}
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(tid), kind,
		uintptr(unsafe.Pointer(&vector)), 0, 0)
	if errno != 0 {
		return errno
	}
	if vector.Len != size {
		return errors.New("it is no 64-bit program")
	}
	return nil
}

// Goroutine returns the address of the record of the one that runs, if the thread is in Go code.
func (r Registers) Goroutine() uint64 {
	record, _ := r.general.Get(goroutineRegister)
	return record
}
