//go:build linux

package stacks

import (
	"debug/elf"
	"encoding/binary"
	"iter"
)

// A stripped Go program names its functions, but not its variables. So two of the runtime's are
// known by what they hold, among all of the module's: its list of goroutines, and its words for
// why one waits. The numbers of those reasons differ from one version to the next.

const (
	maxGoroutines = 1 << 22
	// The linker puts small variables first, so a program's huge arrays need not be gone through.
	maxScanned     = 64 << 20
	scanChunk      = 64 << 10
	goStringSize   = 2 * wordSize
	maxReasonSize  = 64
	firstGoReason  = "GC assist marking" // number 0 is no reason
	secondGoReason = "IO wait"
)

// window is some words that follow each other in memory.
type window [4]uint64

// windows yields each place among the module's variables that start as zero, or among the others.
func (rt *goRuntime) windows(startAsZero bool) iter.Seq2[uint64, window] {
	return func(yield func(uint64, window) bool) {
		headers, _ := rt.module.ELF()
		for _, segment := range headers.Progs {
			if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_W == 0 {
				continue
			}
			start := rt.module.Bias + segment.Vaddr
			size := segment.Filesz
			if startAsZero {
				start += segment.Filesz
				size = segment.Memsz - segment.Filesz
			}
			if !rt.scan(start&^(wordSize-1), min(size, maxScanned), yield) {
				return
			}
		}
	}
}

func (rt *goRuntime) scan(start, size uint64, yield func(uint64, window) bool) (more bool) {
	var w window
	for done := uint64(0); done < size; done += scanChunk {
		chunk := rt.memory.bytes(start+done, min(size-done, scanChunk))
		for i := 0; i+wordSize <= len(chunk); i += wordSize {
			w = window{w[1], w[2], w[3], binary.LittleEndian.Uint64(chunk[i:])}
			if !yield(start+done+uint64(i)-uint64(len(w)-1)*wordSize, w) {
				return false
			}
		}
	}
	return true
}

// allGoroutines returns the addresses in runtime.allgs: the first slice of goroutines.
// The main one need not be among them: it can end, and its record be used again.
func (rt *goRuntime) allGoroutines() []uint64 {
	for _, w := range rt.windows(true) {
		elements, length, capacity := w[0], w[1], w[2]
		if elements == 0 || length == 0 || length > capacity || capacity > maxGoroutines {
			continue
		}
		if _, found := rt.goroutineAt(rt.memory.word(elements)); found {
			return rt.memory.words(elements, length)
		}
	}
	return nil
}

// waitReasons is runtime.waitReasonStrings.
type waitReasons struct {
	memory  *memory
	address uint64 // 0 if it was not found
	read    map[uint64]string
}

func (rt *goRuntime) waitReasons() waitReasons {
	is := func(text, length uint64, want string) bool {
		return length == uint64(len(want)) && rt.memory.holds(text, want)
	}
	for address, w := range rt.windows(false) {
		if is(w[0], w[1], firstGoReason) && is(w[2], w[3], secondGoReason) &&
			rt.memory.word(address-wordSize) == 0 {
			return waitReasons{memory: rt.memory, address: address - goStringSize, read: map[uint64]string{}}
		}
	}
	return waitReasons{}
}

// text returns "" for a reason that is not known.
func (r waitReasons) text(reason uint64) string {
	if text, known := r.read[reason]; known || r.address == 0 {
		return text
	}
	entry := r.address + reason*goStringSize
	if length := r.memory.word(entry + wordSize); length <= maxReasonSize {
		r.read[reason] = string(r.memory.bytes(r.memory.word(entry), length))
	}
	return r.read[reason]
}
