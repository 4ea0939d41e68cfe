// Package symbols says what lies at the addresses of a program or library: functions, and
// source lines.
//
// It reads Go's own table, DWARF, and the ELF symbols, in that order. Where a table leaves
// doubt it gives no line, since a wrong one is worse than none.
package symbols

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// Module is one program or library. It is safe for concurrent use. Each part of it is read
// once, when it is first needed. Its addresses are those of the file, with no load bias.
type Module struct {
	name string
	file *elffile.File

	kind         func() Kind
	isExecutable func() bool
	exported     func() *elffile.Symbols // .dynsym
	linked       func() *elffile.Symbols // .symtab, which stripping removes
	goProgram    func() (*goProgram, error)
	native       func() (*nativeProgram, error) // for frames
	lines        func() (*Table, error)

	frames  memo[uint64, []probes.Frame]
	symbols memo[string, symbolAddress]
	weight  atomic.Int64 // about how many bytes the parts that were read take
}

func newModule(content io.ReaderAt, size uint64, name string) (*Module, error) {
	file, err := elffile.New(content, size)
	if err != nil {
		return nil, err
	}
	m := &Module{name: name, file: file}
	m.kind = sync.OnceValue(m.findKind)
	m.isExecutable = sync.OnceValue(file.IsExecutable)
	m.exported = sync.OnceValue(func() *elffile.Symbols { return m.readSymbols(elf.SHT_DYNSYM) })
	m.linked = sync.OnceValue(func() *elffile.Symbols { return m.readSymbols(elf.SHT_SYMTAB) })
	m.goProgram = sync.OnceValues(m.readGoProgram)
	m.native = sync.OnceValues(m.readNativeForFrames)
	m.lines = sync.OnceValues(m.readLines)
	return m, nil
}

func (m *Module) readSymbols(kind elf.SectionType) *elffile.Symbols {
	symbols := m.file.Symbols(kind)
	m.weight.Add(int64(symbols.Weight()))
	return symbols
}

// Name returns the last part of its path.
func (m *Module) Name() string { return m.name }

// Kind returns what sort of code it holds.
func (m *Module) Kind() Kind { return m.kind() }

// Bias returns what is added to its addresses, given one executable mapping of it.
func (m *Module) Bias(start, fileOffset uint64) (bias uint64, ok bool) {
	return m.file.Bias(start, fileOffset)
}

// ELF returns its headers, and its bytes. The sizes that its sections state are not checked.
func (m *Module) ELF() (*elf.File, io.ReaderAt) { return m.file.File, m.file.Bytes }

type symbolAddress struct {
	address uint64
	found   bool
}

// Symbol returns the address of a function or variable. A Go function is found even if the
// module is stripped.
func (m *Module) Symbol(name string) (address uint64, found bool) {
	symbol := m.symbols.get(name, m.findSymbol)
	return symbol.address, symbol.found
}

func (m *Module) findSymbol(name string) symbolAddress {
	if program, err := m.goProgram(); err == nil {
		if function, found := program.table.Named(name); found {
			return symbolAddress{function.Entry, true}
		}
	}
	address, found := m.exported().Address(name)
	if !found {
		address, found = m.linked().Address(name)
	}
	return symbolAddress{address, found}
}

// GoFrameSize returns how far the stack pointer has moved at an address since the entry of
// the Go function there.
func (m *Module) GoFrameSize(address uint64) (size uint64, isGo bool) {
	program, err := m.goProgram()
	if err != nil {
		return 0, false
	}
	function, found := program.table.Find(address)
	if !found {
		return 0, false
	}
	return function.FrameSize(address)
}

// EndsGoStack reports whether the Go function at an address has no caller, or moves the stack
// pointer so that the size of its frame does not lead to one.
func (m *Module) EndsGoStack(address uint64) bool {
	program, err := m.goProgram()
	if err != nil {
		return false
	}
	function, found := program.table.Find(address)
	return found && function.EndsStack()
}

// GoError says why a Go module has no Go frames. It is nil if it has them, and for any other kind.
func (m *Module) GoError() error {
	if _, err := m.goProgram(); err != nil && m.Kind() == Go {
		return fmt.Errorf("a Go program's line table cannot be read: %w", err)
	}
	return nil
}

// ErrNoTable is the error of [Module.Lines] for a module that has no line table.
var ErrNoTable = errors.New("it has no line table")

// Lines returns the lines at which a breakpoint can be set. Any other error than
// [ErrNoTable] says that the table is damaged, too big, or of a Go release that is not known.
func (m *Module) Lines() (*Table, error) { return m.lines() }

func (m *Module) readLines() (*Table, error) {
	read := m.nativeLines
	if m.Kind() == Go {
		read = m.goLines
	}
	table, err := read()
	switch {
	case errors.Is(err, ErrNoTable):
		return nil, ErrNoTable
	case err != nil:
		return nil, fmt.Errorf("its line table cannot be read: %w", err)
	}
	m.weight.Add(table.weight())
	return table, nil
}
