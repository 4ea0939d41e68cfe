package pod

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The limits of a file with its aliases expanded.
const (
	maxValues = 500_000
	maxDepth  = 200
)

// expand copies n with no aliases or merge keys left in it, counting as it goes, so that a small
// file cannot become a huge value.
func (f *file) expand(n *yaml.Node, depth int) (*yaml.Node, error) {
	f.values++
	if f.values > maxValues || depth > maxDepth {
		return nil, f.errorAt(n.Line, fmt.Sprintf(
			"with its aliases expanded, a manifest may have at most %d values, %d deep; "+
				"keep only the workload and what it needs", maxValues, maxDepth))
	}
	if f.spend(n.Line, len(n.Value)); f.err != nil {
		return nil, f.err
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

// merge resolves a mapping's << keys.
func (f *file) merge(mapping *yaml.Node) error {
	var own, sources []*yaml.Node
	given := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key := pair[0]; {
		case key.Kind != yaml.ScalarNode: // YAML reads {{ x }} as a mapping whose key is a mapping
			return f.errorAt(key.Line, unrendered)
		case key.Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			sources = append(sources, pair[1].Content...)
		case key.Tag == "!!merge":
			sources = append(sources, pair[1])
		default:
			own = append(own, pair...)
			given[key.Value] = true
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return f.errorAt(source.Line, "<< merges only mappings; give it the alias of one")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			if !given[pair[0].Value] {
				own = append(own, pair...)
				given[pair[0].Value] = true
			}
		}
	}
	mapping.Content = own
	return nil
}
