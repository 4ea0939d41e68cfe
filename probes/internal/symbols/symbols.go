// Package symbols says what lies at the addresses of a program or library: functions, and
// source lines.
package symbols

import (
	"debug/elf"
	"errors"
	"io"
	"os"

	"github.com/racewindow/racewindow/probes"
)

// Module is one program or library. It is safe for concurrent use. Each part of it is read
// once, when it is first needed. Its addresses are those of the file, with no load bias.
type Module struct{}

// Open returns the module in a file, which it takes over. The path is the one that the
// program knows it by. A file that was opened before, in any trial, is not read again.
func Open(file *os.File, path string) (*Module, error) { return nil, errors.ErrUnsupported }

// Name returns the last part of its path.
func (m *Module) Name() string { return "" }

// Kind is what sort of code a module holds.
type Kind int

// The kinds of module.
const (
	Native      Kind = iota // C, C++, Rust and their like
	Go                      // with or without cgo
	System                  // the C or C++ library, the loader, a sanitizer
	Bash
	Python
	JVM
	Interpreter // any other
)

// Kind returns what sort of code it holds.
func (m *Module) Kind() Kind { return Native }

// Bias returns what is added to its addresses, given one executable mapping of it.
func (m *Module) Bias(start, fileOffset uint64) (bias uint64, ok bool) { return 0, false }

// Frames returns the calls at an address, those that were inlined first. There is always one.
func (m *Module) Frames(address uint64) []probes.Frame { return nil }

// Symbol returns the address of a function or variable. A Go function is found even if the
// module is stripped.
func (m *Module) Symbol(name string) (address uint64, found bool) { return 0, false }

// GoFrameSize returns how far the stack pointer has moved at an address since the entry of
// the Go function there.
func (m *Module) GoFrameSize(address uint64) (size uint64, isGo bool) { return 0, false }

// ELF returns its headers, and its bytes.
func (m *Module) ELF() (*elf.File, io.ReaderAt) { return nil, nil }

// ErrNoTable is the error of [Module.Lines] for a module that has no line table.
var ErrNoTable = errors.New("it has no line table")

// Lines returns the lines at which a breakpoint can be set. Any other error than
// [ErrNoTable] says that the table is damaged or too big.
func (m *Module) Lines() (*Table, error) { return nil, ErrNoTable }

// Table is the lines of a module's own code and of its dependencies. Nothing changes it.
type Table struct {
	Root  string // the folder that the module was built in, from which its own files are named
	Lines []Line // by function, and then by line
}

// Line is a source line of one function.
type Line struct {
	probes.Location
	Origin probes.Origin
	Anchor probes.Anchor // of its function
	// Addresses has its first instruction in each copy of the function, inlined ones too.
	// No two lines share one, and none is itself a breakpoint instruction.
	Addresses []uint64
}

// Function returns the lines of one function, in order.
func (t *Table) Function(name string) []Line { return nil }

// At returns the index in Lines of the line that has an address among its Addresses.
func (t *Table) At(address uint64) (index int, found bool) { return 0, false }
