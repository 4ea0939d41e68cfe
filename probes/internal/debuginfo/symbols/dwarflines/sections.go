package dwarflines

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// debug/dwarf believes what it reads. These limits, which are checked before it is called, bound
// what one call of it allocates.
const (
	maxUnits         = 1 << 16
	maxAttributes    = 64      // of one entry
	maxString        = 1 << 20 // Rust's names of types come close
	maxAbbreviations = 4 << 20 // bytes, which it makes twelve times as many of
	maxRangeLists    = 16 << 20
)

// The forms of values that this package reads or skips by itself.
const (
	formData2         = 0x05
	formData4         = 0x06
	formData8         = 0x07
	formString        = 0x08
	formBlock         = 0x09
	formData1         = 0x0b
	formStrp          = 0x0e
	formUdata         = 0x0f
	formData16        = 0x1e
	formLineStrp      = 0x1f
	formImplicitConst = 0x21
)

// sections is the parts of DWARF that lines and functions need, decompressed.
type sections struct {
	info, abbrev, line, str, lineStr, strOffsets, addr, ranges, rnglists []byte

	size uint64
}

func findSection(file *elffile.File, name string) *elf.Section {
	section := file.Section(".debug_" + name)
	if section == nil {
		section = file.Section(".zdebug_" + name)
	}
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	return section
}

func readSections(file *elffile.File, limit uint64) (*sections, error) {
	if findSection(file, "info") == nil || findSection(file, "line") == nil {
		return nil, ErrNone
	}
	s := &sections{}
	parts := []struct {
		name    string
		content *[]byte
	}{
		{"info", &s.info}, {"abbrev", &s.abbrev}, {"line", &s.line}, {"str", &s.str},
		{"line_str", &s.lineStr}, {"str_offsets", &s.strOffsets}, {"addr", &s.addr},
		{"ranges", &s.ranges}, {"rnglists", &s.rnglists},
	}
	// Nothing is read of what will turn out to be too big.
	var stated uint64
	for _, part := range parts {
		if section := findSection(file, part.name); section != nil {
			stated += min(section.Size, limit+1)
		}
	}
	if stated > limit {
		return nil, fmt.Errorf("%w: over %d MiB of DWARF", elffile.ErrTooBig, limit>>20)
	}
	for _, part := range parts {
		if section := findSection(file, part.name); section != nil {
			content, err := file.Content(section, limit-s.size)
			if err != nil {
				return nil, err
			}
			*part.content = content
			s.size += uint64(len(content))
		}
	}
	return s, nil
}

// entries hands the sections to debug/dwarf.
func (s *sections) entries() (*dwarf.Data, error) {
	if len(s.abbrev) > maxAbbreviations || len(s.ranges)+len(s.rnglists) > maxRangeLists ||
		hasLongString(s.str) || hasLongString(s.lineStr) {
		return nil, elffile.ErrTooBig
	}
	if err := s.checkUnits(); err != nil {
		return nil, err
	}
	data, err := dwarf.New(s.abbrev, nil, nil, s.info, s.line, nil, s.ranges, s.str)
	if err != nil {
		return nil, err
	}
	return data, errors.Join(
		data.AddSection(".debug_line_str", s.lineStr),
		data.AddSection(".debug_str_offsets", s.strOffsets),
		data.AddSection(".debug_addr", s.addr),
		data.AddSection(".debug_rnglists", s.rnglists),
	)
}

func hasLongString(table []byte) bool {
	for len(table) > maxString {
		end := bytes.LastIndexByte(table[:maxString], 0)
		if end < 0 {
			return true
		}
		table = table[end+1:]
	}
	return false
}

// checkUnits makes sure that the units' tables of abbreviations do not overlap, since each of
// them is parsed and kept.
func (s *sections) checkUnits() error {
	var tables []uint64
	for info := (cursor.Cursor{Data: s.info}); info.More(); {
		header, offsetSize := takeUnit(&info)
		if !header.More() && !header.Failed {
			continue // padding
		}
		if version := header.Unsigned(2); version >= 5 {
			header.Take(2) // its type, and the size of an address
		}
		tables = append(tables, header.Unsigned(offsetSize))
		if header.Failed {
			return errDamaged
		}
		if len(tables) > maxUnits {
			return elffile.ErrTooBig
		}
	}
	slices.Sort(tables)
	end := uint64(len(s.abbrev))
	for _, start := range slices.Backward(slices.Compact(tables)) {
		if start > end || !isAbbreviationTable(cursor.Cursor{Data: s.abbrev[start:end]}) {
			return errDamaged
		}
		end = start
	}
	return nil
}

// takeUnit takes what begins with its own length, which also tells the size of offsets in it.
func takeUnit(c *cursor.Cursor) (content cursor.Cursor, offsetSize uint64) {
	const longFormat = 0xffffffff
	if length := c.Unsigned(4); length != longFormat {
		return c.Part(length), 4
	}
	return c.Part(c.Unsigned(8)), 8
}

func isAbbreviationTable(table cursor.Cursor) bool {
	for table.ULEB() != 0 {
		table.ULEB()  // the tag
		table.Take(1) // whether it has children
		for count := 0; ; count++ {
			attribute := table.ULEB()
			form := table.ULEB()
			if attribute == 0 && form == 0 {
				break
			}
			if count == maxAttributes {
				return false
			}
			if form == formImplicitConst {
				table.SLEB()
			}
		}
	}
	return !table.Failed
}
