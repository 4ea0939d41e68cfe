// Package elffile reads 64-bit little-endian ELF files that may be damaged. No size that a
// file states is believed until it has been checked, and nothing is mapped into memory, so a
// file that shrinks gives an error and no SIGBUS.
package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Limits on the headers, far above what linkers write. debug/elf copies the name of each
// section, so their product bounds what it allocates.
const (
	maxSegments     = 256
	maxSections     = 1024
	maxSectionNames = 32 << 10
)

// ErrTooBig says that a table is over the limit of its reader.
var ErrTooBig = errors.New("it is too big")

var order = binary.LittleEndian

// File is an ELF file. It is safe for concurrent use.
type File struct {
	*elf.File
	Bytes io.ReaderAt
	Size  uint64
	// Damage says why the sections are left out, if they are. The kernel needs only the
	// segments, so such a program still runs.
	Damage error
}

// New reads the headers of a file.
func New(content io.ReaderAt, size uint64) (*File, error) {
	var header elf.Header64
	if err := readStruct(content, 0, &header); err != nil {
		return nil, fmt.Errorf("it has no ELF header: %w", err)
	}
	switch {
	case string(header.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG:
		return nil, errors.New("it is no ELF file")
	case elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64,
		elf.Data(header.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return nil, errors.New("it is not for a 64-bit little-endian machine")
	case header.Phnum > maxSegments, int(header.Phentsize) != binary.Size(elf.Prog64{}):
		return nil, errors.New("its program headers are damaged")
	}

	file := &File{Bytes: content, Size: size}
	err := checkSections(content, header)
	if err == nil {
		file.File, err = parse(content)
	}
	if err != nil {
		file.Damage = fmt.Errorf("its section headers are damaged: %w", err)
		file.Bytes = withoutSections(content, header)
		if file.File, err = parse(file.Bytes); err != nil {
			return nil, err
		}
	}
	return file, nil
}

func parse(content io.ReaderAt) (file *elf.File, err error) {
	defer Recover(&err)
	return elf.NewFile(content)
}

// Recover turns a panic into an error. Defer it around the standard library's debug packages,
// which are not hardened against damaged files.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
}

func checkSections(content io.ReaderAt, header elf.Header64) error {
	if header.Shoff == 0 && header.Shnum == 0 {
		return nil
	}
	var names elf.Section64
	if header.Shnum > maxSections || header.Shstrndx >= header.Shnum ||
		int(header.Shentsize) != binary.Size(names) {
		return errors.New("their number or size is wrong")
	}
	offset := header.Shoff + uint64(header.Shstrndx)*uint64(header.Shentsize)
	if err := readStruct(content, offset, &names); err != nil {
		return err
	}
	if names.Size > maxSectionNames || elf.SectionFlag(names.Flags)&elf.SHF_COMPRESSED != 0 {
		return errors.New("their names are too long")
	}
	return nil
}

func readStruct(content io.ReaderAt, offset uint64, into any) error {
	return binary.Read(io.NewSectionReader(content, int64(offset), int64(binary.Size(into))), order, into)
}

// reheaded is a file whose first bytes are replaced.
type reheaded struct {
	io.ReaderAt
	head []byte
}

func withoutSections(content io.ReaderAt, header elf.Header64) io.ReaderAt {
	header.Shoff = 0
	header.Shnum = 0
	header.Shstrndx = 0
	head, _ := binary.Append(nil, order, header) // it fails only for a type of no fixed size
	return reheaded{content, head}
}

func (r reheaded) ReadAt(into []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(into, offset)
	if offset >= 0 && offset < int64(len(r.head)) {
		copy(into[:n], r.head[offset:])
	}
	return n, err
}

// Content returns a section's bytes, decompressed, unless they are more than the limit.
func (f *File) Content(section *elf.Section, limit uint64) (content []byte, err error) {
	defer Recover(&err)
	if !f.holds(section.Offset, section.FileSize) || section.Type == elf.SHT_NOBITS {
		return nil, fmt.Errorf("section %s lies outside the file", section.Name)
	}
	// Opening a section of the older, .zdebug, kind writes its real size into it.
	private := *section
	reader := private.Open()
	if private.Size > limit {
		return nil, fmt.Errorf("section %s: %w", section.Name, ErrTooBig)
	}
	content = make([]byte, private.Size)
	if _, err := io.ReadFull(reader, content); err != nil {
		return nil, fmt.Errorf("section %s: %w", section.Name, err)
	}
	return content, nil
}

func (f *File) holds(offset, size uint64) bool {
	return offset <= f.Size && size <= f.Size-offset
}

// String returns the string at an offset of a string table, as a part of it. It is empty if
// the offset is wrong, or the string is longer than the limit.
func String(table []byte, offset uint64, limit int) []byte {
	if offset >= uint64(len(table)) {
		return nil
	}
	rest := table[offset:]
	end := bytes.IndexByte(rest[:min(len(rest), limit)], 0)
	return rest[:max(end, 0)]
}

// IsString reports whether a string table has a text, which is not empty, at an offset.
func IsString(table []byte, offset uint64, text string) bool {
	end := offset + uint64(len(text))
	return offset < end && end < uint64(len(table)) && table[end] == 0 && string(table[offset:end]) == text
}
