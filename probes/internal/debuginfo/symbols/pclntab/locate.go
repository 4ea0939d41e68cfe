package pclntab

import (
	"debug/elf"
	"errors"
	"iter"
	"slices"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// The words of runtime.pcHeader, with which the table begins. Each of the last five is the
// offset of a part of the table.
const (
	headerMagic     = 0 // and the sizes of an instruction and a pointer
	headerCount     = 1
	headerNames     = 4
	headerUnits     = 5
	headerFiles     = 6
	headerValues    = 7
	headerFunctions = 8
	headerWords     = 9
)

// moduleWords is how much is read of runtime.moduledata. Only it says where the code and the inline
// trees begin. Releases move its words and leave the table's magic number as it is, so all but the
// first, which points to the header, are known by what they hold.
const moduleWords = 56

const (
	magic = 0xfffffff1 // since Go 1.20

	// A program may embed other Go programs, whose tables no moduledata points to.
	maxHeaders = 16
)

// layout is where a table and what it refers to are.
type layout struct {
	header []uint64
	module []uint64
	size   uint64 // of the table
}

// locate finds the table that the program's runtime uses.
func locate(file *elffile.File, quantum uint64) (layout, error) {
	firstWord := magic | quantum<<48 | elffile.WordSize<<56
	tried := 0
	for _, span := range file.Places(0, ".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro") {
		for address := range file.Find(span, firstWord) {
			if tried++; tried > maxHeaders {
				break
			}
			header := readWords(file, address, headerWords)
			if header == nil {
				continue
			}
			for module := range modules(file, address) {
				// It has each part of the table as a slice, and the functions are the last part.
				functions := slices.Index(module[:moduleWords-1], address+header[headerFunctions])
				if functions >= 0 && slices.Contains(module, address+header[headerNames]) {
					return layout{header, module, header[headerFunctions] + module[functions+1]}, nil
				}
			}
		}
	}
	return layout{}, errors.New("its header is damaged, or of a Go release that is not known")
}

// modules yields what may be the moduledata of a header: whatever begins with a pointer to it.
func modules(file *elffile.File, header uint64) iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		for _, span := range file.Places(elf.PF_W, ".go.module", ".noptrdata") {
			for address := range file.Find(span, header) {
				if module := readWords(file, address, moduleWords); module != nil && !yield(module) {
					return
				}
			}
		}
		for address, value := range file.Pointers() {
			if value == header {
				if module := readRelocated(file, address); module != nil {
					yield(module)
				}
				return
			}
		}
	}
}

func readRelocated(file *elffile.File, address uint64) []uint64 {
	module := readWords(file, address, moduleWords)
	for place, value := range file.Pointers() {
		if index := (place - address) / elffile.WordSize; index < uint64(len(module)) {
			module[index] = value
		}
	}
	return module
}

func readWords(file *elffile.File, address uint64, count int) []uint64 {
	content := make([]byte, count*elffile.WordSize)
	if file.Read(content, address) != nil {
		return nil
	}
	words := make([]uint64, count)
	for i := range words {
		words[i] = order.Uint64(content[i*elffile.WordSize:])
	}
	return words
}
