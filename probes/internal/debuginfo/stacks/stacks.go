//go:build linux

// Package stacks reads where the threads and goroutines of a stopped process stand.
//
// A wrong frame is worse than a missing one. So all that is read from the process is checked,
// every loop over it has a bound, and a stack ends where the next frame would be a guess.
package stacks

import (
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/sandbox/proc"
)

// Process is the memory of one process, from one exec to the next. It belongs to one thread.
type Process struct {
	procs  proc.FS
	pid    int
	dir    string
	memory memory

	regions         []*region // by address
	regionsAreFresh bool      // they were read during this stop

	unknownLayouts map[Loaded]error // of the Go modules whose runtime cannot be read

	interpreter       interpreter // nil if it has none that can be read
	soughtInterpreter bool        // among the present regions
}

// Open reads nothing yet. The pid is that of procs, which is the probe's own /proc. The
// files of a script are named from dir, if they lie in it.
func Open(procs proc.FS, pid int, dir string) *Process {
	return &Process{procs: procs, pid: pid, dir: dir, unknownLayouts: map[Loaded]error{}}
}

// begin starts the reading at a new stop.
func (p *Process) begin(thread int) {
	p.memory.reset(thread)
	p.regionsAreFresh = false
}

// Stack returns the stack of a thread that is stopped at a system call or, with atLine,
// just before the instruction at its program counter. An interpreter's has the frames of
// the script. It may be cut short, or be empty, but has no frame that is a guess. If that is
// because a Go program cannot be read, lack says why.
func (p *Process) Stack(r Registers, atLine bool) (stack []probes.Frame, lack error) {
	p.begin(r.Thread)
	return p.stack(r, atLine)
}

func (p *Process) stack(r Registers, exact bool) (stack []probes.Frame, lack error) {
	if script := slices.Collect(p.scriptFrames(r, exact)); len(script) > 0 {
		return Shorten(script), nil
	}
	w := p.walk(r, exact)
	for w.next() {
		// With no table, a frame of Go's runtime would pass for the program's own.
		if module := w.region.Module; module != nil && module.GoError() != nil {
			return Shorten(stack), module.GoError()
		}
		stack = w.spot.appendFrames(stack)
	}
	return Shorten(stack), w.lack
}

func (s *spot) appendFrames(stack []probes.Frame) []probes.Frame {
	for _, frame := range s.frames {
		if len(stack) == 0 || !s.isGo || !isGoWrapper(frame) {
			stack = append(stack, frame)
		}
	}
	return stack
}
