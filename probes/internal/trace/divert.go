//go:build linux

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// This file has the two ways in which an agent is put into a process. Both write only below the
// pointer of a stack, of which the kernel maps 128 KiB at an exec.

const (
	wordSize       = 8
	stackAlignment = 16
	redZone        = 128
)

// editArguments is called at the end of an exec. It copies the vectors of arguments and variables to a lower
// place, with some arguments added and without those that have a prefix, and has the stack begin there. The strings that
// /proc shows stay as they are.
func editArguments(pid int, added []string, unwanted string) error {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(pid, &regs); err != nil {
		return err
	}
	top := *stackPointer(&regs)
	vectors := startingVectors(pid, top)
	if len(vectors) < 2 {
		return errors.New("its arguments could not be read")
	}
	count := vectors[0]
	for i := int(count); unwanted != "" && i > 1; i-- {
		if string(proc.Peek(pid, vectors[i], make([]byte, len(unwanted)))) == unwanted {
			vectors = slices.Delete(vectors, i, i+1)
			vectors[0]--
		}
	}
	if vectors[0] == count && len(added) == 0 {
		return nil
	}
	var texts []byte
	for _, argument := range slices.Backward(added) {
		texts = slices.Concat([]byte(argument), []byte{0}, texts)
		vectors = slices.Insert(vectors, 2, top-uint64(len(texts))) // after their count, and the program's name
		vectors[0]++
	}
	written, _ := binary.Append(nil, binary.NativeEndian, vectors)
	bottom := (top - uint64(len(texts)+len(written))) &^ (stackAlignment - 1)
	padding := make([]byte, int(top-bottom)-len(written)-len(texts))
	if err := proc.Poke(pid, bottom, slices.Concat(written, padding, texts)); err != nil {
		return fmt.Errorf("its arguments could not be changed: %w", err)
	}
	*stackPointer(&regs) = bottom
	return unix.PtraceSetRegs(pid, &regs)
}

// startingVectors returns what a program finds on its stack: the count of its arguments, their addresses
// and those of its variables, with a 0 after each list, and then the pairs of the auxiliary vector.
func startingVectors(pid int, at uint64) (words []uint64) {
	const most = 8 << 10
	for chunk := range slices.Chunk(proc.Peek(pid, at, make([]byte, most*wordSize)), wordSize) {
		words = append(words, binary.NativeEndian.Uint64(append(chunk, make([]byte, wordSize-len(chunk))...)))
	}
	if len(words) == 0 || words[0]+2 >= uint64(len(words)) {
		return nil
	}
	variables := int(words[0]) + 2
	for pair := variables + slices.Index(words[variables:], 0) + 1; pair+2 <= len(words); pair += 2 {
		if words[pair] == 0 {
			return words[:pair+2]
		}
	}
	return nil
}

// diversion is what a thread is to go on with, once it has made a call of ours.
type diversion struct {
	general  unix.PtraceRegs
	floating [1024]byte
	mask     probes.SignalSet
}

// divert is called at the exit of a system call. The function returns to address 0, which faults.
func (th *thread) divert(function uint64, text string) error {
	d := &diversion{}
	if err := unix.PtraceGetRegs(th.id, &d.general); err != nil {
		return err
	}
	regs := d.general
	at := (*stackPointer(&regs) - redZone - uint64(len(text)+1)) &^ (stackAlignment - 1)
	if err := proc.Poke(th.id, at-wordSize, slices.Concat(make([]byte, wordSize), []byte(text), []byte{0})); err != nil {
		return fmt.Errorf("its stack had no room for the agent: %w", err)
	}
	prepareCall(&regs, function, at)
	exchangeFloating(unix.PTRACE_GETREGSET, th.id, d)
	exchangeMask(unix.PTRACE_GETSIGMASK, th.id, &d.mask)
	exchangeMask(unix.PTRACE_SETSIGMASK, th.id, new(^probes.SignalSet(1<<(unix.SIGSEGV-1)))) // the others wait for the program's own code
	th.diversion = d
	return unix.PtraceSetRegs(th.id, &regs)
}

// returns reports whether a SEGV is the end of a diversion, and then puts the thread back.
func (th *thread) returns() bool {
	d := th.diversion
	if at, err := programCounter(th.id); d == nil || err != nil || at != 0 {
		return false
	}
	th.diversion = nil
	_ = unix.PtraceSetRegs(th.id, &d.general) // it may have died
	exchangeFloating(unix.PTRACE_SETREGSET, th.id, d)
	exchangeMask(unix.PTRACE_SETSIGMASK, th.id, &d.mask)
	return true
}

func exchangeFloating(how, tid int, d *diversion) {
	vector := unix.Iovec{Base: &d.floating[0], Len: uint64(len(d.floating))}
	_, _, _ = unix.RawSyscall6(unix.SYS_PTRACE, uintptr(how), uintptr(tid), unix.NT_PRFPREG, uintptr(unsafe.Pointer(&vector)), 0, 0) // it may have died
}
