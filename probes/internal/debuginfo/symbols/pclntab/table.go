// Package pclntab reads the table by which the Go runtime makes its own stack traces, and which
// therefore outlives stripping. Unlike debug/gosym it knows inlined calls.
//
// The format is that of Go 1.20 and later, as runtime/symtab.go reads it.
package pclntab

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

const (
	maxSize = 96 << 20 // a program has three or four times the size of its table
	maxName = 16 << 10

	indexEntrySize = 8 // the offsets of a function's code and of its record
)

var (
	order = binary.LittleEndian

	errDamaged = errors.New("it is damaged")
)

// Table is the table of one program. It is safe for concurrent use.
type Table struct {
	file     *elffile.File
	quantum  uint32 // what the size of every instruction is a multiple of
	text     uint64 // the address from which those of functions are counted
	funcData uint64 // the same, for inline trees
	count    int
	// wrapper is the ID that marks generated functions. It is the highest in every release,
	// but its value differs.
	wrapper uint8

	names     []byte // of functions
	units     []byte // for each package, the offsets of the names of its files
	files     []byte // their names
	values    []byte // the tables from address to value
	functions []byte // an index by address, and then their records
}

// Read finds the table in a file.
func Read(file *elffile.File) (*Table, error) {
	table := &Table{file: file, quantum: 1}
	if file.Machine == elf.EM_AARCH64 {
		table.quantum = 4
	}
	found, err := locate(file, uint64(table.quantum))
	if err != nil {
		return nil, err
	}
	if err := table.load(found); err != nil {
		return nil, err
	}
	if err := table.checkIndex(); err != nil {
		return nil, err
	}
	later, fits := table.findText(found.module)
	if !fits {
		return nil, errors.New("it does not fit the code")
	}
	for _, table.funcData = range later {
		if table.hasSoundTrees() {
			return table, nil
		}
	}
	return nil, errors.New("its inlined calls are damaged, or of a Go release that is not known")
}

// findText looks for three words in a row: the ends of the functions' code, and the address from
// which they are counted. There are none if a linker has cut the code into sections and moved those
// apart. It returns the words that follow.
func (t *Table) findText(module []uint64) (later []uint64, found bool) {
	for i := 2; i < len(module); i++ {
		t.text = module[i]
		code := elffile.Span{Start: t.entry(0), End: t.entry(t.count)}
		if code == (elffile.Span{Start: module[i-2], End: module[i-1]}) && t.file.Has(code, elf.PF_X) {
			return module[i+1:], true
		}
	}
	return nil, false
}

// hasSoundTrees reports whether the first inline trees name functions and their lines, as other
// bytes do not.
func (t *Table) hasSoundTrees() bool {
	const enough = 16
	decoder := t.Decoder()
	for i, checked := 0, 0; i < t.count && checked < enough; i++ {
		function := t.Function(i)
		if _, hasTree := function.inlineTree(); !hasTree {
			continue
		}
		checked++
		body, err := decoder.Decode(function)
		if err != nil {
			return false
		}
		for _, call := range body.Scopes[1:] {
			if len(t.Name(call.Name)) == 0 || call.StartLine <= 0 {
				return false
			}
		}
	}
	return true
}

func (t *Table) load(found layout) error {
	start, size := found.module[0], found.size
	if !t.file.Has(elffile.Span{Start: start, End: start + size}, 0) {
		return errDamaged
	}
	if size > maxSize {
		return fmt.Errorf("%w: %d MiB", elffile.ErrTooBig, size>>20)
	}
	content := make([]byte, size)
	if err := t.file.Read(content, start); err != nil {
		return err
	}
	bounds := append(slices.Clone(found.header[headerNames:]), size)
	if !slices.IsSorted(bounds) {
		return errDamaged
	}
	for i, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*part = content[bounds[i]:bounds[i+1]:bounds[i+1]]
	}
	// The index has one more entry, for the end of the last function.
	if found.header[headerCount] >= uint64(len(t.functions)/indexEntrySize) {
		return errDamaged
	}
	t.count = int(found.header[headerCount])
	return nil
}

// checkIndex makes sure that functions are in order, and that each has a whole record.
func (t *Table) checkIndex() error {
	for i := range t.count {
		offset := uint64(order.Uint32(t.functions[i*indexEntrySize+4:]))
		if t.entry(i) > t.entry(i+1) || offset+recordSize > uint64(len(t.functions)) {
			return errDamaged
		}
		function := t.Function(i)
		if t.text+uint64(function.field(recordEntry)) != function.Entry {
			return errDamaged
		}
		t.wrapper = max(t.wrapper, function.record[recordID])
	}
	return nil
}

func (t *Table) entry(index int) uint64 {
	return t.text + uint64(order.Uint32(t.functions[index*indexEntrySize:]))
}

// Weight returns about how many bytes it takes.
func (t *Table) Weight() int {
	return len(t.names) + len(t.units) + len(t.files) + len(t.values) + len(t.functions)
}

// Len returns the number of functions.
func (t *Table) Len() int { return t.count }

// Function returns one of them. They are in the order of their addresses.
func (t *Table) Function(index int) Function {
	offset := order.Uint32(t.functions[index*indexEntrySize+4:])
	return Function{table: t, Entry: t.entry(index), End: t.entry(index + 1), record: t.functions[offset:]}
}

// Find returns the function at an address.
func (t *Table) Find(address uint64) (Function, bool) {
	index := sort.Search(t.count, func(i int) bool { return t.entry(i+1) > address })
	if index == t.count || address < t.entry(index) {
		return Function{}, false
	}
	return t.Function(index), true
}

// Named returns the function of a name. Where a wrapper for calls from assembly has the same
// name, it returns the one that does the work.
func (t *Table) Named(name string) (function Function, found bool) {
	for i := range t.count {
		candidate := t.Function(i)
		if !elffile.IsString(t.names, uint64(candidate.Name()), name) {
			continue
		}
		if !candidate.isWrapper() {
			return candidate, true
		}
		function = candidate
		found = true
	}
	return function, found
}

// NameID stands for the name of a function.
type NameID uint32

// FileID stands for the name of a file.
type FileID uint32

// Name returns the name of a function, as a part of the table. It is empty if that is damaged.
func (t *Table) Name(id NameID) []byte { return whole(t.names, uint64(id)) }

// File returns the path of a file, in the same way.
func (t *Table) File(id FileID) []byte { return whole(t.files, uint64(id)) }

// whole returns a string, unless the offset is in the middle of one.
func whole(strings []byte, offset uint64) []byte {
	found := elffile.String(strings, offset, maxName)
	if len(found) > 0 && offset > 0 && strings[offset-1] != 0 {
		return nil
	}
	return found
}
