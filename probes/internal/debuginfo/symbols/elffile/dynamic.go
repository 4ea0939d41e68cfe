package elffile

import (
	"debug/elf"
	"iter"
)

const (
	dynamicEntrySize  = 2 * WordSize // a tag and a value
	maxDynamicEntries = 1024
	maxLibraryName    = 256
)

// dynamic yields the values that the dynamic segment has for a tag.
func (f *File) dynamic(tag elf.DynTag) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		segment := f.segment(elf.PT_DYNAMIC)
		if segment == nil {
			return
		}
		entries := make([]byte, min(segment.Filesz, maxDynamicEntries*dynamicEntrySize))
		if f.Read(entries, segment.Vaddr) != nil {
			return
		}
		for ; len(entries) >= dynamicEntrySize; entries = entries[dynamicEntrySize:] {
			found := elf.DynTag(order.Uint64(entries))
			if found == elf.DT_NULL || found == tag && !yield(order.Uint64(entries[WordSize:])) {
				return
			}
		}
	}
}

func (f *File) dynamicValue(tag elf.DynTag) uint64 {
	for value := range f.dynamic(tag) {
		return value
	}
	return 0
}

func (f *File) segment(kind elf.ProgType) *elf.Prog {
	for _, segment := range f.Progs {
		if segment.Type == kind {
			return segment
		}
	}
	return nil
}

func (f *File) dynamicStrings(tag elf.DynTag) []string {
	table := f.dynamicValue(elf.DT_STRTAB)
	var found []string
	for offset := range f.dynamic(tag) {
		_, rest := f.locate(table+offset, 0)
		content := make([]byte, min(rest, maxLibraryName))
		if f.Read(content, table+offset) == nil {
			found = append(found, string(String(content, 0, maxLibraryName)))
		}
	}
	return found
}

// Needed returns the names of the libraries that it needs.
func (f *File) Needed() []string { return f.dynamicStrings(elf.DT_NEEDED) }

// Soname returns the name by which others need it, if it has one.
func (f *File) Soname() string {
	if names := f.dynamicStrings(elf.DT_SONAME); len(names) > 0 {
		return names[0]
	}
	return ""
}

// IsExecutable tells a program from a library.
func (f *File) IsExecutable() bool {
	if f.Type == elf.ET_EXEC || elf.DynFlag1(f.dynamicValue(elf.DT_FLAGS_1))&elf.DF_1_PIE != 0 {
		return true
	}
	// Older linkers set no flag. Some libraries can be run too, but those have a soname.
	return f.segment(elf.PT_INTERP) != nil && f.Soname() == ""
}
