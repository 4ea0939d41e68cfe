package dwarflines

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

const maxRows = 1 << 20 // of one unit

// The opcodes of a line program that matter here.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opNegateStmt     = 6
	opConstAddPC     = 8
	opFixedAdvancePC = 9
	opSetPrologueEnd = 10
	lastSpecialOp    = 255

	extendedEndSequence = 1
	extendedSetAddress  = 2
)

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

// lineMachine runs a line program.
type lineMachine struct {
	*lineHeader
	code codeSpans

	address      uint64
	file         uint64
	line         int64
	statement    bool
	endsPrologue bool

	rows      []row // of all sequences
	first     int   // of the one at hand
	sequences []sequence
}

// readSequences returns those of the code that the linker has kept, by address.
func readSequences(header *lineHeader, code codeSpans) ([]sequence, error) {
	m := lineMachine{lineHeader: header, code: code}
	m.reset()
	for m.program.more() {
		m.step()
		if len(m.rows) > maxRows {
			return nil, elffile.ErrTooBig
		}
	}
	if m.program.failed {
		return nil, errDamaged
	}
	// The rows have moved as they grew.
	rest := m.rows
	for i := range m.sequences {
		count := len(m.sequences[i].rows)
		m.sequences[i].rows = rest[:count]
		rest = rest[count:]
	}
	return disjoint(m.sequences, func(s sequence) elffile.Span { return s.Span }), nil
}

func (m *lineMachine) reset() {
	m.address = 0
	m.file = 1
	m.line = 1
	m.statement = m.isStatement
	m.endsPrologue = false
	m.first = len(m.rows)
}

func (m *lineMachine) step() {
	firstSpecial := uint64(len(m.operandCounts)) + 1
	switch op := m.program.fixed(1); {
	case op >= firstSpecial:
		m.address += (op - firstSpecial) / m.lineRange * m.instructionSize
		m.line += m.lineBase + int64((op-firstSpecial)%m.lineRange)
		m.emit()
	case op == opExtended:
		m.extended(m.program.part(m.program.unsigned()))
	case op == opCopy:
		m.emit()
	case op == opAdvancePC:
		m.address += m.program.unsigned() * m.instructionSize
	case op == opAdvanceLine:
		m.line += m.program.signed()
	case op == opSetFile:
		m.file = m.program.unsigned()
	case op == opNegateStmt:
		m.statement = !m.statement
	case op == opConstAddPC:
		m.address += (lastSpecialOp - firstSpecial) / m.lineRange * m.instructionSize
	case op == opFixedAdvancePC:
		m.address += m.program.fixed(2)
	case op == opSetPrologueEnd:
		m.endsPrologue = true
	default:
		for range m.operandCounts[op-1] {
			m.program.unsigned()
		}
	}
}

func (m *lineMachine) extended(operation cursor) {
	switch operation.fixed(1) {
	case extendedSetAddress:
		m.address = operation.fixed(uint64(len(operation.rest)))
	case extendedEndSequence:
		m.endSequence()
	}
}

func (m *lineMachine) emit() {
	m.rows = append(m.rows, row{m.address, newPosition(m.file, m.line), m.statement, m.endsPrologue})
	m.endsPrologue = false
}

// endSequence keeps a sequence only if it begins in code. That of a discarded function begins at
// or near 0, and in a position-independent file its later rows lie among those of real ones.
func (m *lineMachine) endSequence() {
	rows := m.rows[m.first:]
	isKept := len(rows) > 0 && m.code.hold(elffile.Span{Start: rows[0].address, End: m.address}) &&
		rows[len(rows)-1].address <= m.address &&
		slices.IsSortedFunc(rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
	if isKept {
		m.sequences = append(m.sequences, sequence{elffile.Span{Start: rows[0].address, End: m.address}, rows})
	} else {
		m.rows = m.rows[:m.first]
	}
	m.reset()
}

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
