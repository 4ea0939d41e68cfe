package compose

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/internal/yamlfile"
)

// These judge a text that is not YAML, by the keys that begin its lines.
var (
	scenarioKey = regexp.MustCompile(`(?m)^["']?(target|programs|from)["']?\s*:`)
	includeKey  = regexp.MustCompile(`(?m)^["']?include["']?\s*:`)
	// What first follows the key, comments aside, is not the start of a list.
	servicesMapping = regexp.MustCompile(`(?m)^(\{?\s*"services"|'services'|services)\s*:(\s|#.*\n)*[^-\[\s#]`)
)

// Is reports whether the text looks like a Compose file: its top level has services as a
// mapping, or include. A scenario has services as a list, beside target, programs or from.
//
// A file with a slip in its YAML is judged by its lines, so that [Read] can say where it is.
func Is(data []byte) bool {
	file, err := yamlfile.Any.Parse("", data)
	if text := file.Text; err != nil {
		return !scenarioKey.MatchString(text) && (includeKey.MatchString(text) || servicesMapping.MatchString(text))
	}
	return slices.ContainsFunc(file.Documents, isCompose)
}

func isCompose(top *yaml.Node) bool {
	for _, key := range []string{"target", "programs", "from"} {
		if yamlfile.Child(top, key) != nil {
			return false
		}
	}
	services := yamlfile.Child(top, "services")
	return yamlfile.Child(top, "include") != nil || services != nil && services.Kind != yaml.SequenceNode
}
