// Package document reads a scenario's YAML into Go structs, and shows of every mistake the line
// that it is on.
package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/probes/wire/secrets"
	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// Document is the one document of a scenario's file, with any overrides.
type Document struct {
	*yamlfile.File
	root *yaml.Node
}

// Parse reads YAML or JSON.
func Parse(name string, data []byte) (*Document, error) {
	file, err := yamlfile.Scenario.Parse(name, data)
	d := &Document{File: file, root: &yaml.Node{Kind: yaml.MappingNode}}
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		return nil, d.withExcerpt(fault)
	}
	tops := slices.DeleteFunc(file.Documents, func(top *yaml.Node) bool { return !yamlfile.Given(top) })
	if len(tops) > 1 {
		return nil, d.errorAt(tops[1], "a second document begins here; a file holds one scenario")
	}
	if len(tops) == 1 {
		d.root = tops[0]
	}
	return d, err
}

// Set applies an override of the form key.path=value, whose value is YAML or else plain text.
func (d *Document) Set(override string) error {
	path, text, ok := strings.Cut(override, "=")
	if !ok || path == "" {
		return fmt.Errorf("--set %s: write key.path=value", override)
	}
	value := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if parsed, err := Parse("", []byte("value: "+text)); err == nil && len(parsed.root.Content) == 2 {
		if n := parsed.root.Content[1]; n.Kind != yaml.ScalarNode || n.Style != 0 || !yamlfile.Given(n) {
			value = n
		}
	}
	forget(value)
	slot := &d.root
	for key := range strings.SplitSeq(path, ".") {
		i := yamlfile.Index(*slot, key)
		if i < 0 {
			if list := *slot; list.Kind == yaml.SequenceNode && len(list.Content) > 0 && list.Content[0].Kind == yaml.MappingNode {
				return fmt.Errorf("--set %s: %q is no item of that list; name one by its number, from 0 to %d", path, key, len(list.Content)-1)
			}
			if (*slot).Kind != yaml.MappingNode {
				*slot = &yaml.Node{Kind: yaml.MappingNode}
			}
			(*slot).Content = append((*slot).Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{})
			i = len((*slot).Content) - 1
		}
		slot = &(*slot).Content[i]
	}
	*slot = value
	return nil
}

// forget removes positions that are not the file's.
func forget(n *yaml.Node) {
	n.Line, n.Column = 0, 0
	for _, c := range n.Content {
		forget(c)
	}
}

// ErrorAtKey places a message at a dotted key, or as near to it as the file goes.
func (d *Document) ErrorAtKey(path, message string) error {
	n, place := d.root, d.root
	for key := range strings.SplitSeq(path, ".") {
		i := yamlfile.Index(n, key)
		if i < 0 {
			break
		}
		if place = n.Content[i]; n.Kind == yaml.MappingNode && place.Line > 0 {
			place = n.Content[i-1]
		}
		n = n.Content[i]
	}
	if place == d.root && place.Line == 0 && d.Name != "" { // an empty file
		return fmt.Errorf("%s: %s: %s", d.Name, path, message)
	}
	return d.errorAt(place, path+": "+message)
}

func (d *Document) errorAt(n *yaml.Node, message string) error {
	if n.Line == 0 {
		return errors.New(message) // it came from the command line
	}
	return d.withExcerpt(d.ErrorAt(n, message))
}

func (d *Document) withExcerpt(fault *yamlfile.Error) error {
	const widest = 160
	if fault.Line == 0 {
		return fault
	}
	written := strings.Split(d.Text, "\n")[fault.Line-1]
	masked := secrets.Redactor{}.Text(written)
	line := []rune(strings.ReplaceAll(masked, "\t", "→"))
	excerpt := fmt.Sprintf("%4d | %s", fault.Line, string(line[:min(len(line), widest)]))
	if fault.Column > 0 && fault.Column <= widest && masked == written {
		excerpt += fmt.Sprintf("\n     | %*s", fault.Column, "^")
	}
	return fmt.Errorf("%w\n%s", fault, excerpt)
}

// Unknown is the error for a name that is not among the known ones, with the nearest.
func Unknown(what, name string, known []string) error {
	distance := func(k string) int { return levenshtein.ComputeDistance(strings.ToLower(name[:min(len(name), 64)]), k) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/2) {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	}
	return fmt.Errorf("unknown %s %q; the choices are %s", what, name, strings.Join(known, ", "))
}

// Has reports whether a dotted key is given a value.
func (d *Document) Has(path string) bool {
	return yamlfile.Given(yamlfile.Child(d.root, strings.Split(path, ".")...))
}

// Short returns the text of a top-level key that is written as a value or as a list of them, with commas between those.
func (d *Document) Short(key string) (text string, isShort bool) {
	n := yamlfile.Child(d.root, key)
	if !yamlfile.Given(n) || n.Kind == yaml.MappingNode {
		return "", false
	}
	var items []string
	for _, item := range n.Content {
		items = append(items, item.Value)
	}
	return n.Value + strings.Join(items, ","), true
}

// Unfold lets section.key be written as a mapping. The value of inner in that becomes the key's
// own, and what else it has goes to section.rest.
func (d *Document) Unfold(section, key, inner, rest string) error {
	parent := yamlfile.Child(d.root, section)
	j := yamlfile.Index(parent, key)
	if j < 0 || parent.Content[j].Kind != yaml.MappingNode {
		return nil
	}
	mapping := parent.Content[j]
	k := yamlfile.Index(mapping, inner)
	if k < 0 {
		return d.ErrorAtKey(section+"."+key, "needs "+inner)
	}
	parent.Content[j] = mapping.Content[k]
	mapping.Content = slices.Delete(mapping.Content, k-1, k+1)
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: rest, Line: mapping.Line}, mapping)
	return nil
}
