package dwarflines

import "slices"

// unitReader joins the lines of a unit to its functions.
type unitReader struct {
	*Data
	lines   *lineTable
	outline *outline
}

// place is a line, and the scope that it is a line of.
type place struct {
	scope *scope
	position
}

func (d *Data) readerOf(unit *Unit) (unitReader, error) {
	lines, err := d.linesOf(unit)
	if err != nil {
		return unitReader{}, err
	}
	outline, err := d.outlineOf(unit)
	return unitReader{d, lines, outline}, err
}

// instruction returns the place of the code that the rows at one address describe.
func (r unitReader) instruction(rows []row, address uint64) place {
	return place{r.outline.innermost(address), rows[len(rows)-1].position}
}

// statement returns the last statement that begins with the rows at one address, and whose
// function is certain. It has no scope if there is none.
//
// The scopes at an address are those of the instruction there. A statement that only begins there
// may be of a function around it, or of an inlined one that has no code at that address.
func (r unitReader) statement(rows []row) (place, error) {
	code := r.instruction(rows, rows[0].address)
	for _, candidate := range slices.Backward(rows) {
		if !candidate.isStatement || candidate.line == 0 {
			continue
		}
		for at := code; at.scope != nil; at = (place{at.scope.caller, at.scope.site}) {
			if err := r.spend(1); err != nil {
				return place{}, err
			}
			holds, err := r.holds(at, candidate.position)
			if holds || err != nil {
				return place{at.scope, candidate.position}, err
			}
		}
	}
	return place{}, nil
}

// holds reports whether a line is in the same function as a known place: whether no function
// begins between the two.
func (r unitReader) holds(known place, line position) (bool, error) {
	if known.line == 0 || !r.lines.sameFile(known.position, line) {
		return false, nil
	}
	function, err := r.describe(r.outline, known.scope)
	if err != nil {
		return false, err
	}
	path := r.lines.file(line.file).Path
	if path == function.path && line.line < function.line {
		return false, nil
	}
	if known.line == line.line {
		return true, nil
	}
	if path != function.path {
		return false, nil
	}
	if err := r.listDeclared(); err != nil {
		return false, err
	}
	starts := r.outline.declared[path]
	before, _ := slices.BinarySearch(starts, known.line+1)
	beforeOther, _ := slices.BinarySearch(starts, line.line+1)
	return before == beforeOther, nil
}

func (r unitReader) listDeclared() error {
	if r.outline.declared != nil {
		return nil
	}
	declared := map[string][]int32{}
	for entry := range r.outline.defined {
		found, err := r.declarationAt(entry)
		if err != nil {
			return err
		}
		path, line, err := r.sourceOf(found)
		if err != nil {
			return err
		}
		declared[path] = append(declared[path], line)
	}
	for _, lines := range declared {
		slices.Sort(lines)
	}
	r.outline.declared = declared
	return nil
}
