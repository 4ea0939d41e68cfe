package dwarflines

import (
	"cmp"
	"debug/dwarf"
	"sort"
	"strings"

	"github.com/racewindow/racewindow/probes/internal/debuginfo/symbols/mangled"
)

const (
	maxReferences = 8  // from a copy of a function to its definition, and on to its declaration
	maxQualifiers = 32 // classes and namespaces around it
	maxName       = 1 << 10

	attrOldLinkageName dwarf.Attr = 0x2007 // DW_AT_MIPS_linkage_name, before version 4
)

// description is what is known of a function as it was written.
type description struct {
	name string
	path string // of the file in which it is defined
	line int32  // at which it begins
}

// declaration is what an entry says, with those that it refers to.
type declaration struct {
	tag     dwarf.Tag
	name    string
	linkage string
	parent  dwarf.Offset

	line     int64
	file     int64
	fileUnit *Unit // whose table has that file
}

func (d *Data) describe(o *outline, s *scope) (*description, error) {
	if known := o.described[s.entry]; known != nil {
		return known, nil
	}
	found, err := d.declarationAt(s.entry)
	if err != nil {
		return nil, err
	}
	described := &description{}
	if described.path, described.line, err = d.sourceOf(found); err != nil {
		return nil, err
	}
	if described.name, err = d.qualify(found, maxQualifiers); err != nil {
		return nil, err
	}
	// With line tables only, a compiler may leave out the classes and namespaces.
	if found.linkage == "" && found.parent == 0 && s.caller == nil {
		symbol := d.symbolAt(s.spans[0].Start)
		if found.name == "" || strings.HasSuffix(symbol, "::"+described.name) {
			described.name = symbol
		}
	}
	o.described[s.entry] = described
	return described, nil
}

func (d *Data) sourceOf(found declaration) (path string, line int32, err error) {
	if found.fileUnit == nil || found.fileUnit.lineOffset < 0 {
		return "", 0, nil
	}
	lines, err := d.linesOf(found.fileUnit)
	if err != nil {
		return "", 0, err
	}
	at := newPosition(uint64(found.file), found.line)
	return lines.file(at.file).Path, at.line, nil
}

func (d *Data) declarationAt(offset dwarf.Offset) (declaration, error) {
	var found declaration
	reader := d.entries.Reader()
	for range maxReferences {
		reader.Seek(offset)
		entry, err := d.next(reader)
		unit := d.unitAt(offset)
		if entry == nil || unit == nil || err != nil {
			return found, cmp.Or(err, errDamaged)
		}
		found.add(entry, unit)

		reference := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification))
		next, refers := reference.(dwarf.Offset)
		if refers {
			offset = next
			continue
		}
		if found.linkage == "" {
			o, err := d.outlineOf(unit)
			if err != nil {
				return found, err
			}
			found.parent = o.parents[offset]
		}
		return found, nil
	}
	return found, errDamaged
}

// add fills in what the entries before have left open.
func (found *declaration) add(entry *dwarf.Entry, unit *Unit) {
	text := func(attribute dwarf.Attr) string {
		value, _ := entry.Val(attribute).(string)
		return value
	}
	found.tag = entry.Tag
	found.name = cmp.Or(found.name, text(dwarf.AttrName))
	found.linkage = cmp.Or(found.linkage, text(dwarf.AttrLinkageName), text(attrOldLinkageName))
	found.line = cmp.Or(found.line, number(entry, dwarf.AttrDeclLine))
	if file, isGiven := entry.Val(dwarf.AttrDeclFile).(int64); isGiven && found.fileUnit == nil {
		found.file = file
		found.fileUnit = unit
	}
}

func (d *Data) unitAt(offset dwarf.Offset) *Unit {
	after := sort.Search(len(d.units), func(i int) bool { return d.units[i].offset > offset })
	if after == 0 {
		return nil
	}
	return d.units[after-1]
}

// qualify returns a name with those of all that is around it. What is private to one file, such
// as a lambda, mostly has no linkage name to take them from.
func (d *Data) qualify(found declaration, depth int) (string, error) {
	name := withoutArguments(found.name)
	switch {
	case found.linkage != "" && found.tag == dwarf.TagSubprogram:
		return mangled.Readable(found.linkage), d.spend(fieldWork * int64(len(found.linkage)))
	case name == "" && found.tag == dwarf.TagSubprogram:
		return "", nil
	case name == "" && found.tag == dwarf.TagNamespace:
		name = "(anonymous namespace)"
	case name == "":
		name = "{unnamed}"
	}
	if found.parent == 0 || depth == 0 {
		return name, nil
	}
	parent, err := d.declarationAt(found.parent)
	if err != nil {
		return "", err
	}
	if parent.name == "" && parent.tag != dwarf.TagNamespace && name == "operator()" {
		parent.name = "{lambda}"
	}
	outer, err := d.qualify(parent, depth-1)
	return outer + "::" + name, err
}

// withoutArguments takes the arguments off the name of a template's instance.
func withoutArguments(name string) string {
	depth := 0
	for i := len(name) - 1; i > 0 && strings.HasSuffix(name, ">"); i-- {
		switch {
		case name[i] == '>' && name[i-1] != '-':
			depth++
		case name[i] == '<':
			if depth--; depth == 0 && name[:i] != "operator" {
				return clip(strings.TrimSpace(name[:i]))
			}
		}
	}
	return clip(name)
}

// clip returns a copy, which does not keep a long name in memory.
func clip(name string) string { return strings.Clone(name[:min(len(name), maxName)]) }
