package dwarflines

import (
	"debug/dwarf"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/elffile"
)

const (
	maxNesting = 512
	maxItems   = 1 << 20 // scopes, spans and names in one unit
)

// outline is the functions of one unit, and what they are declared in.
type outline struct {
	functions []*scope // as they were compiled
	parts     []part   // of them, by address
	// parents has, for each function, class and namespace, the one that encloses it, if any does.
	parents map[dwarf.Offset]dwarf.Offset
	// defined has the entries of the functions that were compiled or inlined, even to no code.
	defined map[dwarf.Offset]bool
	// described has the functions that have been looked up, by the entry that a scope refers to.
	described map[dwarf.Offset]*description
	// declared has the lines at which functions begin, by file. It is made when it is needed.
	declared map[string][]int32
}

// scope is a function's code, or that of one inlined call.
type scope struct {
	entry  dwarf.Offset   // that describes the function
	spans  []elffile.Span // a function is entered at the start of the first
	caller *scope
	site   position // of the call
	calls  []part   // that were inlined into it, by address
}

// part is one of the spans of a scope.
type part struct {
	elffile.Span
	scope *scope
}

func partSpan(p part) elffile.Span { return p.Span }

// innermost returns the scope of the instruction at an address, if there is one.
func (o *outline) innermost(address uint64) *scope {
	var inner *scope
	for parts := o.parts; ; parts = inner.calls {
		found, isFound := find(parts, address, partSpan)
		if !isFound {
			return inner
		}
		inner = found.scope
	}
}

// level is what the children of an entry are in.
type level struct {
	parent dwarf.Offset
	scope  *scope
}

func (d *Data) outlineOf(unit *Unit) (*outline, error) {
	if unit.outline != nil {
		return unit.outline, nil
	}
	o := &outline{
		parents:   map[dwarf.Offset]dwarf.Offset{},
		defined:   map[dwarf.Offset]bool{},
		described: map[dwarf.Offset]*description{},
	}
	reader := d.entries.Reader()
	reader.Seek(unit.offset)
	var scopes []*scope
	items := 0
	for levels := []level{{}}; ; {
		entry, err := d.next(reader)
		if err != nil {
			return nil, err
		}
		if entry == nil || len(levels) > maxNesting {
			return nil, errDamaged
		}
		outer := levels[len(levels)-1]
		inner, err := d.enter(unit, o, entry, outer)
		if err != nil {
			return nil, err
		}
		if inner.scope != nil && inner.scope != outer.scope {
			scopes = append(scopes, inner.scope)
			items += 1 + len(inner.scope.spans)
		}
		if items+len(o.parents)+len(o.defined) > maxItems {
			return nil, elffile.ErrTooBig
		}
		if entry.Tag == 0 {
			levels = levels[:len(levels)-1]
		} else if entry.Children {
			levels = append(levels, inner)
		}
		if len(levels) <= 1 {
			break
		}
	}
	o.parts = disjoint(o.parts, partSpan)
	for _, scope := range scopes {
		scope.calls = disjoint(scope.calls, partSpan)
	}
	d.keptItems += items + len(o.parents) + len(o.defined)
	unit.outline = o
	return o, nil
}

// enter adds an entry to an outline, and returns what its children are in.
func (d *Data) enter(unit *Unit, o *outline, entry *dwarf.Entry, outer level) (level, error) {
	inner := outer
	switch entry.Tag {
	case dwarf.TagSubprogram, dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType,
		dwarf.TagUnionType, dwarf.TagEnumerationType:
		if outer.parent != 0 {
			o.parents[entry.Offset] = outer.parent
		}
		inner = level{parent: entry.Offset}
	}
	isFunction := entry.Tag == dwarf.TagSubprogram
	// What was inlined into a discarded function is gone too, whatever its addresses say.
	isCall := entry.Tag == dwarf.TagInlinedSubroutine && outer.scope != nil
	if !isFunction && !isCall {
		return inner, nil
	}
	described := entry.Offset
	if origin, found := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); found {
		described = origin
	}
	if entry.Val(dwarf.AttrDeclaration) == nil {
		o.defined[described] = true
	}
	spans, err := d.spansOf(unit, entry)
	if len(spans) == 0 || err != nil {
		inner.scope = nil
		return inner, err
	}

	inner.scope = &scope{entry: described, spans: spans}
	parts := &o.parts
	if isCall {
		inner.scope.caller = outer.scope
		file := number(entry, dwarf.AttrCallFile)
		inner.scope.site = newPosition(uint64(file), number(entry, dwarf.AttrCallLine))
		parts = &outer.scope.calls
	} else {
		o.functions = append(o.functions, inner.scope)
	}
	for _, span := range spans {
		*parts = append(*parts, part{span, inner.scope})
	}
	return inner, nil
}
