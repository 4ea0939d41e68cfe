package compose

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// parse returns the top of each document in the text. Compose merges them, as it does files.
func parse(text string) ([]*yaml.Node, error) {
	var tops []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return tops, nil
		case err != nil:
			return nil, err
		}
		tops = append(tops, document.Content...)
	}
}

// entry is a key of a mapping with its value, or an item of a list, whose key is its index.
type entry struct {
	key   string
	line  int
	value *yaml.Node // never an alias
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries lists what a node holds. A mapping's own keys come before those that << brings in.
func entries(node *yaml.Node) []entry {
	if node == nil {
		return nil
	}
	var list []entry
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			list = append(list, entry{strconv.Itoa(i), item.Line, unalias(item)})
		}
		return list
	}
	seen := map[*yaml.Node]bool{} // an anchor can be merged into itself
	for queue := []*yaml.Node{node}; len(queue) > 0; queue = queue[1:] {
		next := unalias(queue[0])
		if seen[next] {
			continue
		}
		seen[next] = true
		if next.Kind == yaml.SequenceNode {
			queue = append(queue, next.Content...)
			continue
		}
		for pair := range slices.Chunk(next.Content, 2) {
			if pair[0].Value == "<<" {
				queue = append(queue, pair[1])
			} else {
				list = append(list, entry{pair[0].Value, pair[0].Line, unalias(pair[1])})
			}
		}
	}
	return list
}

// child returns the value under a key, or nil.
func child(node *yaml.Node, key string) *yaml.Node {
	for _, e := range entries(node) {
		if e.key == key {
			return e.value
		}
	}
	return nil
}

// scalars returns the texts of a node that may be one text or a list of them.
func scalars(node *yaml.Node) []entry {
	if node != nil && node.Kind == yaml.ScalarNode {
		return []entry{{line: node.Line, value: node}}
	}
	return slices.DeleteFunc(entries(node), func(e entry) bool { return e.value.Kind != yaml.ScalarNode })
}
