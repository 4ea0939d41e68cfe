package dwarflines

import (
	"slices"
	"strings"
)

// libcMarks are in the paths of headers that only the C library's own sources include. Those
// sources have paths such as "./malloc/malloc.c", which tell nothing.
var libcMarks = []string{
	"sysdeps/unix/sysv/linux/", "sysdeps/generic/", "sysdeps/nptl/", "sysdeps/x86", "sysdeps/aarch64/",
	"obj/include/bits/alltypes.h", // musl's
}

// File is a source file.
type File struct {
	Path   string // in full, if the compile folder is
	InLibc bool   // it was compiled as a part of the C library
}

// lineTable is the lines of one unit.
type lineTable struct {
	paths     []string
	inLibc    bool
	sequences []sequence
}

func (d *Data) linesOf(unit *Unit) (*lineTable, error) {
	if unit.lines != nil {
		return unit.lines, nil
	}
	paths, work, err := d.sections.readLineHeader(uint64(unit.lineOffset), unit.Folder)
	if err != nil {
		return nil, err
	}
	table := &lineTable{paths: paths}
	for _, path := range table.paths {
		isMarked := func(mark string) bool { return strings.Contains(path, mark) }
		table.inLibc = table.inLibc || slices.ContainsFunc(libcMarks, isMarked)
	}
	if err := d.spend(int64(work)); err != nil {
		return nil, err
	}
	if table.sequences, err = d.readSequences(unit); err != nil {
		return nil, err
	}
	d.keptItems += len(table.paths)
	for _, sequence := range table.sequences {
		d.keptItems += len(sequence.rows)
	}
	unit.lines = table
	return table, nil
}

// file returns a file with no path, for a number that the table does not have.
func (t *lineTable) file(number uint32) File {
	if int(number) >= len(t.paths) {
		return File{}
	}
	return File{t.paths[number], t.inLibc}
}

// sameFile is needed since a table may list a file twice.
func (t *lineTable) sameFile(a, b position) bool { return t.file(a.file) == t.file(b.file) }

func (t *lineTable) sequenceAt(address uint64) (sequence, bool) {
	return find(t.sequences, address, sequenceSpan)
}
