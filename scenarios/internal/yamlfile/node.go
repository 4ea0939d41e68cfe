package yamlfile

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Entry is a key of a mapping with its value, or an item of a list, whose key is its index.
type Entry struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Entries lists what a node holds, in order. A nil node holds nothing.
func Entries(n *yaml.Node) []Entry {
	var all []Entry
	switch {
	case Is(n, yaml.SequenceNode):
		for i, item := range n.Content {
			all = append(all, Entry{strconv.Itoa(i), item.Line, item})
		}
	case Is(n, yaml.MappingNode):
		for pair := range slices.Chunk(n.Content, 2) {
			all = append(all, Entry{pair[0].Value, pair[0].Line, pair[1]})
		}
	}
	return all
}

// Index returns the place in n.Content of the value under a key or an index, or -1.
func Index(n *yaml.Node, key string) int {
	if i, err := strconv.Atoi(key); err == nil && Is(n, yaml.SequenceNode) && i >= 0 && i < len(n.Content) {
		return i
	}
	if Is(n, yaml.MappingNode) {
		for i := len(n.Content) - 1; i > 0; i -= 2 {
			if n.Content[i-1].Value == key {
				return i
			}
		}
	}
	return -1
}

// Child follows keys from a node. It returns nil if one is missing.
func Child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := Index(n, key)
		if i < 0 {
			return nil
		}
		n = n.Content[i]
	}
	return n
}

// Given reports whether a node is neither nil nor null.
func Given(n *yaml.Node) bool { return n != nil && (n.Kind != yaml.ScalarNode || n.Tag != "!!null") }

// Is reports whether a node is given, and of a kind.
func Is(n *yaml.Node, kind yaml.Kind) bool { return Given(n) && n.Kind == kind }
