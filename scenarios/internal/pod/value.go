package pod

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/words"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
	"github.com/racewindow/racewindow/scenarios/topology"
)

// file is a manifest while it is read. It keeps the first error, after which every value still
// answers, so that the code that reads a pod need not check each value.
type file struct {
	name string
	err  error

	gaps  []*gap
	gapOf map[[2]string]*gap // by path and fact

	// asked holds the keys that were looked for in each mapping. What is there and was not
	// asked for is what a trial does not honour.
	asked map[*yaml.Node][]string
	// whole holds the values that are accounted for, with all that is in them.
	whole map[*yaml.Node]bool

	spent int // the bytes that aliases, $(VAR) and references make of it
}

func newFile(parsed *yamlfile.File) *file {
	return &file{
		name:  parsed.Name,
		spent: parsed.Expanded,
		gapOf: map[[2]string]*gap{},
		asked: map[*yaml.Node][]string{},
		whole: map[*yaml.Node]bool{},
	}
}

func (f *file) place(line int) topology.Place { return topology.Place{File: f.name, Line: line} }

func (f *file) errorAt(line int, message string) error {
	return fmt.Errorf("%s: %s", f.place(line), words.OneLine(message))
}

func (f *file) refuse(line int, message string) {
	if f.err == nil {
		f.err = f.errorAt(line, message)
	}
}

// spend counts bytes that are made of the file.
func (f *file) spend(line, bytes int) {
	f.spent += bytes
	if f.spent > yamlfile.MaxExpanded {
		f.refuse(line, fmt.Sprintf("with its aliases and references filled in, a manifest may "+
			"come to at most %d MiB; %s", yamlfile.MaxExpanded>>20, yamlfile.Manifest.Shorten))
	}
}

// value is a part of a file, which may be absent. One that is absent or null reads as empty.
type value struct {
	file  *file
	node  *yaml.Node // nil if absent
	line  int        // of its key; if absent, of what would hold it
	owner string     // the container, volume or object that it belongs to
	path  string     // the keys from its owner to it, such as lifecycle.preStop
}

// of makes v the top of what belongs to owner.
func (v value) of(owner string) value {
	v.owner = owner
	v.path = ""
	return v
}

// String names v in a message. It never shows what v holds.
func (v value) String() string {
	if v.path == "" || v.owner == "" {
		return v.path + v.owner
	}
	return v.path + " of " + v.owner
}

func (v value) refuse(format string, args ...any) {
	v.file.refuse(v.line, fmt.Sprintf(format, args...))
}

func (v value) given() bool { return yamlfile.Given(v.node) }

func (v value) is(kind yaml.Kind) bool { return yamlfile.Is(v.node, kind) }

// expect reports whether v is given and of a kind, and refuses it if it is of another.
func (v value) expect(kind yaml.Kind, wanted string) bool {
	if v.given() && !v.is(kind) {
		v.wrongType(wanted)
	}
	return v.is(kind)
}

func (v value) wrongType(wanted string) {
	if v.is(yaml.ScalarNode) && strings.Contains(v.node.Value, "{{") {
		v.refuse(yamlfile.Unrendered)
	}
	v.refuse("%s has the wrong type; write it as %s", v, wanted)
}

func (v value) child(key string, line int, node *yaml.Node) value {
	v.path = strings.TrimPrefix(v.path+"."+words.Clip(key, 80), ".")
	v.line = line
	v.node = node
	return v
}

// field is a key of a mapping with its value.
type field struct {
	key string
	value
}

// fields lists what v holds if it is a mapping, and takes no note of it.
func (v value) fields() []field {
	if !v.is(yaml.MappingNode) {
		return nil
	}
	var all []field
	for _, e := range yamlfile.Entries(v.node) {
		all = append(all, field{e.Key, v.child(e.Key, e.Line, e.Value)})
	}
	return all
}

