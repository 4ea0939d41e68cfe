package document

import (
	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// IsFromFile reports whether the file gives the key at a path, and no override has replaced it.
// A shorthand gives all the keys that it stands for.
func (d *Document) IsFromFile(path []string) bool {
	n := d.root
	for _, key := range path {
		i := yamlfile.Index(n, key)
		if i < 0 && n.Kind == yaml.MappingNode {
			return false
		}
		if i >= 0 {
			n = n.Content[i]
		}
	}
	return n.Line > 0
}
