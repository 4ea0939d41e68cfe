package dwarflines

import (
	"path"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// The line table is read here and not by debug/dwarf, which allocates whatever a header's counts
// ask for. Its format is in section 6.2 of the DWARF 5 standard.

const (
	maxFiles = 1 << 14 // and as many folders
	maxPath  = 2 << 10

	// What a field of a folder or file holds.
	contentPath   = 1
	contentFolder = 2
)

// lineHeader is the head of one unit's line table.
type lineHeader struct {
	size            int // of the whole table
	version         uint64
	offsetSize      uint64
	instructionSize uint64
	isStatement     bool // at the start of each sequence
	lineBase        int64
	lineRange       uint64
	operandCounts   []byte // of the standard opcodes, from 1 on
	paths           []string
	program         cursor
}

// pathEntry is a folder or file in a header.
type pathEntry struct {
	name   []byte
	folder uint64
}

func (s *sections) readLineHeader(offset uint64, compileFolder string) (*lineHeader, error) {
	section := cursor{rest: s.line}
	section.take(offset)
	h := &lineHeader{}
	h.program, h.offsetSize = section.unit()
	h.size = len(h.program.rest)
	h.version = h.program.fixed(2)
	if h.version >= 5 {
		h.program.take(2) // the sizes of an address and of a segment selector
	}
	fields := h.program.part(h.program.fixed(h.offsetSize))
	h.instructionSize = fields.fixed(1)
	if h.version >= 4 {
		fields.take(1) // operations in an instruction, for VLIW machines
	}
	h.isStatement = fields.fixed(1) != 0
	h.lineBase = int64(int8(fields.fixed(1)))
	h.lineRange = fields.fixed(1)
	h.operandCounts = fields.take(fields.fixed(1) - 1)

	var folders, files []pathEntry
	if h.version >= 5 {
		folders = s.describedEntries(&fields, h.offsetSize)
		files = s.describedEntries(&fields, h.offsetSize)
	} else {
		folders = listedEntries(&fields, false)
		files = listedEntries(&fields, true)
	}
	if fields.failed || h.version < 2 || h.version > 5 || h.lineRange == 0 {
		return nil, errDamaged
	}
	h.paths = make([]string, len(files))
	for i, file := range files {
		if file.folder >= uint64(len(folders)) {
			return nil, errDamaged
		}
		folder := folders[file.folder].name
		if len(file.name) == 0 || len(compileFolder)+len(folder)+len(file.name) > maxPath {
			continue
		}
		h.paths[i] = resolve(string(folder), string(file.name))
		// Folder 0 is the compile folder. Only from version 5 on does the header spell it out.
		if file.folder != 0 || len(folder) == 0 || path.IsAbs(compileFolder) {
			h.paths[i] = resolve(compileFolder, h.paths[i])
		}
	}
	return h, nil
}

func resolve(folder, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}

// listedEntries reads a list as it was up to version 4. It counts from 1.
func listedEntries(fields *cursor, areFiles bool) []pathEntry {
	entries := []pathEntry{{}}
	for {
		entry := pathEntry{name: fields.string()}
		if len(entry.name) == 0 {
			return entries
		}
		if areFiles {
			entry.folder = fields.unsigned()
			fields.unsigned() // its time
			fields.unsigned() // its size
		}
		if entries = append(entries, entry); len(entries) > maxFiles {
			fields.fail()
		}
	}
}

// describedEntries reads a list of version 5, which begins with the fields that each entry has.
func (s *sections) describedEntries(fields *cursor, offsetSize uint64) []pathEntry {
	type column struct{ content, form uint64 }
	columns := make([]column, fields.fixed(1))
	for i := range columns {
		columns[i] = column{content: fields.unsigned(), form: fields.unsigned()}
	}
	count := fields.unsigned()
	if count > maxFiles {
		fields.fail()
	}
	var entries []pathEntry
	for uint64(len(entries)) < count && !fields.failed {
		var entry pathEntry
		for _, column := range columns {
			text, number := s.readField(fields, column.form, offsetSize)
			switch column.content {
			case contentPath:
				entry.name = text
			case contentFolder:
				entry.folder = number
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func (s *sections) readField(fields *cursor, form, offsetSize uint64) (text []byte, number uint64) {
	switch form {
	case formString:
		text = fields.string()
	case formStrp:
		text = elffile.String(s.str, fields.fixed(offsetSize), maxPath)
	case formLineStrp:
		text = elffile.String(s.lineStr, fields.fixed(offsetSize), maxPath)
	case formUdata:
		number = fields.unsigned()
	case formData1:
		number = fields.fixed(1)
	case formData2:
		number = fields.fixed(2)
	case formData4:
		number = fields.fixed(4)
	case formData8:
		number = fields.fixed(8)
	case formData16:
		fields.take(16)
	case formBlock:
		fields.take(fields.unsigned())
	default:
		fields.fail()
	}
	return text, number
}
