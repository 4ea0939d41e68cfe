package elffile

import (
	"cmp"
	"debug/elf"
	"iter"
	"slices"
	"sort"
	"sync"
)

const (
	maxSymbolTable = 32 << 20
	maxSymbolNames = 48 << 20
	maxSymbolName  = 4 << 10
)

// Symbols is the functions and variables that one symbol table defines. It keeps the table
// as it is in the file: debug/elf would make several times as much of it.
type Symbols struct {
	entries []byte
	names   []byte
	// functions has the indexes of those with a size, by address.
	functions func() []uint32
}

// symbol is an Elf64_Sym.
type symbol []byte

func (s symbol) nameOffset() uint64        { return uint64(order.Uint32(s)) }
func (s symbol) kind() elf.SymType         { return elf.ST_TYPE(s[4]) }
func (s symbol) isLocal() bool             { return elf.ST_BIND(s[4]) == elf.STB_LOCAL }
func (s symbol) section() elf.SectionIndex { return elf.SectionIndex(order.Uint16(s[6:])) }
func (s symbol) address() uint64           { return order.Uint64(s[8:]) }
func (s symbol) size() uint64              { return order.Uint64(s[16:]) }

// hasAddress is false for what is imported, and for the names of files and thread-locals.
func (s symbol) hasAddress() bool {
	return s.section() != elf.SHN_UNDEF && s.kind() != elf.STT_FILE && s.kind() != elf.STT_TLS
}

// Symbols reads the table of a kind: SHT_SYMTAB or SHT_DYNSYM. One that is missing, damaged
// or too big is empty.
func (f *File) Symbols(kind elf.SectionType) *Symbols {
	symbols := &Symbols{}
	symbols.functions = sync.OnceValue(symbols.sortFunctions)
	section := f.SectionByType(kind)
	if section == nil || int(section.Link) >= len(f.Sections) {
		return symbols
	}
	names, err := f.Content(f.Sections[section.Link], maxSymbolNames)
	if err != nil {
		return symbols
	}
	if entries, err := f.Content(section, maxSymbolTable); err == nil {
		symbols.entries = entries
		symbols.names = names
	}
	return symbols
}

// Weight returns about how many bytes it takes.
func (s *Symbols) Weight() int { return len(s.entries) + len(s.names) }

func (s *Symbols) count() uint32 { return uint32(len(s.entries) / elf.Sym64Size) }

func (s *Symbols) at(index uint32) symbol { return s.entries[index*elf.Sym64Size:] }

func (s *Symbols) name(entry symbol) []byte {
	return String(s.names, entry.nameOffset(), maxSymbolName)
}

// Address returns the address of a symbol. A global one goes before a local one.
func (s *Symbols) Address(name string) (address uint64, found bool) {
	for index := range s.count() {
		entry := s.at(index)
		if entry.hasAddress() && s.isNamed(entry, name) {
			if !entry.isLocal() {
				return entry.address(), true
			}
			address = entry.address()
			found = true
		}
	}
	return address, found
}

// Function returns the name and the start of the function that covers an address. The nearest
// symbol will not do: in a stripped file it is mostly that of another function.
func (s *Symbols) Function(address uint64) (name string, start uint64) {
	functions := s.functions()
	after := sort.Search(len(functions), func(i int) bool { return s.at(functions[i]).address() > address })
	if after == 0 {
		return "", 0
	}
	start = s.at(functions[after-1]).address()
	var best []byte
	for _, index := range slices.Backward(functions[:after]) {
		entry := s.at(index)
		if entry.address() != start {
			break
		}
		if alias := s.name(entry); address-start < entry.size() && isPlainer(alias, best) {
			best = alias
		}
	}
	return string(best), start
}

// Functions gives the name and the address of each function, in the order of the code.
func (s *Symbols) Functions() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for _, index := range s.functions() {
			if entry := s.at(index); !yield(string(s.name(entry)), entry.address()) {
				return
			}
		}
	}
}

// isPlainer chooses among the names of one function: "write" before "__libc_write".
func isPlainer(name, other []byte) bool {
	switch {
	case len(name) == 0 || len(other) == 0:
		return len(name) > 0
	case (name[0] == '_') != (other[0] == '_'):
		return other[0] == '_'
	default:
		return len(name) < len(other)
	}
}

func (s *Symbols) sortFunctions() []uint32 {
	var functions []uint32
	for index := range s.count() {
		if entry := s.at(index); entry.kind() == elf.STT_FUNC && entry.hasAddress() && entry.size() > 0 {
			functions = append(functions, index)
		}
	}
	slices.SortFunc(functions, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(s.at(a).address(), s.at(b).address()), cmp.Compare(a, b))
	})
	return functions
}

// Imports reports whether a symbol is left for another module to define.
func (s *Symbols) Imports(name string) bool {
	for index := range s.count() {
		if entry := s.at(index); entry.section() == elf.SHN_UNDEF && s.isNamed(entry, name) {
			return true
		}
	}
	return false
}

func (s *Symbols) isNamed(entry symbol, name string) bool {
	return IsString(s.names, entry.nameOffset(), name)
}
