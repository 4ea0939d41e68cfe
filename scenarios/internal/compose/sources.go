package compose

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/racewindow/racewindow/scenarios/topology"
)

// source is a file that was read.
type source struct {
	path    string // absolute
	name    string // from the folder of the file that was named
	text    string
	tops    []*yaml.Node // none for a file of variables
	indexed bool
}

func (f *source) at(line int) topology.Place { return topology.Place{File: f.name, Line: line} }

func (f *source) lastLine() int { return strings.Count(strings.TrimRight(f.text, "\n"), "\n") + 1 }

// declaration is where a file gives a service, or what one extends.
type declaration struct {
	file *source
	entry
}

// sources knows where things are written, which compose-go forgets.
type sources struct {
	dir       string
	files     []*source // the Compose files
	variables []*source // .env and each env_file

	order []string // the services, as they are first declared
	// declared has the declarations of each service, of which the last overrides the others.
	declared map[string][]declaration
	// extended has what each service extends, the nearest first.
	extended map[string][]declaration
}

func (s *sources) name(path string) string {
	if relative, err := filepath.Rel(s.dir, path); err == nil {
		return relative
	}
	return path
}

// open reads and parses a Compose file, once.
func (s *sources) open(path string) (*source, error) {
	if i := slices.IndexFunc(s.files, func(f *source) bool { return f.path == path }); i >= 0 {
		return s.files[i], nil
	}
	file := &source{path: path, name: s.name(path)}
	var err error
	if file.text, err = readText(path); err != nil {
		return nil, fmt.Errorf("%s: cannot be read: %w; give the path of a Compose file", file.name, err)
	}
	for i, line := range strings.Split(file.text, "\n") {
		if !utf8.ValidString(line) {
			return nil, errorAt(file.at(i+1), "this line is not UTF-8; save the file as UTF-8")
		}
	}
	if file.tops, err = parse(file.text); err != nil {
		return nil, syntaxError(file, err)
	}
	for _, top := range file.tops {
		if unalias(top).Kind != yaml.MappingNode {
			return nil, errorAt(file.at(min(top.Line, file.lastLine())),
				"this document is not a mapping; begin it with `services:`, or remove a stray ---")
		}
	}
	s.files = append(s.files, file)
	return file, nil
}

// service returns where a service is first declared.
func (s *sources) service(name string) topology.Place {
	if all := s.declared[name]; len(all) > 0 {
		return all[0].file.at(all[0].line)
	}
	return topology.Place{File: s.files[0].name}
}

// attribute returns where a service has the attribute at a dotted path, or what is nearest to it.
func (s *sources) attribute(name, path string) topology.Place {
	all := slices.Clone(s.declared[name])
	slices.Reverse(all)
	return nearest(append(all, s.extended[name]...), path, s.service(name))
}

// top returns the place of a dotted path from the top of the files, such as volumes.data.
func (s *sources) top(path string) topology.Place {
	var all []declaration
	for _, file := range s.files {
		for _, top := range file.tops {
			all = append(all, declaration{file, entry{value: top}})
		}
	}
	return nearest(all, path, topology.Place{File: s.files[0].name})
}

// nearest returns the place of the first declaration that has the most of the path.
func nearest(all []declaration, path string, otherwise topology.Place) topology.Place {
	place := otherwise
	shortest := len(path)
	for _, d := range all {
		if line, rest := descend(d.value, path); len(rest) < shortest {
			place = d.file.at(line)
			shortest = len(rest)
		}
	}
	return place
}

// descend follows a dotted path as far as it leads, and returns the part that is left. A key may
// hold dots itself. A step into a list is an index, or a part of the item's text.
func descend(node *yaml.Node, path string) (line int, rest string) {
	for path != "" {
		var next entry
		for _, e := range entries(node) {
			if key := stepInto(node, e, path); len(key) > len(next.key) {
				next = entry{key, e.line, e.value}
			}
		}
		if next.value == nil {
			break
		}
		node = next.value
		line = next.line
		path = strings.TrimPrefix(path[len(next.key):], ".")
	}
	return line, path
}

// stepInto returns the start of the path that names an entry of the node, or "".
func stepInto(node *yaml.Node, e entry, path string) string {
	if path == e.key || strings.HasPrefix(path, e.key+".") {
		return e.key
	}
	if node.Kind != yaml.SequenceNode || strings.Trim(path[:1], "0123456789") == "" {
		return ""
	}
	// The short syntax has its parts between colons, and the long one under keys.
	parts := strings.FieldsFunc(e.value.Value, func(c rune) bool { return c == ':' || c == '=' })
	for _, field := range entries(e.value) {
		parts = append(parts, field.value.Value)
	}
	if slices.Contains(parts, path) {
		return path
	}
	return ""
}

// find returns the first line that matches and is not a comment.
func (s *sources) find(pattern *regexp.Regexp) (topology.Place, bool) {
	for _, file := range slices.Concat(s.files, s.variables) {
		for i, line := range strings.Split(file.text, "\n") {
			if pattern.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				return file.at(i + 1), true
			}
		}
	}
	return topology.Place{}, false
}

// spell reports whether a Compose file has the value in so many words.
func (s *sources) spell(value string) bool {
	return slices.ContainsFunc(s.files, func(f *source) bool { return strings.Contains(f.text, value) })
}
