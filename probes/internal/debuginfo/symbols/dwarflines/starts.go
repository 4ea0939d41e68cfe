package dwarflines

import (
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// Start is where one copy of a line begins.
type Start struct {
	Call
	Address uint64
	// IsOpening says that it is the line of its function's name or opening brace.
	IsOpening bool
}

// Starts calls add for each line of the files that are wanted. Code that was inlined from any
// other file belongs to the line that called it.
func (d *Data) Starts(isWanted func(File) bool, add func(Start) error) (err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	defer d.forget()
	defer elffile.Recover(&err)
	d.allowWork()
	for _, unit := range d.units {
		if len(unit.spans) == 0 {
			continue
		}
		if err := d.startsIn(unit, isWanted, add); err != nil {
			return fmt.Errorf("%s: %w", unit.Path, err)
		}
		d.trim()
	}
	return nil
}

// startFinder finds the starts in one unit.
type startFinder struct {
	unitReader
	wanted []bool // by the number of a file
	add    func(Start) error
}

func (d *Data) startsIn(unit *Unit, isWanted func(File) bool, add func(Start) error) error {
	lines, err := d.linesOf(unit)
	if err != nil {
		return err
	}
	finder := startFinder{add: add, wanted: make([]bool, len(lines.paths))}
	for i, path := range lines.paths {
		finder.wanted[i] = path != "" && isWanted(lines.file(uint32(i)))
	}
	if !slices.Contains(finder.wanted, true) {
		return nil
	}
	if finder.unitReader, err = d.readerOf(unit); err != nil {
		return err
	}
	for _, function := range finder.outline.functions {
		if err := finder.readFunction(function); err != nil {
			return err
		}
	}
	return nil
}

// readFunction takes the spans in their order, so that a line's cold part, which has the lower
// address, comes last.
func (f *startFinder) readFunction(function *scope) error {
	seen := map[place]bool{}
	var opening position
	for i, span := range function.spans {
		sequence, found := f.lines.sequenceAt(span.Start)
		if owner, _ := find(f.outline.parts, span.Start, partSpan); !found || owner.scope != function {
			continue
		}
		rows := sequence.within(span)
		if i == 0 && len(rows) > 0 {
			opening = rows[0].position
			rows = afterPrologue(rows)
		}
		for len(rows) > 0 {
			here := atFirstAddress(rows)
			rows = rows[len(here):]
			at, err := f.statement(here)
			if err != nil {
				return err
			}
			if at = f.owner(at); at.scope == nil || seen[at] {
				continue
			}
			seen[at] = true
			if err := f.report(at, here[0].address, at == place{function, opening}); err != nil {
				return err
			}
		}
	}
	return nil
}

func atFirstAddress(rows []row) []row {
	count := 1
	for count < len(rows) && rows[count].address == rows[0].address {
		count++
	}
	return rows[:count]
}

// afterPrologue returns a function's rows from the end of its prologue on. LLVM marks that. For
// GCC it is the second statement, which in optimised code may begin at the entry itself.
func afterPrologue(rows []row) []row {
	end := slices.IndexFunc(rows, func(r row) bool { return r.endsPrologue })
	if end < 0 {
		end = 1 + slices.IndexFunc(rows[1:], func(r row) bool { return r.isStatement })
	}
	return rows[slices.IndexFunc(rows, func(r row) bool { return r.address == rows[end].address }):]
}

// owner returns the innermost of a place and its callers that is in a wanted file, unless the
// compiler has given that no line.
func (f *startFinder) owner(at place) place {
	for at.scope != nil && (int(at.file) >= len(f.wanted) || !f.wanted[at.file]) {
		at = place{at.scope.caller, at.scope.site}
	}
	if at.line == 0 {
		return place{}
	}
	return at
}

func (f *startFinder) report(at place, address uint64, isOpening bool) error {
	function, err := f.describe(f.outline, at.scope)
	if err != nil || function.name == "" {
		return err
	}
	file := f.lines.file(at.file)
	return f.add(Start{
		Call:      Call{Function: function.name, File: file, Line: int(at.line)},
		Address:   address,
		IsOpening: isOpening || at.line == function.line && file.Path == function.path,
	})
}
