package dwarflines

import (
	"path"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// This file reads the head of a line table; see section 6.2.4 of the DWARF 5 standard.

const (
	maxFiles = 1 << 14 // and as many folders
	maxPath  = 2 << 10
	maxText  = 32 << 20 // in one list, which may hold the files' sources

	// What a field of a folder or file holds.
	contentPath   = 1
	contentFolder = 2
)

// pathEntry is a folder or file in a header.
type pathEntry struct {
	name   []byte
	folder uint64
	text   int // the bytes of all its strings
}

// readLineHeader returns the files of a unit's line table, and the work of reading that table.
func (s *sections) readLineHeader(offset uint64, compileFolder string) (paths []string, work int, err error) {
	section := cursor.Cursor{Data: s.line}
	section.Take(offset)
	table, offsetSize := takeUnit(&section)
	work = fieldWork * len(table.Data)
	version := table.Unsigned(2)
	if version >= 5 {
		table.Take(2) // the sizes of an address and of a segment selector
	}
	fields := table.Part(table.Unsigned(offsetSize))
	if version >= 4 {
		fields.Take(1) // operations in an instruction
	}
	fields.Take(4)                      // the size of an instruction, and three settings of the program
	fields.Take(fields.Unsigned(1) - 1) // how many operands each opcode has

	var folders, files []pathEntry
	if version >= 5 {
		folders = s.describedEntries(&fields, offsetSize)
		files = s.describedEntries(&fields, offsetSize)
	} else {
		folders = listedEntries(&fields, false)
		files = listedEntries(&fields, true)
	}
	if fields.Failed {
		return nil, 0, errDamaged
	}
	for _, entry := range slices.Concat(folders, files) {
		work += fieldWork + entry.text
	}
	paths = make([]string, len(files))
	for i, file := range files {
		if file.folder >= uint64(len(folders)) {
			return nil, 0, errDamaged
		}
		folder := folders[file.folder].name
		work += len(compileFolder) + len(folder)
		if len(file.name) == 0 || len(compileFolder)+len(folder)+len(file.name) > maxPath {
			continue
		}
		paths[i] = resolve(string(folder), string(file.name))
		// Folder 0 is the compile folder. Only from version 5 on does the header spell it out.
		if file.folder != 0 || len(folder) == 0 || path.IsAbs(compileFolder) {
			paths[i] = resolve(compileFolder, paths[i])
		}
	}
	return paths, work, nil
}

func resolve(folder, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}

// listedEntries reads a list as it was up to version 4. It counts from 1.
func listedEntries(fields *cursor.Cursor, areFiles bool) []pathEntry {
	entries := []pathEntry{{}}
	for {
		entry := pathEntry{name: fields.Text()}
		if len(entry.name) == 0 {
			return entries
		}
		if areFiles {
			entry.folder = fields.ULEB()
			fields.ULEB() // its time
			fields.ULEB() // its size
		}
		if entries = append(entries, entry); len(entries) > maxFiles || len(entry.name) > maxPath {
			fields.Fail()
		}
	}
}

// describedEntries reads a list of version 5, which begins with the fields that each entry has.
func (s *sections) describedEntries(fields *cursor.Cursor, offsetSize uint64) []pathEntry {
	type column struct{ content, form uint64 }
	columns := make([]column, fields.Unsigned(1))
	for i := range columns {
		columns[i] = column{content: fields.ULEB(), form: fields.ULEB()}
	}
	count := fields.ULEB()
	if count > maxFiles {
		fields.Fail()
	}
	var entries []pathEntry
	for room := maxText; uint64(len(entries)) < count && !fields.Failed; {
		var entry pathEntry
		for _, column := range columns {
			text, number := s.readField(fields, column.form, offsetSize)
			entry.text += len(text)
			switch column.content {
			case contentPath:
				entry.name = text
			case contentFolder:
				entry.folder = number
			}
		}
		if room -= entry.text; room < 0 || len(entry.name) > maxPath {
			fields.Fail()
		}
		entries = append(entries, entry)
	}
	return entries
}

func (s *sections) readField(fields *cursor.Cursor, form, offsetSize uint64) (text []byte, number uint64) {
	switch form {
	case formString:
		text = fields.Text()
	case formStrp:
		text = elffile.String(s.str, fields.Unsigned(offsetSize), maxString)
	case formLineStrp:
		text = elffile.String(s.lineStr, fields.Unsigned(offsetSize), maxString)
	case formUdata:
		number = fields.ULEB()
	case formData1:
		number = fields.Unsigned(1)
	case formData2:
		number = fields.Unsigned(2)
	case formData4:
		number = fields.Unsigned(4)
	case formData8:
		number = fields.Unsigned(8)
	case formData16:
		fields.Take(16)
	case formBlock:
		fields.Take(fields.ULEB())
	default:
		fields.Fail()
	}
	return text, number
}
