package pclntab

import (
	"encoding/binary"
	"iter"
	"math"
)

// The offsets in a function's record, runtime._func. After it come the offsets of its further
// tables of values, and then those of its data.
const (
	recordEntry      = 0
	recordName       = 4
	recordStack      = 16
	recordFiles      = 20
	recordLines      = 24
	recordValueCount = 28
	recordUnit       = 32
	recordStartLine  = 36
	recordID         = 40
	recordFlags      = 41
	recordDataCount  = 43
	recordSize       = 44
)

// These are from internal/abi.
const (
	flagTopFrame     = 1 << 0
	flagWritesSP     = 1 << 1
	flagAssembly     = 1 << 2
	inlineIndexTable = 2 // among the tables of values
	inlineTreeData   = 3 // among the data
)

// absent is the offset of data or of a file's name that the linker has left out.
const absent = math.MaxUint32

// Function is a function as it was compiled, with all that was inlined into it.
type Function struct {
	Entry  uint64
	End    uint64 // after any padding
	table  *Table
	record []byte // to the end of the table
}

// field returns 0 beyond the end of the table.
func (f Function) field(offset uint64) uint32 {
	if offset+4 > uint64(len(f.record)) {
		return 0
	}
	return order.Uint32(f.record[offset:])
}

// Name returns its name.
func (f Function) Name() NameID { return NameID(f.field(recordName)) }

// IsAssembly reports whether it was written in assembly.
func (f Function) IsAssembly() bool { return f.record[recordFlags]&flagAssembly != 0 }

// EndsStack reports whether it is the outermost of a stack, or sets the stack pointer as it likes.
func (f Function) EndsStack() bool { return f.record[recordFlags]&(flagTopFrame|flagWritesSP) != 0 }

func (f Function) isWrapper() bool { return f.record[recordID] == f.table.wrapper }

// File returns the file in which it is declared.
func (f Function) File() (FileID, bool) {
	for first := range f.runs(f.field(recordFiles)) {
		return f.file(first.value)
	}
	return 0, false
}

// file returns a file by the number that it has in the function's package.
func (f Function) file(number int32) (FileID, bool) {
	offset := (uint64(f.field(recordUnit)) + uint64(number)) * 4
	if number < 0 || offset+4 > uint64(len(f.table.units)) {
		return 0, false
	}
	id := order.Uint32(f.table.units[offset:])
	return FileID(id), id != absent
}

// FrameSize returns how far the stack pointer has moved at an address since the entry.
func (f Function) FrameSize(address uint64) (size uint64, known bool) {
	for stretch := range f.runs(f.field(recordStack)) {
		if address < f.Entry+uint64(stretch.end) {
			return uint64(max(stretch.value, 0)), stretch.value >= 0
		}
	}
	return 0, false
}

// AfterPrologue returns the first address at which it has its whole frame. What comes before
// is run again whenever the stack has had to grow.
func (f Function) AfterPrologue() uint64 {
	var start uint32
	var previous run
	for stretch := range f.runs(f.field(recordStack)) {
		if stretch.value < previous.value {
			break
		}
		start = previous.end
		previous = stretch
	}
	return f.Entry + uint64(start)
}

func (f Function) inlineIndexes() uint32 {
	if f.field(recordValueCount) <= inlineIndexTable {
		return 0
	}
	return f.field(recordSize + 4*inlineIndexTable)
}

func (f Function) inlineTree() (address uint64, found bool) {
	if f.record[recordDataCount] <= inlineTreeData {
		return 0, false
	}
	offset := f.field(recordSize + 4*(uint64(f.field(recordValueCount))+inlineTreeData))
	return f.table.funcData + uint64(offset), offset != absent
}

// run is a value that holds from the end of the run before. Its end counts from the entry.
type run struct {
	end   uint32
	value int32
}

// runs decodes a table of values: pairs of varints, by which the value and the address change.
// It stops at damage. Each run moves on within the function, which bounds the work.
func (f Function) runs(offset uint32) iter.Seq[run] {
	return func(yield func(run) bool) {
		if offset == 0 || uint64(offset) >= uint64(len(f.table.values)) {
			return
		}
		rest := f.table.values[offset:]
		rest = rest[:min(len(rest), maxValues)]
		size := f.End - f.Entry
		for current := (run{value: -1}); ; {
			change, n := binary.Varint(rest)
			if n <= 0 || change == 0 && current.end > 0 {
				return
			}
			quanta, m := binary.Uvarint(rest[n:])
			end := uint64(current.end) + quanta*uint64(f.table.quantum)
			if m <= 0 || quanta == 0 || quanta > size || end > size {
				return
			}
			rest = rest[n+m:]
			current = run{end: uint32(end), value: current.value + int32(change)}
			if !yield(current) {
				return
			}
		}
	}
}
