//go:build linux

package lines

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
)

// This file writes breakpoints into a process, and takes them out again.

// Instruction is the one that traps: int3, or brk #0.
var Instruction = map[string][]byte{"amd64": {0xcc}, "arm64": {0x00, 0x00, 0x20, 0xd4}}[runtime.GOARCH]

const pageSize = 4096

// change lets edit change the instructions at some addresses of a module, which are in order.
// It goes a page at a time, since a big program has a million. A process that has ended is no error.
func (b *Breakpoints) change(
	p *process, m stacks.Loaded, addresses []uint64, edit func(address uint64, code []byte) error,
) error {
	if len(addresses) == 0 {
		return nil
	}
	memory, err := b.openMemory(p)
	if memory < 0 {
		return err
	}
	defer unix.Close(memory)
	size := uint64(len(Instruction))
	var page [pageSize]byte
	for len(addresses) > 0 {
		first := addresses[0]
		inPage := 1
		for inPage < len(addresses) && addresses[inPage]/pageSize == first/pageSize {
			inPage++
		}
		code := page[:min(pageSize, addresses[inPage-1]-first+size)]
		if n, err := unix.Pread(memory, code, int64(first+m.Bias)); n < len(code) {
			return err
		}
		for _, address := range addresses[:inPage] {
			if err := edit(address, code[address-first:][:size]); err != nil {
				return err
			}
		}
		if _, err := unix.Pwrite(memory, code, int64(first+m.Bias)); err != nil {
			return err
		}
		addresses = addresses[inPage:]
	}
	return nil
}

// openMemory goes through any thread that is left, as the first may have ended. It returns -1
// and no error if none is.
func (b *Breakpoints) openMemory(p *process) (int, error) {
	memory, err := b.procs.OpenMemory(p.id)
	if err == nil && b.procs.Link(p.id, "exe") != "" {
		return memory, nil
	}
	if err == nil {
		_ = unix.Close(memory)
	}
	for _, tid := range b.procs.Threads(p.id) {
		if b.procs.Link(tid, "exe") != "" {
			return b.procs.OpenMemory(tid)
		}
	}
	return -1, nil
}

func (b *Breakpoints) write(p *process, m module, addresses []uint64) error {
	return b.change(p, m.Loaded, addresses, func(_ uint64, code []byte) error {
		copy(code, Instruction)
		return nil
	})
}

// erase leaves alone what is no breakpoint.
func (b *Breakpoints) erase(p *process, m module, addresses []uint64) error {
	return b.change(p, m.Loaded, addresses, func(address uint64, code []byte) error {
		if !bytes.Equal(code, Instruction) {
			return nil
		}
		return readOriginal(m.Loaded, address, code)
	})
}

func readOriginal(m stacks.Loaded, address uint64, code []byte) error {
	headers, file := m.ELF()
	for _, segment := range headers.Progs {
		if within := address - segment.Vaddr; segment.Type == elf.PT_LOAD && within < segment.Filesz {
			_, err := io.ReadFull(io.NewSectionReader(file, int64(segment.Off+within), int64(len(code))), code)
			return err
		}
	}
	return errors.New("a line lies outside the program's file")
}
