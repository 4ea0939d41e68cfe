package dwarflines

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

const maxRows = 1 << 20 // of one unit

// position is a line of one of a unit's files. Line 0 is code that belongs to no line.
type position struct {
	file uint32
	line int32
}

func newPosition(file uint64, line int64) position {
	if file > maxFiles || line < 0 || line > math.MaxInt32 {
		return position{}
	}
	return position{uint32(file), int32(line)}
}

// row says where the code from an address on comes from. An optimiser leaves several rows at one
// address: the last is that of the instruction, and the others are statements that begin there.
type row struct {
	address uint64
	position
	isStatement  bool
	endsPrologue bool
}

// sequence is the rows of one unbroken stretch of code.
type sequence struct {
	elffile.Span
	rows []row
}

// readSequences returns those of the code that the linker has kept, by address. The table's header
// must have been checked.
func (d *Data) readSequences(unit *Unit) (sequences []sequence, err error) {
	// With no compile folder in the entry, debug/dwarf does not copy that into each file's name.
	table := dwarf.Field{Attr: dwarf.AttrStmtList, Val: unit.lineOffset}
	reader, err := d.entries.LineReader(&dwarf.Entry{Offset: unit.offset, Field: []dwarf.Field{table}})
	if err != nil {
		return nil, err
	}
	numbers := map[*dwarf.LineFile]uint64{}
	for number, file := range reader.Files() {
		numbers[file] = uint64(number)
	}
	var rows []row // of the sequence at hand
	var entry dwarf.LineEntry
	for range maxRows {
		switch err := reader.Next(&entry); {
		case errors.Is(err, io.EOF):
			return disjoint(sequences, sequenceSpan), nil
		case err != nil:
			return nil, err
		case entry.EndSequence:
			if d.isKept(rows, entry.Address) {
				span := elffile.Span{Start: rows[0].address, End: entry.Address}
				sequences = append(sequences, sequence{span, slices.Clone(rows)})
			}
			rows = rows[:0]
		default:
			file, isListed := numbers[entry.File]
			if !isListed {
				file = maxFiles
			}
			at := newPosition(file, int64(entry.Line))
			rows = append(rows, row{entry.Address, at, entry.IsStmt, entry.PrologueEnd})
		}
	}
	return nil, elffile.ErrTooBig
}

// isKept reports whether a sequence begins in code. That of a discarded function begins at or
// near 0, and in a position-independent file its later rows lie among those of real ones.
func (d *Data) isKept(rows []row, end uint64) bool {
	return len(rows) > 0 && d.code.hold(elffile.Span{Start: rows[0].address, End: end}) &&
		rows[len(rows)-1].address <= end &&
		slices.IsSortedFunc(rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
}

func sequenceSpan(s sequence) elffile.Span { return s.Span }

// within returns the rows whose addresses lie in a span.
func (s sequence) within(span elffile.Span) []row {
	return s.rows[s.search(span.Start):s.search(min(span.End, s.End))]
}

// covering returns the rows at the last address that is not after the given one.
func (s sequence) covering(address uint64) []row {
	end := s.search(address + 1)
	return s.rows[s.search(s.rows[end-1].address):end]
}

// search returns the index of the first row at or after an address.
func (s sequence) search(address uint64) int {
	return sort.Search(len(s.rows), func(i int) bool { return s.rows[i].address >= address })
}
