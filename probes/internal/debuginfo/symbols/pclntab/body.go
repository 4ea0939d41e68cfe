package pclntab

import (
	"fmt"
	"slices"
	"sort"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

// The offsets in an entry of an inline tree, runtime.inlinedCall.
const (
	callID        = 0
	callName      = 4
	callSite      = 8
	callStartLine = 12
	callSize      = 16
)

// These bound what is decoded at once.
const (
	maxFunction = 16 << 20 // bytes of code
	maxCalls    = 1 << 18  // that were inlined into it
	maxValues   = 1 << 20  // bytes in one of its tables of values
)

// Position is a line in one of the scopes of a Body.
type Position struct {
	Scope int32
	File  FileID
	Line  int32
}

// Scope is a function, or one inlined call within it.
type Scope struct {
	Name      NameID
	StartLine int32 // of its declaration
	IsWrapper bool  // the compiler wrote it
	// Caller is where it was called, in an earlier scope. Its line is 0 if that is not known.
	Caller Position
}

// Stretch is some instructions that have the same position.
type Stretch struct {
	elffile.Span
	Position
}

// Body says where each instruction of a function comes from.
type Body struct {
	Scopes    []Scope   // the function itself comes first
	Stretches []Stretch // by address
}

// At returns the position of an address.
func (b *Body) At(address uint64) (Position, bool) {
	index := sort.Search(len(b.Stretches), func(i int) bool { return b.Stretches[i].End > address })
	if index == len(b.Stretches) || address < b.Stretches[index].Start {
		return Position{}, false
	}
	return b.Stretches[index].Position, true
}

// Decoder decodes one function after another in the same memory. It is for one goroutine.
type Decoder struct {
	trees                *elffile.Window
	files, lines, scopes []run
	body                 Body
}

// Decoder returns a decoder for its functions.
func (t *Table) Decoder() *Decoder { return &Decoder{trees: t.file.Window()} }

// Decode returns a function's body, which is good until the next call. That of a function
// which is not Go's has no stretches.
func (d *Decoder) Decode(function Function) (*Body, error) {
	if function.End-function.Entry > maxFunction {
		return nil, fmt.Errorf("the function at %#x: %w", function.Entry, elffile.ErrTooBig)
	}
	d.files = slices.AppendSeq(d.files[:0], function.runs(function.field(recordFiles)))
	d.lines = slices.AppendSeq(d.lines[:0], function.runs(function.field(recordLines)))
	d.scopes = slices.AppendSeq(d.scopes[:0], function.runs(function.inlineIndexes()))
	if function.inlineIndexes() == 0 && len(d.lines) > 0 {
		d.scopes = append(d.scopes, run{end: end(d.lines), value: -1})
	}
	err := d.merge(function)
	if err == nil {
		err = d.readScopes(function)
	}
	if err != nil {
		return nil, fmt.Errorf("the function at %#x: %w", function.Entry, err)
	}
	return &d.body, nil
}

func end(runs []run) uint32 {
	if len(runs) == 0 {
		return 0
	}
	return runs[len(runs)-1].end
}

// merge cuts the function wherever its file, line or scope changes.
func (d *Decoder) merge(function Function) error {
	if end(d.files) != end(d.lines) || end(d.scopes) != end(d.lines) {
		return errDamaged
	}
	d.body.Stretches = d.body.Stretches[:0]
	files, lines, scopes := d.files, d.lines, d.scopes
	for start := uint32(0); len(lines) > 0; {
		stop := min(files[0].end, lines[0].end, scopes[0].end)
		if file, known := function.file(files[0].value); known {
			d.body.Stretches = append(d.body.Stretches, Stretch{
				Span:     elffile.Span{Start: function.Entry + uint64(start), End: function.Entry + uint64(stop)},
				Position: Position{Scope: scopes[0].value + 1, File: file, Line: lines[0].value},
			})
		}
		files = after(files, stop)
		lines = after(lines, stop)
		scopes = after(scopes, stop)
		start = stop
	}
	return nil
}

func after(runs []run, offset uint32) []run {
	if runs[0].end == offset {
		return runs[1:]
	}
	return runs
}

func (d *Decoder) readScopes(function Function) error {
	d.body.Scopes = append(d.body.Scopes[:0], Scope{
		Name:      function.Name(),
		StartLine: int32(function.field(recordStartLine)),
		IsWrapper: function.isWrapper(),
	})
	// The tree does not give its size. Each call in it has an instruction of its own.
	var calls int32
	for _, stretch := range d.body.Stretches {
		if stretch.Scope < 0 || uint64(stretch.Scope) > min(function.End-function.Entry, maxCalls) {
			return errDamaged
		}
		calls = max(calls, stretch.Scope)
	}
	if calls == 0 {
		return nil
	}
	address, found := function.inlineTree()
	if !found {
		return errDamaged
	}
	tree, err := d.trees.At(address, int(calls)*callSize)
	if err != nil {
		return err
	}
	for call := range slices.Chunk(tree, callSize) {
		caller, found := d.body.At(function.Entry + uint64(order.Uint32(call[callSite:])))
		if !found || int(caller.Scope) >= len(d.body.Scopes) {
			// The compiler marks no call site in what it has made of a variable's initial value.
			caller = Position{}
		}
		d.body.Scopes = append(d.body.Scopes, Scope{
			Name:      NameID(order.Uint32(call[callName:])),
			StartLine: int32(order.Uint32(call[callStartLine:])),
			IsWrapper: call[callID] == function.table.wrapper,
			Caller:    caller,
		})
	}
	return nil
}
