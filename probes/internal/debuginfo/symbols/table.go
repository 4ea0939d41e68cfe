package symbols

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/racewindow/racewindow/probes"
)

// Table is the lines of a module's own code and of its dependencies. Nothing changes it.
type Table struct {
	Root  string // the folder that the module was built in, from which its own files are named
	Lines []Line // by function, and then by line
	Lacks string // says which of its code has no lines, if any

	indexOnce sync.Once
	byAddress []addressIndex
}

// Line is a source line of one function.
type Line struct {
	probes.Location
	Origin probes.Origin
	Anchor probes.Anchor // of its function
	Meets  bool          // see [probes.Step]; only of Go is it known where they do not
	// Addresses has its first instruction in each copy of the function, inlined ones too.
	// No two lines share one, and none is itself a breakpoint instruction.
	Addresses []uint64
}

// addressIndex stands for Lines[line].Addresses[nth].
type addressIndex struct{ line, nth uint32 }

// Function returns the lines of one function, in order.
func (t *Table) Function(name string) []Line {
	start := sort.Search(len(t.Lines), func(i int) bool { return t.Lines[i].Function >= name })
	end := sort.Search(len(t.Lines), func(i int) bool { return t.Lines[i].Function > name })
	if start == end {
		return nil
	}
	return t.Lines[start:end:end]
}

// At returns the index in Lines of the line that has an address among its Addresses.
func (t *Table) At(address uint64) (index int, found bool) {
	t.indexOnce.Do(t.index)
	i, found := slices.BinarySearchFunc(t.byAddress, address, func(entry addressIndex, address uint64) int {
		return cmp.Compare(t.address(entry), address)
	})
	if !found {
		return 0, false
	}
	return int(t.byAddress[i].line), true
}

func (t *Table) address(entry addressIndex) uint64 { return t.Lines[entry.line].Addresses[entry.nth] }

func (t *Table) index() {
	for i, line := range t.Lines {
		for nth := range line.Addresses {
			t.byAddress = append(t.byAddress, addressIndex{uint32(i), uint32(nth)})
		}
	}
	slices.SortFunc(t.byAddress, func(a, b addressIndex) int { return cmp.Compare(t.address(a), t.address(b)) })
}

func (t *Table) weight() int64 {
	const perAddress = unsafe.Sizeof(uint64(0)) + unsafe.Sizeof(addressIndex{})
	return int64(len(t.Lines))*int64(unsafe.Sizeof(Line{})) + int64(len(t.byAddress))*int64(perAddress)
}
