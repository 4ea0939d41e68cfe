package document

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Encode writes a struct as the YAML that Decode reads back.
func Encode[T any](value *T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	root, err := nodeOf(tokens)
	if err != nil {
		return nil, err
	}
	return yaml.Dump(root, yaml.V3, yaml.WithIndent(2), yaml.WithLineWidth(-1))
}

// nodeOf goes by tokens, to keep the keys in the struct's order.
func nodeOf(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: token}
		if token == "<<" || strings.ContainsFunc(token, func(r rune) bool { return !unicode.IsPrint(r) }) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n, nil
	case json.Delim:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for tokens.More() {
			item, err := nodeOf(tokens)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, item)
		}
		if token == '[' {
			n.Kind = yaml.SequenceNode
			if !slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
				n.Style = yaml.FlowStyle
			}
		}
		_, err := tokens.Token()
		return n, err
	default:
		text, err := json.Marshal(token)
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}, err
	}
}
