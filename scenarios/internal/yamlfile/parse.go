package yamlfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// MaxExpanded bounds the bytes of a manifest's values, so that a small file cannot become a huge one.
const MaxExpanded = 64 << 20

const (
	// maxMarks bounds the nodes that the parser makes before any can be counted.
	maxMarks = 500_000
	// MaxEntries bounds one mapping or list, whose keys are often compared each with each.
	MaxEntries = 10_000
)

// File is a parsed file.
type File struct {
	Name string
	Text string
	// Documents has the top of each, which is null for an empty one.
	Documents []*yaml.Node
	Expanded  int // the bytes of its values

	kind   Kind
	values int
}

// Parse reads YAML or JSON. With an error, which is an [Error], the file still has its Text.
func (k Kind) Parse(name string, data []byte) (*File, error) {
	text, err := k.Text(name, data)
	f := &File{Name: name, Text: text, kind: k}
	if err != nil {
		return f, err
	}
	if marksIn(text) > maxMarks {
		return f, errorAt(name, 0, fmt.Sprintf(
			"%s may have at most %d commas, colons, dashes and brackets; %s", k.Name, maxMarks, k.Shorten))
	}
	if json.Valid([]byte(text)) {
		f.Text = jsonEscape.ReplaceAllStringFunc(text, unescape)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(f.Text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return f, nil
		case err != nil:
			return f, f.explain(err)
		}
		top, err := f.expand(document.Content[0], 0)
		if err != nil {
			return f, err
		}
		f.Documents = append(f.Documents, top)
	}
}

// marksIn counts what can begin a value, or a key and its value.
func marksIn(text string) (marks int) {
	for _, mark := range []string{",", "[", "{", ": ", ":\n", ":\t", "- ", "-\n", "-\t", "? ", "?\n", "?\t"} {
		marks += strings.Count(text, mark)
	}
	return marks
}

// jsonEscape matches the escapes of JSON that the parser lacks, which are \/ and a pair of
// surrogates, and the \\ that would keep one from being an escape.
var jsonEscape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)

func unescape(escape string) string {
	var character string
	if escape == `\\` || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
		return escape
	}
	return character
}

// ErrorAt returns an error at a node's line and column.
func (f *File) ErrorAt(n *yaml.Node, message string) *Error {
	err := errorAt(f.Name, min(n.Line, f.lastLine()), message)
	err.Column = n.Column
	return err
}

func (f *File) lastLine() int { return strings.Count(strings.TrimRight(f.Text, "\n"), "\n") + 1 }

// expand copies n with no aliases or merge keys left in it, and counts as it goes.
func (f *File) expand(n *yaml.Node, depth int) (*yaml.Node, error) {
	f.values++
	f.Expanded += len(n.Value)
	if k := f.kind; f.values > k.MaxValues || depth > k.MaxDepth || f.Expanded > int(k.MaxExpanded) {
		return nil, f.ErrorAt(n, fmt.Sprintf(
			"with its aliases expanded, %s may have at most %d values, %d deep, and come to at most %s; %s",
			k.Name, k.MaxValues, k.MaxDepth, k.MaxExpanded, k.Shorten))
	}
	if entries := len(n.Content); entries > 2*MaxEntries || entries > MaxEntries && n.Kind == yaml.SequenceNode {
		return nil, f.ErrorAt(n, fmt.Sprintf("a mapping or a list may have at most %d entries; %s", MaxEntries, f.kind.Shorten))
	}
	if n.Kind == yaml.AliasNode {
		return f.expand(n.Alias, depth+1)
	}
	out := *n
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		var err error
		if out.Content[i], err = f.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	if n.Kind != yaml.MappingNode {
		return &out, nil
	}
	return &out, f.merge(&out)
}

// merge checks a mapping's keys, and puts what << brings in after its own.
func (f *File) merge(mapping *yaml.Node) error {
	var own, sources []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode: // YAML reads {{ x }} as a mapping whose key is a mapping
			return f.ErrorAt(key, unrenderedOrUnquoted)
		case key.Style == 0 && strings.Trim(key.Value, noBreakSpace) != key.Value:
			return f.ErrorAt(key, OddSpaceMessage)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		case key.Tag == "!!merge":
			sources = append(sources, value)
		case repeated && !f.kind.RepeatsKeys:
			return f.ErrorAt(key, fmt.Sprintf("the key %q is repeated; it was given on line %d, so keep one", key.Value, first))
		default:
			own = append(own, pair...)
			lines[key.Value] = key.Line
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return f.ErrorAt(source, "<< merges only mappings; give it the alias of one")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if _, given := lines[pair[0].Value]; !given {
				own = append(own, pair...)
				lines[pair[0].Value] = pair[0].Line
			}
		}
	}
	mapping.Content = own
	return nil
}
