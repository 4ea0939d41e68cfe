//go:build linux

// Package stacks reads where the threads and goroutines of a stopped process stand.
package stacks

import (
	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/proc"
	"github.com/racewindow/racewindow/probes/internal/symbols"
)

// Process is the memory of one process, from one exec to the next. It belongs to one thread.
type Process struct{}

// Open reads nothing yet. The pid is that of procs, which is the probe's own /proc. The
// files of a script are named from dir, if they lie in it.
func Open(procs proc.FS, pid int, dir string) *Process { return &Process{} }

// Loaded is a module in a process.
type Loaded struct {
	*symbols.Module
	Bias uint64
}

// Modules reads anew which modules it has, the program first. It leaves out what is no ELF file.
func (p *Process) Modules() []Loaded { return nil }

// Registers are those of a stopped thread that its stack is read from.
type Registers struct{ Thread int }

// RegistersOf reads them from a thread that the caller traces, and that is stopped.
func RegistersOf(tid int) (Registers, error) { return Registers{Thread: tid}, nil }

// Stack returns the stack of a thread that is stopped at a system call or, with atLine,
// just before the instruction at its program counter. An interpreter's has the frames of
// the script. It may be cut short, or be empty, but has no frame that is a guess.
func (p *Process) Stack(r Registers, atLine bool) []probes.Frame { return nil }

// Site returns the frame by which a system call is named: the innermost of the program or a
// dependency. It is zero if only a language's runtime makes the call, for ends of its own.
func (p *Process) Site(r Registers) probes.Frame { return probes.Frame{} }

// Blocked returns where each thread of a stopped process stands or, in a Go program, each
// goroutine. Each has a Count of 1, and no Process or PID.
func (p *Process) Blocked(threads []Registers) []probes.Blocked { return nil }

// Fold merges those that stand in the same place, puts first those in the program's own
// code, and keeps the first few. It returns how many threads and goroutines it left out.
func Fold(all []probes.Blocked) (folded []probes.Blocked, omitted int) { return all, 0 }

// FromThreadDump reads the threads out of what a JVM prints on QUIT, as [Process.Blocked]
// gives them.
func FromThreadDump(lines []string) []probes.Blocked { return nil }
