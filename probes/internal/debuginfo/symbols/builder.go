package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// Limits on a Table. A Go program of 100 MB has about half as much.
const (
	maxAddresses = 2_000_000
	maxNameBytes = 48 << 20
)

// sourceFile is a file as a Location names it.
type sourceFile struct {
	name   string
	origin probes.Origin
}

// lineStart is where one copy of a line begins.
type lineStart struct {
	address  uint64
	function uint32
	file     uint32
	line     int32
	// isFallback says that it counts only if its function has no other line.
	isFallback bool
	isSolitary bool // it is known that no threads meet there
}

// builder makes a Table from line starts that come in any order.
type builder struct {
	functions numbering[string]
	files     numbering[sourceFile]
	nameBytes int
	starts    []lineStart
}

// numbering gives each value a number, in the order in which they come.
type numbering[T comparable] struct {
	values  []T
	numbers map[T]uint32
}

func (n *numbering[T]) number(value T) uint32 {
	number, known := n.numbers[value]
	if !known {
		if n.numbers == nil {
			n.numbers = map[T]uint32{}
		}
		number = uint32(len(n.values))
		n.numbers[value] = number
		n.values = append(n.values, value)
	}
	return number
}

func (b *builder) function(name string) uint32 {
	if _, known := b.functions.numbers[name]; !known {
		b.nameBytes += len(name)
	}
	return b.functions.number(name)
}

func (b *builder) source(file sourceFile) uint32 {
	if _, known := b.files.numbers[file]; !known {
		b.nameBytes += len(file.name)
	}
	return b.files.number(file)
}

func (b *builder) add(start lineStart) error {
	if len(b.starts) >= maxAddresses || b.nameBytes > maxNameBytes {
		return fmt.Errorf("%w: over %d addresses, or %d MiB of names",
			elffile.ErrTooBig, maxAddresses, maxNameBytes>>20)
	}
	if len(b.starts) == cap(b.starts) {
		// Growing by a quarter, as append does, would leave four times as much garbage.
		b.starts = slices.Grow(b.starts, len(b.starts))
	}
	b.starts = append(b.starts, start)
	return nil
}

func (b *builder) build(file *elffile.File, root string) (*Table, error) {
	b.dropFallbacks()
	if err := b.dropUnusable(file); err != nil {
		return nil, err
	}
	table := &Table{Root: root}
	table.indexOnce.Do(func() { b.fill(table) })
	for rest := table.Lines; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].Function == rest[0].Function {
			count++
		}
		anchor(rest[:count])
		rest = rest[count:]
	}
	return table, nil
}

func (b *builder) dropFallbacks() {
	hasOther := make([]bool, len(b.functions.values))
	for _, start := range b.starts {
		if !start.isFallback {
			hasOther[start.function] = true
		}
	}
	b.starts = slices.DeleteFunc(b.starts, func(s lineStart) bool { return s.isFallback && hasOther[s.function] })
}

// dropUnusable leaves the starts in the order of their addresses, and one at each. None is at a
// breakpoint instruction, which a tracer could not tell from its own, or at an address that two
// lines claim, as they do where a linker has folded identical functions.
func (b *builder) dropUnusable(file *elffile.File) error {
	slices.SortFunc(b.starts, func(x, y lineStart) int { return cmp.Compare(x.address, y.address) })
	b.starts = slices.Compact(b.starts)

	code := file.Window()
	usable := b.starts[:0]
	var previous uint64
	for i, start := range b.starts {
		isShared := start.address == previous || i+1 < len(b.starts) && start.address == b.starts[i+1].address
		previous = start.address
		isTrap, err := isBreakpoint(code, file.Machine, start.address)
		if err != nil {
			return err
		}
		if !isTrap && !isShared {
			usable = append(usable, start)
		}
	}
	b.starts = usable
	return nil
}

func isBreakpoint(code *elffile.Window, machine elf.Machine, address uint64) (bool, error) {
	const (
		int3    = 0xcc
		brk     = 0xd4200000
		brkMask = 0xffe0001f // all but its operand
	)
	if machine == elf.EM_AARCH64 {
		instruction, err := code.At(address, 4)
		return err == nil && binary.LittleEndian.Uint32(instruction)&brkMask == brk, err
	}
	instruction, err := code.At(address, 1)
	return err == nil && instruction[0] == int3, err
}

// fill makes the table's lines and its index by address.
func (b *builder) fill(table *Table) {
	sorted := b.sortByLine()
	isFirst := func(i int) bool {
		return i == 0 || b.compareLines(b.starts[sorted[i-1]], b.starts[sorted[i]]) != 0
	}
	count := 0
	for i := range sorted {
		if isFirst(i) {
			count++
		}
	}
	table.Lines = make([]Line, 0, count)
	table.byAddress = make([]addressIndex, len(sorted))
	addresses := make([]uint64, len(sorted)) // all lines share it
	first := 0
	for i, index := range sorted {
		start := b.starts[index]
		if isFirst(i) {
			first = i
			file := b.files.values[start.file]
			function := b.functions.values[start.function]
			table.Lines = append(table.Lines, Line{
				Location: probes.Location{File: file.name, Line: int(start.line), Function: function},
				Origin:   file.origin,
			})
		}
		last := len(table.Lines) - 1
		table.Lines[last].Meets = table.Lines[last].Meets || !start.isSolitary
		addresses[i] = start.address
		table.Lines[last].Addresses = addresses[first : i+1 : i+1]
		table.byAddress[index] = addressIndex{uint32(last), uint32(i - first)}
	}
}

// sortByLine returns the indexes of the starts, by function, line and address. It deals them
// out to their functions first, so that names are compared as little as can be.
func (b *builder) sortByLine() []uint32 {
	groups := make([][]uint32, len(b.functions.values))
	counts := make([]int, len(groups))
	for _, start := range b.starts {
		counts[start.function]++
	}
	sorted := make([]uint32, len(b.starts))
	rest := sorted
	for _, name := range slices.Sorted(slices.Values(b.functions.values)) {
		function := b.functions.numbers[name]
		groups[function] = rest[:0]
		rest = rest[counts[function]:]
	}
	for i, start := range b.starts {
		groups[start.function] = append(groups[start.function], uint32(i))
	}
	for _, group := range groups {
		slices.SortFunc(group, func(x, y uint32) int {
			return cmp.Or(b.compareLines(b.starts[x], b.starts[y]), cmp.Compare(x, y))
		})
	}
	return sorted
}

func (b *builder) compareLines(x, y lineStart) int {
	order := cmp.Or(cmp.Compare(x.function, y.function), cmp.Compare(x.line, y.line))
	if order != 0 || x.file == y.file {
		return order
	}
	return cmp.Compare(b.files.values[x.file].name, b.files.values[y.file].name)
}

// anchor gives the lines of one function their anchor.
func anchor(lines []Line) {
	found := probes.Anchor{First: lines[0].Line}
	var distance [4]byte
	for _, line := range lines[1:] {
		binary.LittleEndian.PutUint32(distance[:], uint32(line.Line-found.First))
		found.Shape = crc32.Update(found.Shape, crc32.IEEETable, distance[:])
	}
	for i := range lines {
		lines[i].Anchor = found
	}
}
