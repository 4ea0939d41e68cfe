// Package cfi finds the caller of a native function from the call frame information in its
// module's .eh_frame. The format is that of DWARF 5, section 6.4, as the Linux Standard Base
// changes it. Only 64-bit, little-endian modules are read. What is damaged gives no rule.
//
// delve's dwarf/frame (v1.27.2) was measured in its place. It cannot use .eh_frame_hdr, so it
// parses the whole section while the program waits: 77 ms and 17 MB for Node, against 5 ms and
// 2 MB. It loses a register at DW_CFA_restore (at 0.1% to 0.5% of the addresses in libc, libstdc++,
// Python, Node and cargo), and refuses arm64's signed return addresses. Of 1,000 one-byte changes
// to libc's section, 27 made it panic and 140 cost the whole table. A record of 8 kB made it
// allocate 657 MB, and an expression of 6 bytes made its dwarf/op allocate 537 MB.
package cfi

import (
	"cmp"
	"debug/elf"
	"io"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/cursor"
)

const (
	maxSection = 64 << 20
	maxRecord  = 1 << 20
	lengthSize = 4 // of the field with which each record begins
)

// Table is the index of a module's functions. Nothing changes it. It does not hold on to the
// module, whose bytes are given to each method.
type Table struct {
	segments []elf.ProgHeader
	entries  []entry // by start
}

// entry gives the address of a function, and that of its record.
type entry struct{ start, record uint64 }

// Index makes the table of a module. It is empty if the module has no call frame information.
func Index(headers *elf.File, file io.ReaderAt) *Table {
	t := &Table{}
	var header elf.ProgHeader
	for _, segment := range headers.Progs {
		switch segment.Type {
		case elf.PT_LOAD:
			t.segments = append(t.segments, segment.ProgHeader)
		case elf.PT_GNU_EH_FRAME:
			header = segment.ProgHeader
		}
	}
	t.entries = listed(t.read(file, header.Vaddr, header.Filesz))
	if section := headers.Section(".eh_frame"); len(t.entries) == 0 && section != nil {
		t.entries = scanned(t.read(file, section.Addr, section.Size))
	}
	return t
}

// read returns the bytes that are loaded at an address.
func (t *Table) read(file io.ReaderAt, address, size uint64) cursor.Cursor {
	for _, segment := range t.segments {
		offset := address - segment.Vaddr
		if offset >= segment.Filesz || size > min(segment.Filesz-offset, maxSection) {
			continue
		}
		data := make([]byte, size)
		if n, _ := file.ReadAt(data, int64(segment.Off+offset)); n == len(data) {
			return cursor.Cursor{Data: data, Address: address}
		}
	}
	return cursor.Cursor{Failed: true}
}

// listed reads the index that the linker has put in .eh_frame_hdr.
func listed(c cursor.Cursor) []entry {
	const version, entrySize = 1, 8
	header := c.Address
	if c.Byte() != version {
		return nil
	}
	sectionEncoding := encoding(c.Byte())
	countEncoding := encoding(c.Byte())
	entryEncoding := encoding(c.Byte())
	number(&c, sectionEncoding)
	count := number(&c, countEncoding)
	if entryEncoding != fromHeader|formInt32 || count > uint64(len(c.Data))/entrySize {
		return nil
	}
	entries := make([]entry, count)
	for i := range entries {
		entries[i].start = header + number(&c, entryEncoding)
		entries[i].record = header + number(&c, entryEncoding)
	}
	return entries
}

// scanned makes an index by going through .eh_frame. Static programs often come without one.
func scanned(section cursor.Cursor) []entry {
	var entries []entry
	commons := map[uint64]common{}
	for section.More() {
		address := section.Address
		body := section.Part(section.Unsigned(lengthSize))
		if shared, ok := parseCommon(body); ok {
			commons[address] = shared
		} else if shared, ok := commons[commonOf(body)]; ok {
			if f, ok := parseFunction(body, shared); ok && f.size > 0 {
				entries = append(entries, entry{start: f.start, record: address})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	return entries
}

// body returns what follows the length of the record at an address.
func (t *Table) body(file io.ReaderAt, address uint64) cursor.Cursor {
	head := t.read(file, address, lengthSize)
	size := head.Unsigned(lengthSize)
	if size > maxRecord {
		return cursor.Cursor{Failed: true}
	}
	return t.read(file, address+lengthSize, size)
}

func (t *Table) find(file io.ReaderAt, address uint64) (f function, found bool) {
	after := sort.Search(len(t.entries), func(i int) bool { return t.entries[i].start > address })
	if after == 0 {
		return f, false
	}
	body := t.body(file, t.entries[after-1].record)
	shared, ok := parseCommon(t.body(file, commonOf(body)))
	if !ok {
		return f, false
	}
	f, ok = parseFunction(body, shared)
	return f, ok && address-f.start < f.size
}

// Function returns the extent of the function that has an address in it.
func (t *Table) Function(file io.ReaderAt, address uint64) (start, size uint64, found bool) {
	f, found := t.find(file, address)
	return f.start, f.size, found
}

// Rule returns how to find the caller from an address, or nil if that is not known.
func (t *Table) Rule(file io.ReaderAt, address uint64) *Rule {
	f, found := t.find(file, address)
	if !found {
		return nil
	}
	return f.ruleAt(address)
}
