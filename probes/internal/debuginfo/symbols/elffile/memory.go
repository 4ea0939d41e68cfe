package elffile

import (
	"debug/elf"
	"fmt"
	"iter"
	"slices"
)

const (
	// WordSize is the size of a pointer.
	WordSize = 8

	maxPlaces      = 8
	windowSize     = 32 << 10
	smallestPage   = 4 << 10
	relocationSize = 3 * WordSize // of an Elf64_Rela: place, type and addend
)

// Span is the addresses from Start up to End.
type Span struct{ Start, End uint64 }

// Contains reports whether an address lies in it.
func (s Span) Contains(address uint64) bool { return s.Start <= address && address < s.End }

// SpanOf returns the addresses of a section.
func SpanOf(section *elf.Section) Span { return Span{section.Addr, section.Addr + section.Size} }

// Places returns where to look for something: the first of some sections that the file has, or
// else its segments that have all these flags.
func (f *File) Places(flags elf.ProgFlag, sections ...string) []Span {
	for _, name := range sections {
		if section := f.Section(name); section != nil {
			return []Span{SpanOf(section)}
		}
	}
	var spans []Span
	for _, segment := range f.Progs {
		if f.isLoaded(segment) && segment.Flags&flags == flags && len(spans) < maxPlaces {
			spans = append(spans, Span{segment.Vaddr, segment.Vaddr + segment.Filesz})
		}
	}
	return spans
}

func (f *File) isLoaded(segment *elf.Prog) bool {
	return segment.Type == elf.PT_LOAD && f.holds(segment.Off, segment.Filesz)
}

// locate returns where an address is in the file, and how many bytes of its segment follow.
func (f *File) locate(address uint64, flags elf.ProgFlag) (offset, rest uint64) {
	for _, segment := range f.Progs {
		within := address - segment.Vaddr
		if within < segment.Filesz && f.isLoaded(segment) && segment.Flags&flags == flags {
			return segment.Off + within, segment.Filesz - within
		}
	}
	return 0, 0
}

// Has reports whether all of a span lies in one segment that has these flags.
func (f *File) Has(span Span, flags elf.ProgFlag) bool {
	_, rest := f.locate(span.Start, flags)
	return span.Start < span.End && span.End-span.Start <= rest
}

// Read fills a buffer with what is loaded at an address, before any relocation.
func (f *File) Read(into []byte, address uint64) error {
	offset, rest := f.locate(address, 0)
	if uint64(len(into)) > rest {
		return fmt.Errorf("address %#x lies outside the file", address)
	}
	_, err := f.Bytes.ReadAt(into, int64(offset))
	return err
}

// Window reads many small pieces that lie close together with few system calls.
// It is for one goroutine.
type Window struct {
	file    *File
	start   uint64
	content []byte
}

// Window returns a window on what is loaded.
func (f *File) Window() *Window { return &Window{file: f} }

// At returns the bytes at an address, which are good until the next call.
func (w *Window) At(address uint64, size int) ([]byte, error) {
	within := address - w.start
	if within > uint64(len(w.content)) || size > len(w.content)-int(within) {
		_, rest := w.file.locate(address, 0)
		if uint64(size) > rest {
			return nil, fmt.Errorf("address %#x lies outside the file", address)
		}
		length := max(size, int(min(rest, windowSize)))
		w.content = slices.Grow(w.content[:0], length)[:length]
		if err := w.file.Read(w.content, address); err != nil {
			w.content = w.content[:0]
			return nil, err
		}
		w.start = address
		within = 0
	}
	return w.content[within:][:size], nil
}

// Find yields each aligned address in a span at which a word is stored.
func (f *File) Find(span Span, word uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		window := f.Window()
		for address := (span.Start + WordSize - 1) &^ (WordSize - 1); address < span.End; address += WordSize {
			content, err := window.At(address, WordSize)
			if err != nil || order.Uint64(content) == word && !yield(address) {
				return
			}
		}
	}
}

// Pointers yields the place and the value of each pointer that the loader will fill in.
// Some linkers leave zeroes in those places.
func (f *File) Pointers() iter.Seq2[uint64, uint64] {
	relative := uint32(elf.R_X86_64_RELATIVE)
	if f.Machine == elf.EM_AARCH64 {
		relative = uint32(elf.R_AARCH64_RELATIVE)
	}
	return func(yield func(place, value uint64) bool) {
		start := f.dynamicValue(elf.DT_RELA)
		end := start + f.dynamicValue(elf.DT_RELASZ)
		window := f.Window()
		for address := start; address < end; address += relocationSize {
			entry, err := window.At(address, relocationSize)
			if err != nil {
				return
			}
			isRelative := elf.R_TYPE64(order.Uint64(entry[WordSize:])) == relative
			if isRelative && !yield(order.Uint64(entry), order.Uint64(entry[2*WordSize:])) {
				return
			}
		}
	}
}

// Bias returns what is added to the file's addresses, given one executable mapping of it.
func (f *File) Bias(start, fileOffset uint64) (bias uint64, ok bool) {
	// A mapping begins at a page, which may lie before its segment. Pages differ in size, but
	// none is larger than the segment's alignment.
	for _, segment := range f.Progs {
		if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_X == 0 {
			continue
		}
		first := segment.Off - segment.Off%max(segment.Align, smallestPage)
		if first <= fileOffset && fileOffset < segment.Off+segment.Filesz {
			return start - fileOffset + segment.Off - segment.Vaddr, true
		}
	}
	return 0, false
}