// peek follows keys from v. It neither refuses nor takes note of anything, and so suits objects
// that are none of our business.
func (v value) peek(keys ...string) value {
	for _, key := range keys {
		if i := yamlfile.Index(v.node, key); i > 0 && v.is(yaml.MappingNode) {
			v = v.child(key, v.node.Content[i-1].Line, v.node.Content[i])
		} else {
			v = v.child(key, v.line, nil)
		}
	}
	return v
}

// raw is a scalar as it was written, whatever its type, and empty for anything else.
func (v value) raw() string {
	if !v.is(yaml.ScalarNode) {
		return ""
	}
	return v.node.Value
}

const aMapping = "a mapping, with a `key: value` on each line"

// get returns the value of a key, which from now on counts as honoured.
func (v value) get(key string) value {
	found := v.peek(key)
	if !v.expect(yaml.MappingNode, aMapping) || slices.Contains(v.file.asked[v.node], key) {
		return found
	}
	v.file.asked[v.node] = append(v.file.asked[v.node], key)
	for _, e := range yamlfile.Entries(v.node) {
		if e.Key == key && e.Value != found.node {
			found.refuse("%s was already given on line %d; keep one of the two", found, e.Line)
		}
	}
	return found
}

// entries lists a mapping whose keys are the user's own.
func (v value) entries() []field {
	v.expect(yaml.MappingNode, aMapping)
	return v.fields()
}

// settle has all that is in v count as accounted for.
func (v value) settle() { v.file.whole[v.node] = true }

func (v value) items() []value {
	if !v.expect(yaml.SequenceNode, "a list, with `- ` before each item") {
		return nil
	}
	all := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		all[i] = v
		all[i].node = node
		all[i].line = node.Line
	}
	return all
}

// content is a string that may hold anything. As for the API server, a number is no string.
func (v value) content() string {
	const wanted = `a string, in "quotes"`
	if v.expect(yaml.ScalarNode, wanted) && slices.Contains(notStrings, v.node.Tag) {
		v.wrongType(wanted)
	}
	return v.raw()
}

var notStrings = []string{"!!int", "!!float", "!!bool"}

// text is a string of the pod's own.
func (v value) text() string {
	text := v.content()
	if yamlfile.HelmAction.MatchString(text) {
		v.refuse(yamlfile.Unrendered)
	}
	if strings.ContainsRune(text, 0) {
		v.refuse("%s holds a NUL byte, which no program can be given; remove it", v)
	}
	return text
}

// name is a string that must be there, and in which {{ can only be a template.
func (v value) name() string {
	text := v.text()
	if strings.Contains(text, "{{") {
		v.refuse(yamlfile.Unrendered)
	}
	if text == "" {
		v.refuse("%s is missing; add it", v)
	}
	return text
}

// choice is one of some words, or empty.
func (v value) choice(choices ...string) string {
	text := v.text()
	if text != "" && !slices.Contains(choices, text) {
		v.refuse("%s cannot be %q; the choices are %s", v, words.Clip(text, 40),
			strings.Join(choices, ", "))
	}
	return text
}

// flag also takes yes and no, as kubectl does.
func (v value) flag() bool {
	const wanted = "true or false, without quotes"
	var flag bool
	if v.expect(yaml.ScalarNode, wanted) && v.node.Decode(&flag) != nil {
		v.wrongType(wanted)
	}
	return flag
}

// number is a whole number within bounds, or 0 if it is not given.
func (v value) number(least, most int) int {
	const wanted = "a whole number, without quotes"
	if !v.expect(yaml.ScalarNode, wanted) {
		return 0
	}
	var number float64 // JSON has no other kind, and Helm prints large ones as 1e+06
	if v.node.Decode(&number) != nil {
		v.wrongType(wanted)
		return 0
	}
	inRange := number >= float64(least) && number <= float64(most)
	if !inRange || number != float64(int(number)) {
		v.refuse("%s is out of range; give a whole number from %d to %d", v, least, most)
		return 0
	}
	return int(number)
}
