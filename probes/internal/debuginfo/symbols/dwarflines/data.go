// Package dwarflines finds the functions and lines of C, C++ and Rust code in DWARF. It reads a
// compilation unit only when it is asked about it.
//
// debug/dwarf reads the entries and runs the line programs. The head of a line table is read here
// as well, since debug/dwarf allocates whatever that asks for: a table of 27 bytes made it
// ask for a terabyte, and the process died beyond the reach of recover.
package dwarflines

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// ErrNone says that a file has no DWARF.
var ErrNone = errors.New("it has no DWARF")

var errDamaged = errors.New("it is damaged")

const (
	// A few bytes can refer to much, over and over. So each question has an allowance of work,
	// counted roughly in bytes that are allocated.
	workPerByte = 256
	minWork     = 4 << 20
	maxWork     = 4 << 30
	fieldWork   = 32
	spanWork    = 32

	maxUnitHead  = 64 << 10 // of work
	maxUnitSpans = 1 << 20  // of all units together
	maxKeptItems = 1 << 19  // rows and scopes, of the units that are kept for the next question

	attrSplitName dwarf.Attr = 0x2130 // DW_AT_GNU_dwo_name, from before DWARF 5

	languageGo       = 0x16
	languageAssembly = 0x8001
)

// Data is the DWARF of one file. It is safe for concurrent use.
type Data struct {
	sections *sections
	code     codeSpans
	units    []*Unit // by offset
	symbolAt func(address uint64) string
	isSplit  bool

	mutex     sync.Mutex // guards the rest, and what units have read
	entries   *dwarf.Data
	work      int64 // that is left
	keptItems int
}

// Unit is what one run of a compiler has made.
type Unit struct {
	Folder string // in which it ran
	Path   string // of the source file

	offset     dwarf.Offset
	headWork   int64
	lineOffset int64 // or -1 if its lines are of no use
	spans      []elffile.Span

	lines   *lineTable
	outline *outline
	damage  error
}

// Covers reports whether it has the code at an address.
func (u *Unit) Covers(address uint64) bool {
	return slices.ContainsFunc(u.spans, func(span elffile.Span) bool { return span.Contains(address) })
}

// Read reads the DWARF of a file, unless that is more bytes than the limit. symbolAt gives the
// readable name of the function at an address, for those that DWARF does not name in full.
func Read(file *elffile.File, limit uint64, symbolAt func(uint64) string) (*Data, error) {
	found, err := readSections(file, limit)
	if err != nil {
		return nil, err
	}
	return newData(found, findCode(file), symbolAt)
}

func newData(found *sections, code codeSpans, symbolAt func(uint64) string) (_ *Data, err error) {
	defer elffile.Recover(&err)
	d := &Data{sections: found, code: code, symbolAt: symbolAt}
	if d.entries, err = found.entries(); err != nil {
		return nil, err
	}
	d.allowWork()
	return d, d.readUnits()
}

// Weight returns about how many bytes it takes.
func (d *Data) Weight() int64 { return 2 * int64(d.sections.size) }

// Units returns the compilation units.
func (d *Data) Units() []*Unit { return d.units }

// IsSplit reports whether the functions of some units are described in other files.
func (d *Data) IsSplit() bool { return d.isSplit }

// Coverage returns a test of whether any unit with lines has the code at an address.
func (d *Data) Coverage() func(address uint64) bool {
	var all []elffile.Span
	for _, unit := range d.units {
		all = append(all, unit.spans...)
	}
	all = disjoint(all, itself)
	return func(address uint64) bool {
		_, found := find(all, address, itself)
		return found
	}
}

func (d *Data) allowWork() { d.work = min(minWork+workPerByte*int64(d.sections.size), maxWork) }

func (d *Data) spend(work int64) error {
	if d.work -= work; d.work < 0 {
		return fmt.Errorf("%w: it refers to far more than it holds", elffile.ErrTooBig)
	}
	return nil
}

// next reads an entry, and pays for it.
func (d *Data) next(reader *dwarf.Reader) (*dwarf.Entry, error) {
	entry, err := reader.Next()
	if entry == nil || err != nil {
		return nil, err
	}
	work := fieldWork * (1 + len(entry.Field))
	for _, field := range entry.Field {
		if text, isText := field.Val.(string); isText {
			work += len(text)
		}
	}
	return entry, d.spend(int64(work))
}

func (d *Data) readUnits() error {
	spans := 0
	for reader := d.entries.Reader(); ; reader.SkipChildren() {
		before := d.work
		entry, err := d.next(reader)
		if entry == nil || err != nil {
			return err
		}
		if entry.Tag == dwarf.TagSkeletonUnit || entry.Val(attrSplitName) != nil {
			d.isSplit = true
			continue
		}
		if entry.Tag != dwarf.TagCompileUnit && entry.Tag != dwarf.TagPartialUnit {
			continue
		}
		unit := &Unit{offset: entry.Offset, headWork: before - d.work, lineOffset: -1}
		unit.Folder, _ = entry.Val(dwarf.AttrCompDir).(string)
		name, _ := entry.Val(dwarf.AttrName).(string)
		if unit.headWork > maxUnitHead || len(d.units) >= maxUnits || spans > maxUnitSpans {
			return elffile.ErrTooBig
		}
		unit.Path = resolve(unit.Folder, name)
		language := number(entry, dwarf.AttrLanguage)
		offset, hasLines := entry.Val(dwarf.AttrStmtList).(int64)
		if hasLines && language != languageGo && language != languageAssembly {
			unit.lineOffset = offset
			if unit.spans, err = d.spansOf(unit, entry); err != nil {
				return err
			}
			spans += len(unit.spans)
		}
		d.units = append(d.units, unit)
	}
}

// spansOf returns the code of an entry that the linker has kept, in the entry's order.
func (d *Data) spansOf(unit *Unit, entry *dwarf.Entry) ([]elffile.Span, error) {
	ranges, err := d.entries.Ranges(entry)
	if err != nil {
		return nil, err
	}
	var spans []elffile.Span
	for _, bounds := range ranges {
		if span := (elffile.Span{Start: bounds[0], End: bounds[1]}); d.code.hold(span) {
			spans = append(spans, span)
		}
	}
	work := spanWork * int64(len(ranges))
	if entry.Val(dwarf.AttrRanges) != nil {
		work += unit.headWork // debug/dwarf reads it anew for each list
	}
	return spans, d.spend(work)
}

// number returns 0 for an attribute that is missing.
func number(entry *dwarf.Entry, attribute dwarf.Attr) int64 {
	value, _ := entry.Val(attribute).(int64)
	return value
}

// trim forgets what the units have read, once that is much.
func (d *Data) trim() {
	if d.keptItems > maxKeptItems {
		d.forget()
	}
}

func (d *Data) forget() {
	for _, unit := range d.units {
		unit.lines = nil
		unit.outline = nil
	}
	d.keptItems = 0
}
