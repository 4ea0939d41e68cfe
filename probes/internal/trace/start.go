//go:build linux

package trace

import (
	"encoding/binary"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/stacks"
	"github.com/racewindow/racewindow/probes/internal/trace/lines"
)

// No program can be ready for a signal before its first instruction, or sooner than by making that
// the first thing it does. So a profile lists nothing of the dynamic loader, and nothing of the
// target until it has set up a signal or begun its work.

// start is how far a process has come since its exec.
type start struct {
	entry     *entry // set while the loader runs
	isOpening bool   // it is the target, and has done neither of those
}

// entry is a breakpoint at a program's first instruction.
type entry struct {
	address  uint64
	replaced []byte
}

// noteStart is called at the end of an exec.
func (th *thread) noteStart(isTarget bool) {
	th.process.start = start{isOpening: isTarget}
	const loaderBase, firstInstruction = 7, 9 // AT_BASE and AT_ENTRY
	told := th.auxiliaryVector()
	at := &entry{address: told[firstInstruction], replaced: make([]byte, len(lines.Instruction))}
	if _, err := stacks.RegistersOf(th.id); err != nil || told[loaderBase] == 0 { // it has 32 bits, or no loader
		return
	}
	if _, err := unix.PtracePeekText(th.id, uintptr(at.address), at.replaced); err != nil {
		return
	}
	if _, err := unix.PtracePokeText(th.id, uintptr(at.address), lines.Instruction); err == nil {
		th.process.start.entry = at
	}
}

func (th *thread) auxiliaryVector() map[uint64]uint64 {
	const word = 8
	file := th.process.procs.OpenFile(th.id, "auxv")
	if file == nil {
		return nil
	}
	defer file.Close()
	pairs, _ := io.ReadAll(file) // it may have died
	told := map[uint64]uint64{}
	for pair := range slices.Chunk(pairs[:len(pairs)/(2*word)*(2*word)], 2*word) {
		told[binary.NativeEndian.Uint64(pair)] = binary.NativeEndian.Uint64(pair[word:])
	}
	return told
}

// leavesLoader reports whether a TRAP is that of the entry, and then takes that away.
func (th *thread) leavesLoader() bool {
	at := th.process.start.entry
	if at == nil {
		return false
	}
	if next, err := programCounter(th.id); err != nil || next-pastBreakpoint != at.address {
		return false
	}
	th.process.start.entry = nil
	blockTrapAgain(th.id)
	_, _ = unix.PtracePokeText(th.id, uintptr(at.address), at.replaced) // it may have died
	_ = jump(th.id, at.address)
	return true
}

// admits takes in a call, and reports whether it is a step, and whether only its exit is.
func (s *start) admits(c *call) (isStep, exitOnly bool) {
	setsUp := (c.name == "rt_sigaction" || c.name == "rt_sigprocmask") && c.info.args[1] != 0
	switch {
	case s.entry != nil:
		return !c.isQuiet(), false
	case !s.isOpening:
		return true, false
	case !setsUp && (c.class == probes.MinorCall || c.name == "rt_sigaction"):
		return false, false
	}
	s.isOpening = false
	return true, setsUp
}
