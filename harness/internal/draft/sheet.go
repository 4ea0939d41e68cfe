package draft

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/racewindow/racewindow/scenarios"
)

// sections is the order of a draft's top-level keys.
var sections = []string{
	"version", "secrets", "from", "workload", "profiles", "target", "programs", "services", "ready", "load", "stop", "sentinel", "workers", "events",
	"restart", "work", "chaos", "expect", "trials",
}

// sheet is a scenario file in the making. The first value that a key gets is the one that stays.
type sheet struct{ entries []entry }

// entry is one line.
type entry struct {
	key     string // at the top level, or one below, as in "stop.delay" or, in a list, "load.0"
	value   string // in YAML, on one line
	comment string
	isHint  bool // it is commented out
}

// newSheet begins with what the user has given, for a file in folder.
func newSheet(given *scenarios.Scenario, folder string) (*sheet, error) {
	s := &sheet{}
	s.add(entry{key: "version", value: "1"})
	if command := given.Target.Command; len(command) > 0 {
		s.add(entry{key: "target.command", value: quote([]string(command))})
	}
	text, err := movedTo(folder, *given).YAML()
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	for top := range slices.Chunk(document.Content[0].Content, 2) {
		key, value := top[0].Value, top[1]
		if value.Kind != yaml.MappingNode || key == "ready" || key == "sentinel" {
			s.add(entry{key: key, value: oneLine(value)})
			continue
		}
		for inner := range slices.Chunk(value.Content, 2) {
			s.add(entry{key: key + "." + inner[0].Value, value: oneLine(inner[1])})
		}
	}
	return s, nil
}

// movedTo returns the scenario with its own paths of the host relative to a folder.
func movedTo(folder string, s scenarios.Scenario) *scenarios.Scenario {
	paths := []*string{&s.Target.Dir, &s.Target.Dockerfile, &s.From}
	s.Programs = slices.Clone(s.Programs)
	for i := range s.Programs {
		paths = append(paths, &s.Programs[i].Dir, &s.Programs[i].Dockerfile)
	}
	if s.From != "" && s.Target.Dir == filepath.Dir(s.From) { // which is the default
		s.Target.Dir = ""
	}
	for _, path := range paths {
		if relative, err := filepath.Rel(folder, *path); err == nil { // it fails for none
			*path = relative
		}
	}
	if s.Target.Dir == "." && len(s.Target.Command) > 0 { // which is the default
		s.Target.Dir = ""
	}
	return &s
}

func oneLine(value *yaml.Node) string {
	var parts []string
	switch value.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(value.Content, 2) {
			parts = append(parts, oneLine(pair[0])+": "+oneLine(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range value.Content {
			parts = append(parts, oneLine(item))
		}
		return list(parts)
	}
	if value.Style == 0 && !strings.ContainsAny(value.Value, ",:?[]{}") {
		return value.Value
	}
	return quote(value.Value)
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func quote[T string | []string](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings always encode
	return strings.ReplaceAll(strings.TrimSpace(text.String()), `","`, `", "`)
}

// has reports whether a key, or any below it, has a value.
func (s *sheet) has(key string) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool {
		return !e.isHint && (e.key == key || strings.HasPrefix(e.key, key+"."))
	})
}

func (s *sheet) add(e entry) {
	if e.value != "" && !s.has(e.key) {
		s.entries = append(s.entries, e)
	}
}

func (s *sheet) guess(key string, g suggestion) {
	s.add(entry{key: key, value: g.value, comment: "guess: " + g.why})
}

// keyed is a suggestion for one key of a mapping.
type keyed struct {
	key string
	suggestion
}

// guessKeys fills in a section with a line for each key, or an item of a list with one line for all.
func (s *sheet) guessKeys(key string, keys []keyed) {
	var pairs []string
	for _, k := range keys {
		pairs = append(pairs, k.key+": "+k.value)
		if !isItem(key) {
			s.guess(key+"."+k.key, k.suggestion)
		}
	}
	if isItem(key) {
		s.guess(key, suggestion{"{" + strings.Join(pairs, ", ") + "}", keys[0].why})
	}
}

func isItem(key string) bool {
	return strings.HasPrefix(key, "load.") && unicode.IsDigit(rune(key[len(key)-1]))
}

// hint shows a key that has no value, for the user to fill in.
func (s *sheet) hint(key string, g suggestion) {
	s.add(entry{key: key, value: g.value, comment: g.why, isHint: true})
}

func (s *sheet) String() string {
	var text strings.Builder
	for _, section := range sections {
		headed := false
		for _, e := range s.entries {
			top, inner, isInner := strings.Cut(e.key, ".")
			if top != section {
				continue
			}
			if isInner && !headed {
				text.WriteString(section + ":\n")
				headed = true
			}
			if isInner {
				text.WriteString(e.line("  ", inner))
			} else {
				text.WriteString(e.line("", top))
			}
		}
	}
	return text.String()
}

func (e entry) line(indent, name string) string {
	if e.isHint {
		indent += "# "
	}
	line := indent + name + ": " + e.value
	if isItem(e.key) {
		line = indent + "- " + e.value
	}
	if e.comment != "" {
		line = fmt.Sprintf("%-44s # %s", line, e.comment)
	}
	return line + "\n"
}
